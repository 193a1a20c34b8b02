import { setTimeout as delay } from 'node:timers/promises';
import { type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import { statefulSets } from '../src/api/core/apps.js';
import { MINUTE } from '../src/api/core/time.js';
import { readState } from '../src/domain/batch-release/status.js';
import { installKubeBlocksCrds } from '../src/sandbox/kubeblocks/crds.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { cpuSeconds } from './cpu.js';
import { type Figure, HEAP, inLanes, inSandbox, megabytes, Observer, scaled } from './measure.js';

const namespace = 'default';
const containers = [{ name: 'app', image: 'busybox:1.36' }];
const SETTLE_MS = 30_000;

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
    const names = Array.from({ length: scaled(500) }, (_, index) => `app-${index}`);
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
    // By now the resync has asked after every run that was signalled.
    yield { name: '  over the next minute', value: await percentOfACore(operator), unit: '%', atMost: 1 };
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
