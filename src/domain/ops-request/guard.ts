import { inForceFrom, policyBindings, validatingPolicies, weaknessOf } from '../../api/core/admission.js';
import type { Reader } from '../../api/core/change.js';
import { serviceAccounts } from '../../api/core/objects.js';
import { GUARD, type OpsRequest } from '../../api/ops-request/wire.js';
import { dialectOf } from './dialect.js';
import { type Outcome, refused } from './status.js';

/** The field by which a request puts its author's input into a pod, if it does. The policy has the same rule. */
function podInputOf({ spec }: OpsRequest): string | undefined {
  if (spec?.type === 'Custom' || spec?.type === 'DataScript') return `spec.type: ${spec.type}`;
  if (spec?.restore?.env?.length) return 'spec.restore.env';
  if (spec?.rebuildFrom?.some(({ restoreEnv }) => restoreEnv?.length)) return 'spec.rebuildFrom[].restoreEnv';
  return spec?.horizontalScaling?.some(({ scaleOut }) => scaleOut?.fromBackup?.restoreEnv?.length)
    ? 'spec.horizontalScaling[].scaleOut.fromBackup.restoreEnv'
    : undefined;
}

/** Only admission knows who wrote a request, so one that it has not checked must not borrow our rights. */
export async function checkGuard(reader: Reader, request: OpsRequest): Promise<Outcome | undefined> {
  const field = podInputOf(request);
  if (!field) return undefined;
  const [policy, binding] = await Promise.all([
    reader.find(validatingPolicies, { name: GUARD }),
    reader.find(policyBindings, { name: GUARD }),
  ]);
  const refusal = (fault: string, advice: string): Outcome =>
    refused(
      `${field} runs a pod, and the admission policy ${GUARD}, ` +
        `which checks that its author may, ${fault}. ${advice}`,
    );

  const weakness = weaknessOf(policy, binding);
  if (weakness)
    return refusal(weakness, "Set the chart's policies.tasksNeedPodRights, or apply deploy/validating.yaml");
  return Date.parse(request.metadata.creationTimestamp) < inForceFrom(policy, binding)
    ? refusal('was not yet in force when the request came', 'Create the request again')
    : undefined;
}

/** Other kinds give us the right to create Jobs too. So a task first makes a read that only `allowTasks` allows. */
export async function requireTaskRights(reader: Reader, request: OpsRequest): Promise<void> {
  const tasks = ['Custom', ...(dialectOf(request).name === 'legacy' ? ['DataScript', 'Switchover'] : [])];
  if (tasks.includes(request.spec?.type ?? ''))
    await reader.find(serviceAccounts, { namespace: request.metadata.namespace, name: 'default' });
}
