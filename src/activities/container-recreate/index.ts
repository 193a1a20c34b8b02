import { admit } from './admit.js';
import { expire, release } from './finish.js';
import { drain, follow, reportStall } from './follow.js';

export const containerRecreateSteps = { admit, follow, drain, reportStall, release, expire };

export type ContainerRecreateSteps = typeof containerRecreateSteps;
