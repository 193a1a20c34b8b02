import { policyBindings, TAKES_EFFECT_MS, validatingPolicies, weaknessOf } from '../core/admission.js';
import type { Reader } from '../core/change.js';
import type { KubeObject } from '../core/meta.js';
import { type Ending, refused } from './status.js';
import type { OpsRequest } from './wire.js';

/** The admission policy that lets only those who may create pods create a request that runs one. */
export const GUARD = 'sandglass-tasks-need-pod-rights';

/** Only admission knows who wrote a request, so one that it has not checked must not borrow our rights. */
export async function checkGuard(reader: Reader, request: OpsRequest): Promise<Ending | undefined> {
  const [policy, binding] = await Promise.all([
    reader.find(validatingPolicies, { name: GUARD }),
    reader.find(policyBindings, { name: GUARD }),
  ]);
  const refusal = (fault: string, advice: string): Ending =>
    refused(
      `spec.type: ${request.spec?.type ?? ''} runs a pod, and the admission policy ${GUARD}, ` +
        `which checks that its author may, ${fault}. ${advice}`,
    );

  const weakness = weaknessOf(policy, binding);
  if (weakness)
    return refusal(weakness, "Set the chart's policies.tasksNeedPodRights, or apply deploy/validating.yaml");
  const isLate = (part?: KubeObject): boolean =>
    !part || createdAt(request) < createdAt(part) + TAKES_EFFECT_MS;
  return [policy, binding].some(isLate)
    ? refusal('was not yet in force when the request came', 'Create the request again')
    : undefined;
}

function createdAt({ metadata }: KubeObject): number {
  return Date.parse(metadata.creationTimestamp);
}
