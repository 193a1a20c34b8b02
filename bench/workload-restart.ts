import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { deployments } from '../src/api/core/apps.js';
import { pods } from '../src/api/core/objects.js';
import { workloadRestarts } from '../src/api/workload-restart/wire.js';
import { failureOf, isFinished } from '../src/domain/container-recreate/lifecycle.js';
import { workloadRestart } from '../src/domain/workload-restart/lifecycle.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startAgent, startOperator } from '../src/sandbox/sandglass.js';
import { historyLength } from './histories.js';
import { type Figure, inLanes, inSandbox, Observer, secondsFor } from './measure.js';

const PODS = 1000;
const [namespace, name] = ['default', 'fleet'];

/** A WorkloadRestart, between two rounds of the same requests made directly. */
export function workloadRestartBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 10 }, async function* (sandbox, signal) {
    const { kube, simulated } = sandbox;
    await Promise.all([startOperator(sandbox), ...simulated.map((node) => startAgent(sandbox, node))]);
    const names = await createFleet(sandbox, signal);
    const requests = new Observer(sandbox, containerRecreateRequests, signal);
    const directly = (round: string): Promise<number> =>
      secondsFor(() =>
        inLanes(
          names,
          async (podName) => {
            const metadata = { namespace, name: `${podName}-${round}` };
            await kube.create(containerRecreateRequests, {
              metadata,
              spec: { podName, containers: [{ name: 'app' }] },
            });
            const failure = failureOf(await requests.until(metadata.name, isFinished));
            if (failure) throw new Error(`${metadata.name}: ${failure}`);
          },
          PODS / 10,
        ),
      );

    const before = await directly('before');
    const restarts = new Observer(sandbox, workloadRestarts, signal);
    const spec = { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, maxUnavailable: '10%' };
    let largest = 0;
    const seconds = await secondsFor(async () => {
      await kube.create(workloadRestarts, { metadata: { namespace, name }, spec });
      const { status } = await restarts.until(name, (restart) => {
        largest = Math.max(largest, JSON.stringify(restart.status).length);
        return workloadRestart.summarise(restart).outcome !== undefined;
      });
      if (status?.restarted !== PODS) throw new Error(JSON.stringify(status));
    });
    const after = await directly('after');

    yield {
      name: `${PODS} requests made directly, ${PODS / 10} at a time`,
      value: (before + after) / 2,
      unit: 's',
      spread: [before, after],
    };
    yield { name: 'A WorkloadRestart at maxUnavailable: 10%', value: seconds, unit: 's' };
    yield { name: '  as a ratio', value: (2 * seconds) / (before + after), unit: 'times', atMost: 1.2 };
    yield { name: '  its largest status', value: largest, unit: 'bytes', atMost: 4096 };
    const restart = await kube.get(workloadRestarts, { namespace, name });
    const events = await historyLength(sandbox, workloadRestarts, restart, 'closed');
    yield { name: '  the history of its last run', value: events, unit: 'events', atMost: 550 };
  });
}

async function createFleet(sandbox: Sandbox, signal: AbortSignal): Promise<string[]> {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'busybox:1.36' }] } };
  const spec = { replicas: PODS, selector: { matchLabels: labels }, template };
  await sandbox.kube.create(deployments, { metadata: { namespace, name }, spec });
  await new Observer(sandbox, deployments, signal).until(
    name,
    ({ status }) => status?.readyReplicas === PODS,
  );
  return (await sandbox.kube.list(pods, { namespace, labels })).map(({ metadata }) => metadata.name);
}
