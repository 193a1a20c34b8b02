import { DESCRIPTORS } from '../../kinds/index.js';
import type { KubeClient } from '../../kube/client.js';
import { type CheckResult, failed, ok, type Operator } from './check.js';

export async function checkConflictingOwners(
  kube: KubeClient,
  operators: Operator[],
): Promise<CheckResult[]> {
  const results = overlaps(operators);
  for (const { key, doctor } of DESCRIPTORS) {
    const serving = operators.filter(({ kinds }) => kinds.includes(key));
    const check = serving.length > 0 && (await doctor?.())?.conflictingOwners;
    if (check) results.push(...(await check(kube, serving)));
  }
  return results.length > 0 ? results : [ok('no other controller was found for what we serve')];
}

function overlaps(operators: Operator[]): CheckResult[] {
  return operators.flatMap((one, index) =>
    operators.slice(index + 1).flatMap((other) => {
      const kinds = one.kinds.filter((kind) => other.kinds.includes(kind));
      const sharesNamespace =
        one.namespaces?.some((namespace) => other.namespaces?.includes(namespace) ?? true) ?? true;
      if (kinds.length === 0 || !sharesNamespace) return [];
      return failed(
        `${one.name} and ${other.name} both serve ${kinds.join(', ')}`,
        'Give them different --kinds or --namespaces',
      );
    }),
  );
}
