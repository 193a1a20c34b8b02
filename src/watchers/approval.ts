import type { Approval } from '../api/approval/wire.js';
import { approval } from '../domain/approval/lifecycle.js';
import type { Routes } from './routes.js';

export const approvalRoutes: Routes<Approval> = {
  kind: approval,
  project: () => ({ keys: [], fields: {} }),
  related: [],
};
