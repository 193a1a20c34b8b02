import { readRecord } from '../../api/container-recreate/record.js';
import type { ContainerRecreateRequest } from '../../api/container-recreate/wire.js';
import { pods } from '../../api/core/objects.js';
import { expiresAt, hasSucceeded, isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import {
  justOver,
  type RecreateResult,
  resultOver,
  UNADMITTED,
} from '../../domain/container-recreate/result.js';
import { admit } from '../../domain/container-recreate/steps/admit.js';
import type { Context, Decision } from '../../domain/container-recreate/steps/context.js';
import { release, retire } from '../../domain/container-recreate/steps/finish.js';
import { drain, follow, reportStall } from '../../domain/container-recreate/steps/follow.js';
import { asItIs, lingerUntil, type Model } from '../engine/model.js';
import { defineExpiry, defineStep } from '../engine/step.js';

type RecreateModel = Model<Context, RecreateResult>;

/** For the first step of a run. */
const atStart: RecreateModel = {
  ...modelWith((request) => (isUnderWay(request) ? undefined : { result: resultOver(request) })),
  continues: ({ stage }) => ['AwaitingAgent', 'Recreating', 'ToDrain'].includes(stage),
};
const underWay = modelWith((request) => (isUnderWay(request) ? undefined : { result: justOver(request) }));
/** A request that has plainly succeeded is released in the step that saw it end. */
const following: RecreateModel = {
  ...modelWith((request) =>
    isUnderWay(request) || hasSucceeded(request) ? undefined : { result: justOver(request) },
  ),
  continues: (result) => result.stage === 'ToDrain' || (result.stage === 'Over' && result.needsRelease),
  lingerMs(result, now) {
    if (result.stage === 'AwaitingAgent') return lingerUntil(now, result.respondBy, result.deadline);
    const isAgentsTurn = (result.stage === 'Recreating' || result.stage === 'Queued') && !result.ahead;
    return isAgentsTurn ? lingerUntil(now, result.deadline) : 0;
  },
};
/** For a request that has finished, or is being deleted. */
const over = modelWith((request) => (isUnderWay(request) ? { result: UNADMITTED } : undefined));

/** It has no `transitions`, since upstream's status has no room for their number. */
function modelWith(guard: (request: ContainerRecreateRequest) => Decision | undefined): RecreateModel {
  return {
    guard,
    ...asItIs<ContainerRecreateRequest>(),
    async observe(request, _, { kube, ref }) {
      const name = readRecord(request)?.plan.podName ?? request.spec?.podName ?? '';
      return { reader: kube, pod: await kube.find(pods, { namespace: ref.namespace, name }) };
    },
  };
}

export const containerRecreateSteps = {
  admit: defineStep(atStart, admit),
  follow: defineStep(following, (step) => (isUnderWay(step.object) ? follow(step) : release(step))),
  drain: defineStep(underWay, drain),
  reportStall: defineStep(underWay, reportStall),
  release: defineStep(over, release),
  followStop: defineStep(over, (step) => retire(step)),
  expire: defineExpiry(expiresAt, (request) => (isUnderWay(request) ? UNADMITTED : resultOver(request))),
};

export type ContainerRecreateSteps = typeof containerRecreateSteps;
