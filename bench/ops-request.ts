import { setTimeout as delay } from 'node:timers/promises';
import { type Cluster, clusters } from '../src/resources/ops-request/kubeblocks.js';
import { isFinal } from '../src/resources/ops-request/lifecycle.js';
import { endingMessage } from '../src/resources/ops-request/status.js';
import { type OpsRequest, opsRequests } from '../src/resources/ops-request/wire.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { kubeBlocksAbsence, type RealKubeBlocks, startKubeBlocks } from '../test/support/kubeblocks.js';
import { type Figure, median, Observer, secondsFor } from './measure.js';

const SAMPLES = 3;
const BURST = 10;
const TARGET = 1.15;
const namespace = 'default';
const NAMES = Array.from({ length: BURST }, (_, index) => `db-${index}`);

interface Times {
  single: number;
  burst: number;
}

export async function* opsRequestBenchmark(): AsyncIterable<Figure> {
  const absence = kubeBlocksAbsence();
  if (absence) {
    console.log(`  skipped: ${absence}`);
    return;
  }
  const kubeBlocks = await startKubeBlocks();
  const end = new AbortController();
  try {
    yield* againstUpstream(kubeBlocks, end.signal);
  } finally {
    end.abort();
    await kubeBlocks.stop();
  }
}

async function* againstUpstream(kubeBlocks: RealKubeBlocks, signal: AbortSignal): AsyncIterable<Figure> {
  const bench = new RestartBench(kubeBlocks.sandbox, signal);
  await Promise.all(NAMES.map((name) => bench.create(name)));

  await kubeBlocks.restartManager({ operations: true });
  const upstream = await bench.measure();
  await kubeBlocks.restartManager({ operations: false });
  await startOperator(kubeBlocks.sandbox, { args: ['--kubeblocks', 'current'] });
  const ours = await bench.measure();

  const titles = {
    single: `A Restart of 2 replicas (median of ${SAMPLES})`,
    burst: `${BURST} Restarts at once`,
  };
  for (const key of ['single', 'burst'] as const) {
    yield { name: `${titles[key]}, by KubeBlocks`, value: upstream[key], unit: 's' };
    yield { name: `${titles[key]}, by Sandglass`, value: ours[key], unit: 's' };
    yield {
      name: 'Sandglass over KubeBlocks',
      value: ours[key] / upstream[key],
      unit: 'times',
      atMost: TARGET,
    };
  }
}

class RestartBench {
  readonly #clusters: Observer<Cluster>;
  readonly #requests: Observer<OpsRequest>;
  #made = 0;

  constructor(
    private readonly sandbox: Sandbox,
    signal: AbortSignal,
  ) {
    this.#clusters = new Observer(sandbox, clusters, signal);
    this.#requests = new Observer(sandbox, opsRequests, signal);
  }

  async create(name: string): Promise<void> {
    const componentSpecs = [{ name: 'main', componentDef: 'bare', replicas: 2 }];
    const spec = { terminationPolicy: 'Delete', componentSpecs };
    await this.sandbox.kube.create(clusters, { metadata: { namespace, name }, spec });
    await this.#running(name);
  }

  async measure(): Promise<Times> {
    const singles: number[] = [];
    // The first round only warms up.
    for (const [round, name] of NAMES.slice(0, SAMPLES + 1).entries()) {
      // Spreads the starts over the kubelet's one-second period, which would otherwise decide the result.
      await delay((round / SAMPLES) * 1000);
      const seconds = await this.#timeRestarts([name]);
      if (round > 0) singles.push(seconds);
    }
    return { single: median(singles), burst: await this.#timeRestarts(NAMES) };
  }

  async #timeRestarts(names: string[]): Promise<number> {
    await Promise.all(NAMES.map((name) => this.#running(name)));
    return secondsFor(() => Promise.all(names.map((name) => this.#restart(name))));
  }

  async #restart(clusterName: string): Promise<void> {
    const name = `restart-${++this.#made}`;
    const spec = { clusterName, type: 'Restart', restart: [{ componentName: 'main' }] };
    await this.sandbox.kube.create(opsRequests, { metadata: { namespace, name }, spec });
    const request = await this.#requests.until(name, isFinal);
    if (request.status?.phase !== 'Succeed')
      throw new Error(`${name} did not succeed: ${endingMessage(request) ?? ''}`);
  }

  #running(name: string): Promise<Cluster> {
    return this.#clusters.until(
      name,
      ({ metadata, status }) =>
        status?.phase === 'Running' && status.observedGeneration === metadata.generation,
    );
  }
}
