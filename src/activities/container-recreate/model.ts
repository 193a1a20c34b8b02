import { readRecord } from '../../api/container-recreate/record.js';
import type { ContainerRecreateRequest } from '../../api/container-recreate/wire.js';
import { pods } from '../../api/core/objects.js';
import { isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import {
  justOver,
  type RecreateResult,
  resultOver,
  UNADMITTED,
} from '../../domain/container-recreate/result.js';
import type { Context, Decision } from '../../domain/container-recreate/steps/context.js';
import { asItIs, type Model } from '../engine/model.js';

/** For the first step of a run. */
export const atStart = modelWith((request) =>
  isUnderWay(request) ? undefined : { result: resultOver(request) },
);
export const underWay = modelWith((request) =>
  isUnderWay(request) ? undefined : { result: justOver(request) },
);
/** For a request that has finished, or is being deleted. */
export const over = modelWith((request) => (isUnderWay(request) ? { result: UNADMITTED } : undefined));

/** It has no `transitions`, since upstream's status has no room for their number. */
function modelWith(
  guard: (request: ContainerRecreateRequest) => Decision | undefined,
): Model<Context, RecreateResult> {
  return {
    guard,
    ...asItIs<ContainerRecreateRequest>(),
    async observe(request, _, { kube, ref }) {
      const name = readRecord(request)?.plan.podName ?? request.spec?.podName ?? '';
      return { reader: kube, pod: await kube.find(pods, { namespace: ref.namespace, name }) };
    },
  };
}
