import { applyChanges } from '../kube/changes.js';
import { refersTo } from '../domain/workloads/workload-ref.js';
import { WATCHED_TYPES } from '../domain/workloads/index.js';
import { edit, mark } from '../api/core/change.js';
import { keyOf } from '../api/core/meta.js';
import { governorOf } from '../domain/release-policy/lifecycle.js';
import { POLICY_LABEL, releasePolicies } from '../api/release-policy/wire.js';
import { Chore, type Janitor, whenEnded } from './controller.js';

/** Takes off the label of a policy that has vanished, for which admission would go on holding the workload. */
export const releasePolicyJanitor: Janitor = (context) => {
  const { kube } = context;
  const chores = WATCHED_TYPES.map(
    ({ resource }) =>
      new Chore(context, {
        resource,
        dependsOn: (workload) => {
          const name = governorOf(workload);
          return name === undefined ? undefined : [keyOf({ ...workload.metadata, name })];
        },
        async tidy(workload): Promise<void> {
          const { namespace, name } = workload.metadata;
          const policy = await kube.find(releasePolicies, { namespace, name: governorOf(workload) ?? '' });
          if (refersTo(policy?.spec.workloadRef, resource, name)) return;
          await applyChanges(
            kube,
            edit(resource, workload, (copy) => mark(copy, 'labels', { [POLICY_LABEL]: undefined })),
          );
        },
      }),
  );
  whenEnded(
    context,
    releasePolicies,
    ({ metadata }) => keyOf(metadata),
    (key) => chores.forEach((chore) => chore.recheck(key)),
  );
  return chores;
};
