import { setTimeout as delay } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { pods } from '../src/api/core/objects.js';
import { MINUTE } from '../src/api/core/time.js';
import { type ImageNamespace, imageNamespaces, registryNamespaces } from '../src/api/image-namespace/wire.js';
import { requestRefOf, workflowIdOf } from '../src/api/request.js';
import { staticPodMonitors } from '../src/api/static-pods/wire.js';
import { findContainerStatus } from '../src/domain/core/pod.js';
import { imageNamespace } from '../src/domain/image-namespace/lifecycle.js';
import { degradedIn } from '../src/domain/static-pods/assessment.js';
import { retryOnConflict } from '../src/kube/errors.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { startApiProxy } from '../test/support/api-proxy.js';
import { type Figure, inSandbox, median, Observer, secondsFor } from './measure.js';

const SAMPLES = 15;
const IDLE_OBJECTS = 1000;
const IDLE_MS = 10 * MINUTE;
const namespace = 'default';

/** How soon a change shows on the object that mirrors it. */
export function reactionBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, async function* (sandbox, signal) {
    await startOperator(sandbox);
    const [lock, crash] = [median(await locks(sandbox, signal)), median(await crashes(sandbox, signal))];
    yield {
      name: `A lock shows on its ImageNamespace (median of ${SAMPLES})`,
      value: lock,
      unit: 's',
      atMost: 1,
    };
    yield {
      name: `A crash shows on its StaticPodMonitor (median of ${SAMPLES})`,
      value: crash,
      unit: 's',
      atMost: 1,
    };
  });
}

async function locks(sandbox: Sandbox, signal: AbortSignal): Promise<number[]> {
  const { kube } = sandbox;
  const seen = new Observer(sandbox, imageNamespaces, signal);
  await createAvailable(sandbox, seen, SAMPLES);
  const samples: number[] = [];
  for (const each of await kube.list(registryNamespaces)) {
    const lock = async (): Promise<void> => {
      await kube.setStatus(registryNamespaces, each, { locked: true });
      await seen.until(each.spec?.name ?? '', ({ status }) => status?.phase === 'Locked');
    };
    samples.push(await secondsFor(lock));
  }
  return samples;
}

/** From the moment that the pod's status says so. */
async function crashes(sandbox: Sandbox, signal: AbortSignal): Promise<number[]> {
  const { kube } = sandbox;
  const [monitors, mirrors] = [
    new Observer(sandbox, staticPodMonitors, signal),
    new Observer(sandbox, pods, signal),
  ];
  const nodeName = sandbox.nodes[0]?.name ?? '';
  const samples: number[] = [];
  for (let index = 0; index < SAMPLES; index++) {
    const name = `static${index}`;
    const pod = { namespace, name: `${name}-${nodeName}` };
    await kube.create(pods, {
      metadata: pod,
      spec: { nodeName, containers: [{ name: 'app', image: 'busybox:1.36' }] },
    });
    await kube.create(staticPodMonitors, { metadata: { name }, spec: { namespace, staticPodName: name } });
    await monitors.until(name, ({ status }) => status?.ready === '1/1');

    const metadata = { annotations: { 'sandbox.sandglass.dev/crash': 'true' } };
    await retryOnConflict(async () => kube.patch(pods, await kube.get(pods, pod), { metadata }));
    await mirrors.until(pod.name, (latest) => !findContainerStatus(latest, 'app')?.state?.running);
    samples.push(
      await secondsFor(() =>
        monitors.until(name, ({ status }) => degradedIn(status?.conditions)?.status === 'True'),
      ),
    );
    await kube.delete(pods, (await kube.get(pods, pod)).metadata);
  }
  return samples;
}

/** What ImageNamespaces cost while nothing happens. */
export function idleBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, async function* (sandbox, signal) {
    const proxy = await startApiProxy(sandbox, 'sandglass-operator');
    await startOperator(sandbox, { env: { KUBECONFIG: proxy.kubeconfig } });
    const objects = await createAvailable(
      sandbox,
      new Observer(sandbox, imageNamespaces, signal),
      IDLE_OBJECTS,
    );
    const connection = await Connection.connect({ address: sandbox.temporal.address });
    const { workflow } = new Client({ connection });
    const countEvents = async (): Promise<number> => {
      let total = 0;
      for (const object of objects)
        total += (await workflow.getHandle(workflowIdOf(requestRefOf(imageNamespace, object))).describe())
          .historyLength;
      return total;
    };
    const countWrites = (): number => proxy.writes.filter(({ path }) => !path.includes('/leases/')).length;

    let events = -1;
    await waitFor(
      'the workflows to come to rest',
      async () => events === (events = await countEvents()),
      10 * MINUTE,
    );
    const writes = countWrites();
    await delay(IDLE_MS);
    yield { name: `History events of ${IDLE_OBJECTS} at rest`, value: events, unit: 'events' };
    yield { name: 'Added in 10 minutes', value: (await countEvents()) - events, unit: 'events', atMost: 0 };
    yield {
      name: "API writes in that time, besides the Lease's",
      value: countWrites() - writes,
      unit: 'writes',
      atMost: 0,
    };
    await Promise.all([connection.close(), proxy.stop()]);
  });
}

async function createAvailable(
  { kube }: Sandbox,
  seen: Observer<ImageNamespace>,
  count: number,
): Promise<ImageNamespace[]> {
  const names = Array.from({ length: count }, (_, index) => `images-${index}`);
  for (const name of names)
    await kube.create(imageNamespaces, { metadata: { namespace, name }, spec: { tenantID: 'bench' } });
  const objects: ImageNamespace[] = [];
  for (const name of names)
    objects.push(await seen.until(name, ({ status }) => status?.phase === 'Available'));
  return objects;
}
