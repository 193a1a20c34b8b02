import { relabel } from '../api/core/change.js';
import { keyOf } from '../api/core/meta.js';
import { POLICY_LABEL, releasePolicies } from '../api/release-policy/wire.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { owningPolicyOf } from '../domain/release-policy/lifecycle.js';
import { refersTo } from '../domain/workloads/workload-ref.js';
import { applyChanges } from '../kube/changes.js';
import { Controller, type Janitor } from './controller.js';

/** Takes off the label of a policy that has vanished, for which admission would go on holding the workload. */
export const releasePolicyJanitor: Janitor = (context) => {
  const { kube } = context;
  return WATCHED_TYPES.map(({ resource }) =>
    new Controller(context, {
      resource,
      dependsOn: (workload) => {
        const name = owningPolicyOf(workload);
        return name === undefined ? undefined : [keyOf({ ...workload.metadata, name })];
      },
      async tidy(workload): Promise<void> {
        const { namespace, name } = workload.metadata;
        const policy = await kube.find(releasePolicies, {
          namespace,
          name: owningPolicyOf(workload) ?? '',
        });
        if (refersTo(policy?.spec.workloadRef, resource, name)) return;
        await applyChanges(kube, relabel(resource, workload, { [POLICY_LABEL]: undefined }));
      },
    }).recheckOnEnd(releasePolicies, ({ metadata }) => keyOf(metadata)),
  );
};
