import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { pods } from '../src/api/core/objects.js';
import { NOTIFY } from '../src/api/notifications/wire.js';
import { failureOf, isFinished } from '../src/domain/container-recreate/lifecycle.js';
import { isPodReady } from '../src/domain/core/pod.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startAgent } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { startWebhook } from '../src/sandbox/webhook.js';
import { spreadOf } from './compare.js';
import { runOperator } from './controllers.js';
import { historyLength } from './histories.js';
import { type Figure, inSandbox, Observer, scaled } from './measure.js';

const namespace = 'default';
const RESTARTS = scaled(20);

/** How soon the end of a container restart is told, and what notifications add to its history. */
export function notificationsBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, measure);
}

async function* measure(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const { kube } = sandbox;
  const seenPods = new Observer(sandbox, pods, signal);
  const seenRequests = new Observer(sandbox, containerRecreateRequests, signal);
  const webhook = await startWebhook(sandbox, [{ name: 'hook', events: ['started', 'succeeded'] }]);
  signal.addEventListener('abort', () => webhook.stop());
  await Promise.all(sandbox.simulated.map((node) => startAgent(sandbox, node)));

  let made = 0;
  const delays: number[] = [];
  /** Resolves to the length of its history. */
  async function restart(isSubscribed: boolean): Promise<number> {
    const name = `pod-${++made}`;
    const containers = [{ name: 'app', image: 'busybox:1.36' }];
    await kube.create(pods, { metadata: { namespace, name }, spec: { containers } });
    await seenPods.until(name, isPodReady);
    await kube.create(containerRecreateRequests, {
      metadata: { namespace, name, annotations: isSubscribed ? { [NOTIFY]: 'hook' } : {} },
      spec: { podName: name, containers: [{ name: 'app' }] },
    });
    const request = await seenRequests.until(name, isFinished);
    const finishedAt = performance.now();
    const failure = failureOf(request);
    if (failure) throw new Error(`request ${name} failed: ${failure}`);
    if (isSubscribed) {
      const { at } = await waitFor(`the message of ${name}`, () =>
        webhook.calls.find(({ event }) => event.data.name === name && event.type.endsWith('.succeeded')),
      );
      delays.push((at - finishedAt) / 1000);
    }
    return historyLength(sandbox, containerRecreateRequests, request, 'closed');
  }

  const withFile = ['--notifications-file', webhook.file];
  const sides = [
    { name: 'Median history of a restart, with no file', args: [], atMost: 21 },
    { name: '  with a file, and not subscribed', args: withFile },
    { name: '  subscribed', args: withFile, isSubscribed: true },
  ];
  for (const { name, args, atMost, isSubscribed = false } of sides) {
    const stop = await runOperator(sandbox, ...args);
    const lengths: number[] = [];
    while (lengths.length < RESTARTS) lengths.push(await restart(isSubscribed));
    await stop();
    yield { ...spreadOf(lengths), name, unit: 'events', atMost };
  }
  yield { ...spreadOf(delays), name: 'From its last status until the receiver has it', unit: 's', atMost: 1 };
}
