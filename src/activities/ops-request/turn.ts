import { services } from '../../api/core/objects.js';
import { Label } from '../../api/ops-request/wire.js';
import { type Ending, refused } from '../../domain/ops-request/status.js';
import { KubeError, messageOf } from '../../kube/errors.js';
import type { Job } from './step.js';

/** Any other refusal may be of us, as by RBAC or a policy, and not of what KubeBlocks will send. */
const CERTAIN = /^Service "[^"]*" is invalid|exceeded quota/;
const CERTAIN_OF_CHANGE = /^Service "[^"]*" is invalid|requested: services\.loadbalancers/;

/** Refuses what cannot work on the Cluster as it is now. */
export async function refusalAtTurn({ subject, scene, operation }: Job): Promise<Ending | undefined> {
  const refusal = await operation.checkAtTurn?.(scene);
  if (refusal) return refusal;
  const labels = { [Label.managedBy]: 'kubeblocks', [Label.cluster]: scene.clusterName };
  for (const { path, name, annotations, spec, isChange } of (await operation.trials?.(scene)) ?? []) {
    const metadata = { namespace: scene.namespace, name, labels, annotations };
    try {
      await subject.context.kube.create(services, { metadata, spec }, { dryRun: 'All' });
    } catch (error) {
      if (!(error instanceof KubeError) || ![400, 403, 409, 422].includes(error.code)) throw error;
      if ((isChange ? CERTAIN_OF_CHANGE : CERTAIN).test(messageOf(error)))
        return refused(`${path}: ${messageOf(error)}`);
    }
  }
  return undefined;
}
