import { Label } from '../../../api/ops-request/wire.js';
import { type Outcome, refused } from '../status.js';
import type { OperationContext } from './context.js';

/** Any other refusal may be of us, as by RBAC or a policy, and not of what KubeBlocks will send. */
const CERTAIN = /^Service "[^"]*" is invalid|exceeded quota/;
const CERTAIN_OF_CHANGE = /^Service "[^"]*" is invalid|requested: services\.loadbalancers/;

/** Refuses what cannot work on the Cluster as it is now. */
export async function refusalAtTurn({ observed, operation }: OperationContext): Promise<Outcome | undefined> {
  const refusal = await operation.checkAtTurn?.(observed);
  if (refusal) return refusal;
  const labels = { [Label.managedBy]: 'kubeblocks', [Label.cluster]: observed.clusterName };
  for (const { path, name, annotations, spec, isChange } of (await operation.trials?.(observed)) ?? []) {
    const metadata = { namespace: observed.namespace, name, labels, annotations };
    const answer = await observed.tryService({ metadata, spec });
    if (answer && (isChange ? CERTAIN_OF_CHANGE : CERTAIN).test(answer)) return refused(`${path}: ${answer}`);
  }
  return undefined;
}
