import { type Pod, pods } from '../src/api/core/objects.js';
import { timestamp } from '../src/api/core/time.js';
import { type Cluster, clusters } from '../src/api/ops-request/kubeblocks.js';
import { Annotation, type OpsRequest, opsRequests } from '../src/api/ops-request/wire.js';
import { isPodReady } from '../src/domain/core/pod.js';
import { isFinal } from '../src/domain/ops-request/lifecycle.js';
import { outcomeMessage } from '../src/domain/ops-request/status.js';
import { retryOnConflict } from '../src/kube/errors.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { kubeBlocksAbsence, type RealKubeBlocks, startKubeBlocks } from '../test/support/kubeblocks.js';
import { compare, type Side } from './compare.js';
import { noController, runOperator } from './controllers.js';
import { historyFigures, historyLength } from './histories.js';
import { type Figure, Observer } from './measure.js';

const namespace = 'default';
const REPLICAS = 2;

/** Restarts of real KubeBlocks Clusters: by a direct write, by its own OpsRequest controller, and by Sandglass. */
export async function* opsRequestBenchmark(): AsyncIterable<Figure> {
  const absence = kubeBlocksAbsence();
  if (absence) {
    console.log(`  skipped: ${absence}`);
    return;
  }
  const kubeBlocks = await startKubeBlocks();
  const end = new AbortController();
  try {
    yield* restarts(kubeBlocks, end.signal);
  } finally {
    end.abort();
    await kubeBlocks.stop();
  }
}

async function* restarts(kubeBlocks: RealKubeBlocks, signal: AbortSignal): AsyncIterable<Figure> {
  const { sandbox } = kubeBlocks;
  const user = new User(sandbox, signal);
  const histories: number[] = [];
  const prepare = (name: string): Promise<void> => user.create(name);
  const work = (name: string): Promise<void> => user.request(name);
  const floor: Side = { prepare, enter: noController, work: (name) => user.stamp(name) };
  const upstream: Side = {
    prepare,
    work,
    async enter() {
      await kubeBlocks.restartManager({ operations: true });
      return () => kubeBlocks.restartManager({ operations: false });
    },
  };
  const ours: Side = {
    prepare,
    work,
    enter: () => runOperator(sandbox, '--kubeblocks=current'),
    async tidy(name) {
      const request = user.lastRequests.get(name);
      if (request) histories.push(await historyLength(sandbox, opsRequests, request, 'closed'));
    },
  };
  const targets = { single: 1.1, burst: 1.15 };
  yield* compare({
    noun: 'Cluster restart',
    sides: { floor, upstream, ours },
    singles: 3,
    burst: 10,
    targets,
  });
  yield* historyFigures('Cluster restart', histories, 50);
}

class User {
  readonly lastRequests = new Map<string, OpsRequest>();
  readonly #clusters: Observer<Cluster>;
  readonly #requests: Observer<OpsRequest>;
  readonly #pods: Observer<Pod>;

  constructor(
    private readonly sandbox: Sandbox,
    signal: AbortSignal,
  ) {
    this.#clusters = new Observer(sandbox, clusters, signal);
    this.#requests = new Observer(sandbox, opsRequests, signal);
    this.#pods = new Observer(sandbox, pods, signal);
  }

  /** Unless it is there from the turn before. */
  async create(name: string): Promise<void> {
    const { kube } = this.sandbox;
    const componentSpecs = [{ name: 'main', componentDef: 'bare', replicas: REPLICAS }];
    const spec = { terminationPolicy: 'Delete', componentSpecs };
    if (!(await kube.find(clusters, { namespace, name })))
      await kube.create(clusters, { metadata: { namespace, name }, spec });
    await this.#running(name);
  }

  async request(clusterName: string): Promise<void> {
    const spec = { clusterName, type: 'Restart', restart: [{ componentName: 'main' }] };
    const metadata = { namespace, generateName: `${clusterName}-` };
    const { name } = (await this.sandbox.kube.create(opsRequests, { metadata, spec })).metadata;
    const request = await this.#requests.until(name, isFinal);
    if (request.status?.phase !== 'Succeed')
      throw new Error(`${name} did not succeed: ${outcomeMessage(request) ?? ''}`);
    this.lastRequests.set(clusterName, request);
    await this.#running(clusterName);
  }

  /** The one write to the Cluster that a Restart comes down to. */
  async stamp(name: string): Promise<void> {
    const { kube } = this.sandbox;
    const annotations = { [Annotation.restart]: timestamp(kube.now()) };
    await retryOnConflict(async () => {
      const cluster = await kube.get(clusters, { namespace, name });
      const componentSpecs = cluster.spec.componentSpecs?.map((component) => ({ ...component, annotations }));
      await kube.patch(clusters, cluster, { spec: { componentSpecs } });
    });
    const isRestarted = (pod: Pod): boolean =>
      pod.metadata.annotations?.[Annotation.restart] === annotations[Annotation.restart] && isPodReady(pod);
    for (let ordinal = 0; ordinal < REPLICAS; ordinal++)
      await this.#pods.until(`${name}-main-${ordinal}`, isRestarted);
    await this.#running(name);
  }

  #running(name: string): Promise<Cluster> {
    return this.#clusters.until(
      name,
      ({ metadata, status }) =>
        status?.phase === 'Running' && status.observedGeneration === metadata.generation,
    );
  }
}
