import type { Scenario } from '../scenario.js';
import { LONG_LIVED } from './long-lived.js';
import { NOTIFICATIONS } from './notifications.js';
import { LEGACY_OPERATIONS, OPERATIONS } from './operations.js';
import { POLICIES } from './policies.js';
import { RELEASES } from './releases.js';
import { RESTARTS } from './restarts.js';
import { RUNBOOKS } from './runbooks.js';
import { WORKLOAD_RESTARTS } from './workload-restarts.js';

export const SCENARIOS: Record<string, Scenario> = {
  ...RESTARTS,
  ...WORKLOAD_RESTARTS,
  ...RELEASES,
  ...POLICIES,
  ...OPERATIONS,
  ...LEGACY_OPERATIONS,
  ...RUNBOOKS,
  ...LONG_LIVED,
  ...NOTIFICATIONS,
};
