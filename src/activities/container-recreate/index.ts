import { admit } from './admit.js';
import { expire, followStop, release } from './finish.js';
import { drain, follow, reportStall } from './follow.js';

export const containerRecreateSteps = { admit, follow, drain, reportStall, release, followStop, expire };

export type ContainerRecreateSteps = typeof containerRecreateSteps;
