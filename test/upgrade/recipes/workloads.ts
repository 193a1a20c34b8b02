import { eventually } from '../../support/eventually.js';
import { type Handle, statesOf, type UpgradeFixture } from '../fixture.js';
import { deployments, pods, type Resource, type Stored } from '../resources.js';

export const [OLD, NEW, MISSING] = ['busybox:1.36', 'busybox:1.37', 'busybox:missing'];

export function podSpec(image = OLD) {
  return { containers: [{ name: 'app', image }], terminationGracePeriodSeconds: 1 };
}

export function refTo({ resource: { apiVersion, kind }, metadata: { name } }: Handle) {
  return { apiVersion, kind, name };
}

/** Named `web`. Resolves when its pods are ready: two, unless it is a DaemonSet. */
export async function createWorkload(
  user: UpgradeFixture,
  resource: Resource = deployments,
  more?: object,
): Promise<Handle> {
  const labels = { app: 'web' };
  const replicas = resource.kind === 'DaemonSet' ? undefined : 2;
  const template = { metadata: { labels }, spec: podSpec() };
  const workload = await user.submit(resource, 'web', {
    replicas,
    selector: { matchLabels: labels },
    template,
    ...more,
  });
  await workload.until(
    'to be ready',
    ({ status }) => (status?.readyReplicas ?? status?.numberReady) === (replicas ?? 1),
  );
  return workload;
}

export function setImage(workload: Handle, image: string): Promise<void> {
  return workload.patch({ spec: { template: { spec: podSpec(image) } } });
}

/** Waits until there are two pods, both ready and with this image. */
export async function podsRun(user: UpgradeFixture, image: string): Promise<void> {
  const runs = (pod: Stored) =>
    JSON.stringify(pod.spec).includes(image) && statesOf(pod).includes('Ready=True');
  const watch = await user.watch(pods);
  await eventually(`two pods of ${image} in ${user.namespace}`, () => {
    const all = watch.stored();
    return all.length === 2 && all.every(runs);
  });
}
