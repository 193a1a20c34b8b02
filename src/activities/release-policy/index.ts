import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { metricChecks } from '../../api/metric-check/wire.js';
import { POLICY_LABEL } from '../../api/release-policy/wire.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { eventsOf, type PolicyResult } from '../../domain/release-policy/lifecycle.js';
import { readReleases } from '../../domain/release-policy/own-releases.js';
import type { Context } from '../../domain/release-policy/steps/context.js';
import { govern } from '../../domain/release-policy/steps/govern.js';
import { retire } from '../../domain/release-policy/steps/retire.js';
import { workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import { ignoring } from '../../kube/errors.js';
import { conditionTransitions, type Model } from '../engine/model.js';
import { defineStep } from '../engine/step.js';
import { isHeldOnAdmission } from './admission.js';

export const model: Model<Context, PolicyResult> = {
  finalizer: POLICY_LABEL,
  load: ({ status }) => structuredClone(status ?? {}),
  store: (policy, status) => ({ ...policy, status }),
  async observe(policy, _, { kube }) {
    const {
      metadata: { namespace },
      spec,
    } = policy;
    const find = <T extends KubeObject>(resource: ApiResource<T>, name: string): Promise<T | undefined> =>
      ignoring(kube.find(resource, { namespace, name }), 'ResourceAbsent');
    const type = workloadTypeOf(spec.workloadRef);
    return {
      reader: kube,
      releases: await readReleases(kube, policy),
      target: isCondition(type) ? undefined : await find(type.resource, spec.workloadRef.name),
      findCheck: (name) => find(metricChecks, name),
      isHeldOnAdmission: (...args) => isHeldOnAdmission(kube, ...args),
    };
  },
  eventsOf,
  transitions: conditionTransitions(),
};

export const releasePolicySteps = { govern: defineStep(model, govern), retire: defineStep(model, retire) };

export type ReleasePolicySteps = typeof releasePolicySteps;
