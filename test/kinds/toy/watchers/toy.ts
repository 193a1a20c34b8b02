import type { Toy } from '../api/toy/wire.js';
import { toy } from '../domain/toy/lifecycle.js';
import type { Routes } from './routes.js';

export const toyRoutes: Routes<Toy> = {
  kind: toy,
  project: ({ metadata }) => ({ keys: [], fields: [metadata.generation] }),
  related: [],
};
