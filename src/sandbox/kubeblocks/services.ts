import { timestamp } from '../../api/core/time.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import { Label } from './wire.js';
import { metadataOf, type Step } from './world.js';

/** Whether it got through. A Service that the API server refuses ends the step, and shows in a condition. */
export async function syncServices(step: Step): Promise<boolean> {
  const { cluster, stores } = step;
  try {
    await applyServices(step);
    return true;
  } catch (error) {
    if (!hasReason(error, 'Invalid', 'Forbidden')) throw error;
    const condition = {
      type: 'ApplyResources',
      status: 'False',
      reason: 'ApplyResourcesFailed',
      message: messageOf(error),
      lastTransitionTime: cluster.status?.conditions?.[0]?.lastTransitionTime ?? timestamp(Date.now()),
    } as const;
    await stores.clusters.setStatus(cluster, { ...cluster.status, conditions: [condition] });
    return false;
  }
}

/** One Service for each entry of `spec.services`. Nothing gives a LoadBalancer an address. */
async function applyServices({ cluster, stores }: Step): Promise<void> {
  const wanted = new Map(
    cluster.spec.services?.map((each) => [`${cluster.metadata.name}-${each.serviceName ?? each.name}`, each]),
  );
  const present = stores.services.of(cluster);
  for (const service of present)
    if (!wanted.has(service.metadata.name)) await stores.services.delete(service);

  for (const [name, { componentSelector, roleSelector, annotations, spec }] of wanted) {
    if (present.some(({ metadata }) => metadata.name === name)) continue;
    const isSharding = cluster.spec.shardings?.some((each) => each.name === componentSelector);
    const selector = {
      ...spec?.selector,
      [Label.managedBy]: 'kubeblocks',
      [Label.cluster]: cluster.metadata.name,
      ...(componentSelector && { [isSharding ? Label.sharding : Label.component]: componentSelector }),
      ...(roleSelector && { [Label.role]: roleSelector }),
    };
    const metadata = { ...metadataOf(cluster, name), annotations };
    await stores.services.create({ metadata, spec: { ...spec, selector } });
  }
}
