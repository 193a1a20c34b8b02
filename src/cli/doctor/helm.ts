import { keyOf } from '../../api/core/meta.js';
import { releasePolicies } from '../../api/release-policy/wire.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { HELM_REMEDY, helmProblem, helmReleaseOf } from '../../domain/release-policy/helm.js';
import { workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import { ignoring } from '../../kube/errors.js';
import { type CheckResult, type KindChecks, ok, skipped, warning } from './check.js';
import type { Scope } from './scope.js';

export const helmChecks: KindChecks = { objectChecks: { Helm: checkHelm } };

async function checkHelm(scope: Scope): Promise<CheckResult[]> {
  const warnings: CheckResult[] = [];
  let isUsed = false;
  for (const policy of await scope.list(releasePolicies, () => true)) {
    const { metadata, spec, status } = policy;
    const type = workloadTypeOf(spec.workloadRef);
    if (isCondition(type)) continue;
    const sought = { namespace: metadata.namespace, name: spec.workloadRef.name };
    const workload = await ignoring(scope.kube.find(type.resource, sought), 'ResourceAbsent');
    if (!workload || helmReleaseOf(workload) === undefined) continue;
    isUsed = true;
    const problem = helmProblem(policy, workload, status?.heldBy);
    if (problem) warnings.push(warning(`policy ${keyOf(metadata)}: ${problem}`, HELM_REMEDY));
  }
  if (!isUsed) return [skipped(`no Helm release in ${scope.where} is under a policy`)];
  return warnings.length > 0 ? warnings : [ok(`each Helm release in ${scope.where} waits for its policies`)];
}
