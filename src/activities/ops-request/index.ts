import { call } from './call.js';
import { cancel, expire, finish } from './finish.js';
import { follow } from './follow.js';
import { queue, snapshot, validate } from './pending.js';
import { rollBack, write } from './write.js';

export const opsRequestSteps = {
  validate,
  queue,
  snapshot,
  write,
  call,
  follow,
  rollBack,
  finish,
  expire,
  cancel,
};

export type OpsRequestSteps = typeof opsRequestSteps;
