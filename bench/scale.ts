import { setTimeout as delay } from 'node:timers/promises';
import { type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { statefulSets } from '../src/api/core/apps.js';
import { pods } from '../src/api/core/objects.js';
import { MINUTE } from '../src/api/core/time.js';
import { readState } from '../src/domain/batch-release/status.js';
import { failureOf, isFinished } from '../src/domain/container-recreate/lifecycle.js';
import { isPodReady } from '../src/domain/core/pod.js';
import { installKubeBlocksCrds } from '../src/sandbox/kubeblocks/crds.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startAgent, startOperator } from '../src/sandbox/sandglass.js';
import { cpuSeconds } from './cpu.js';
import { type Figure, inLanes, inSandbox, megabytes, Observer, secondsFor } from './measure.js';

const namespace = 'default';
const containers = [{ name: 'app', image: 'busybox:1.36' }];
/** As the chart sets it. */
const HEAP = { NODE_OPTIONS: '--max-old-space-size=512' };
const SETTLE_MS = 30_000;

/** Restarts on simulated nodes, all asked for at once, and one more when half of them are done. */
export function burstBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 3 }, async function* (sandbox, signal) {
    const { kube, simulated } = sandbox;
    const [operator] = await Promise.all([
      startOperator(sandbox, { env: HEAP }),
      ...simulated.map((node) => startAgent(sandbox, node)),
    ]);
    const seenPods = new Observer(sandbox, pods, signal);
    const seen = new Observer(sandbox, containerRecreateRequests, signal);
    const ask = (name: string): Promise<unknown> =>
      kube.create(containerRecreateRequests, {
        metadata: { namespace, name },
        spec: { podName: name, containers: [{ name: 'app' }] },
      });

    const idle = await megabytes(operator, 'VmRSS');
    const [perRequest, added]: [number[], number[]] = [[], []];
    for (const size of [100, 1000]) {
      const [names, late] = [
        Array.from({ length: size }, (_, index) => `pod-${size}-${index}`),
        `late-${size}`,
      ];
      await inLanes([...names, late], async (name, index) => {
        await kube.create(pods, {
          metadata: { namespace, name },
          spec: { containers, nodeName: simulated[index % simulated.length]?.name },
        });
        await seenPods.until(name, isPodReady);
      });

      const ended: string[] = [];
      let failures = 0;
      const follow = async (name: string): Promise<void> => {
        if (failureOf(await seen.until(name, isFinished))) failures++;
        if (ended.push(name) === size / 2) await ask(late);
      };
      const seconds = await secondsFor(() =>
        Promise.all([inLanes(names, ask), ...[...names, late].map(follow)]),
      );
      perRequest.push(seconds / size);
      yield { name: `A burst of ${size} restarts`, value: seconds, unit: 's' };
      yield { name: '  that failed or timed out', value: failures, unit: '', atMost: 0 };
      yield {
        name: '  older ones that a late request overtook',
        value: size - ended.indexOf(late),
        unit: '',
        atMost: size / 10,
      };
      const peak = await megabytes(operator, 'VmHWM');
      added.push((peak - idle) / size);
      yield { name: "  the operator's peak memory", value: peak, unit: 'MB' };
    }
    yield growthOf('Time for each request', perRequest);
    yield growthOf('Added memory for each', added);
  });
}

/** The operator with all kinds, at rest: with nothing to do, and with requests that wait. */
export function restBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 12 }, async function* (sandbox, signal) {
    const { kube } = sandbox;
    await installKubeBlocksCrds(kube);
    const operator = await startOperator(sandbox, { args: ['--kubeblocks=current'], env: HEAP });
    await delay(SETTLE_MS);
    const idle = await megabytes(operator, 'VmRSS');
    yield { name: 'All kinds, idle', value: idle, unit: 'MB', atMost: 280 };

    const seenSets = new Observer(sandbox, statefulSets, signal);
    const seen = new Observer(sandbox, batchReleases, signal);
    const isHolding = (release: BatchRelease): boolean =>
      readState(release).condition?.reason === 'WaitingForNewRevision';
    const names = Array.from({ length: 500 }, (_, index) => `app-${index}`);
    await inLanes(names, async (name, index) => {
      await createWorkload(sandbox, name, index);
      await seenSets.until(name, ({ status }) => status?.replicas === 2);
    });
    await inLanes(names, (name) => createRelease(sandbox, name).then(() => seen.until(name, isHolding)));
    await delay(SETTLE_MS);
    const load = await percentOfACore(operator);
    const name = `${names.length} open requests and ${2 * names.length} pods`;
    yield { name, value: await megabytes(operator, 'VmRSS'), unit: 'MB', atMost: 500 };
    yield { name: '  at its peak', value: await megabytes(operator, 'VmHWM'), unit: 'MB' };
    yield { name: '  share of a core, over a minute', value: load, unit: '%', atMost: 1 };
  });
}

function createWorkload({ kube, simulated }: Sandbox, name: string, index: number): Promise<unknown> {
  const labels = { app: name };
  const nodeName = simulated[index % simulated.length]?.name;
  const template = { metadata: { labels }, spec: { containers, nodeName } };
  const spec = { replicas: 2, podManagementPolicy: 'Parallel', selector: { matchLabels: labels }, template };
  return kube.create(statefulSets, { metadata: { namespace, name }, spec });
}

/** It holds its workload, and waits for a new template for as long as it takes. */
function createRelease({ kube }: Sandbox, name: string): Promise<unknown> {
  const spec = {
    workloadRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name },
    releasePlan: { batches: [{ canaryReplicas: 1 }] },
  };
  return kube.create(batchReleases, { metadata: { namespace, name }, spec });
}

async function percentOfACore(program: SandboxProcess): Promise<number> {
  const before = await cpuSeconds(program);
  await delay(MINUTE);
  return (((await cpuSeconds(program)) - before) / 60) * 100;
}

function growthOf(what: string, [small = NaN, large = NaN]: number[]): Figure {
  return { name: `${what}, at ten times the size`, value: large / small, unit: 'times', atMost: 1 };
}
