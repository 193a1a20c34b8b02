import { expiresAt, isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import { resultOver, UNADMITTED } from '../../domain/container-recreate/result.js';
import { admit } from '../../domain/container-recreate/steps/admit.js';
import { release, retire } from '../../domain/container-recreate/steps/finish.js';
import { drain, follow, reportStall } from '../../domain/container-recreate/steps/follow.js';
import { defineExpiry, defineStep } from '../engine/step.js';
import { atStart, over, underWay } from './model.js';

export const containerRecreateSteps = {
  admit: defineStep(atStart, admit),
  follow: defineStep(underWay, follow),
  drain: defineStep(underWay, drain),
  reportStall: defineStep(underWay, reportStall),
  release: defineStep(over, release),
  followStop: defineStep(over, (step) => retire(step)),
  expire: defineExpiry(expiresAt, (request) => (isUnderWay(request) ? UNADMITTED : resultOver(request))),
};

export type ContainerRecreateSteps = typeof containerRecreateSteps;
