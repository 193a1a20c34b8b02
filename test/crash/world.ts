import { ignoring } from '../../src/kube/errors.js';
import type { ApiResource } from '../../src/resources/core/meta.js';
import * as apps from '../../src/resources/core/apps.js';
import { configMaps, jobs, pods, services } from '../../src/resources/core/objects.js';
import { volumeClaims, volumes } from '../../src/resources/core/storage.js';
import { KINDS } from '../../src/operator/kinds.js';
import { registryNamespaces } from '../../src/resources/image-namespace/wire.js';
import { opsDefinitions } from '../../src/resources/ops-definition/wire.js';
import { backups, parameters, restores } from '../../src/resources/ops-request/kubeblocks.js';
import { startKruiseStandIn } from '../stand-ins/kruise/manager.js';
import { type Sandbox, type SandboxProcess, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, PROGRAM, startAgent, whenReady } from '../../src/sandbox/sandglass.js';
import { Workbench as Releases } from '../batch-release/fixture/workbench.js';
import { Workbench as Restarts } from '../container-recreate/workbench.js';
import { type StandIn, standInOn } from '../ops-request/fixture/stand-in.js';
import { Workbench as Operations } from '../ops-request/fixture/workbench.js';
import { startLegacyStandIn } from '../ops-request/legacy/stand-in/index.js';
import { type ApiProxy, startApiProxy } from '../support/api-proxy.js';
import { type Prometheus, startPrometheus } from '../support/prometheus.js';
import { RIVAL_LABEL } from './faults.js';
import { Journal } from './journal.js';

/** Shorter than the defaults only so that the next case need not wait. */
const QUICK = ['--lease-duration', '5s', '--resync-interval', '5s'];

/** A sandbox of its own, in which the operator and the agent reach the API server only through proxies. */
export class World {
  readonly sandbox: Sandbox;
  readonly journal: Journal;
  readonly #watches = new AbortController();
  #programs: SandboxProcess[] = [];

  private constructor(
    readonly backend: StandIn,
    readonly proxies: [operator: ApiProxy, agent: ApiProxy],
    readonly benches: { releases: Releases; restarts: Restarts; operations: Operations<StandIn> },
    private readonly prometheus: Prometheus,
    private readonly stopStandIns: () => Promise<void>,
  ) {
    this.sandbox = backend.sandbox;
    const { dialect } = benches.operations;
    const requests = KINDS.filter(({ optIn }) => !optIn).map(({ routes }) => routes.kind.resource);
    const workloads = [
      apps.deployments,
      apps.replicaSets,
      apps.statefulSets,
      apps.daemonSets,
      apps.cloneSets,
      apps.advancedStatefulSets,
      apps.advancedDaemonSets,
      apps.autoscalers,
    ];
    const others = [
      pods,
      jobs,
      services,
      configMaps,
      volumeClaims,
      volumes,
      backups,
      restores,
      parameters,
      registryNamespaces,
      opsDefinitions,
    ];
    const resources: ApiResource[] = [
      ...requests,
      dialect.requests,
      dialect.clusters,
      ...workloads,
      ...others,
    ];
    this.journal = new Journal(this.sandbox.kube, resources, this.#watches.signal);
  }

  static async open(isLegacy: boolean): Promise<World> {
    const backend = isLegacy
      ? await startLegacyStandIn()
      : await standInOn(await startSandbox({ simulatedNodes: 1 }));
    const { sandbox } = backend;
    if (!isLegacy) await installSandglass(sandbox);
    const [prometheus, kruise, operator, agent, releases, restarts, operations] = await Promise.all([
      startPrometheus(sandbox),
      isLegacy ? undefined : startKruiseStandIn(sandbox),
      startApiProxy(sandbox, 'sandglass-operator'),
      startApiProxy(sandbox, 'sandglass-agent'),
      Releases.open(sandbox, 'releases'),
      Restarts.open(sandbox, 'restarts'),
      Operations.open(backend, 'operations'),
    ]);
    const world = new World(
      backend,
      [operator, agent],
      { releases, restarts, operations },
      prometheus,
      async () => {
        await Promise.all([releases.close(), operations.close(), kruise?.stop()]);
        await backend.stop();
      },
    );
    await world.start();
    return world;
  }

  async start(program = PROGRAM): Promise<void> {
    const { sandbox, proxies, benches } = this;
    const args = [
      program,
      'operator',
      '--kubeblocks',
      benches.operations.dialect.name,
      '--prometheus-url',
      this.prometheus.url,
      ...QUICK,
    ];
    const operator = sandbox.spawn('operator', process.execPath, args, {
      env: { KUBECONFIG: proxies[0].kubeconfig },
    });
    this.#programs = await Promise.all([
      whenReady('the operator', operator),
      startAgent(sandbox, sandbox.simulated[0]!, { env: { KUBECONFIG: proxies[1].kubeconfig } }),
    ]);
  }

  async kill(): Promise<void> {
    await Promise.all(this.#programs.map((program) => program.stop('SIGKILL')));
  }

  /** Past the proxies, so that a write that is on its way meets a real conflict. */
  async interfere(path: string): Promise<void> {
    const body = { metadata: { labels: { [RIVAL_LABEL]: 'true' } } };
    const write = { method: 'PATCH', path: path.replace(/\/status$/, ''), body } as const;
    await ignoring(
      this.sandbox.kube.request({ ...write, contentType: 'application/merge-patch+json' }),
      'NotFound',
    );
  }

  operatorLog(): string {
    return this.#programs[0]?.output() ?? '';
  }

  async close(): Promise<void> {
    this.#watches.abort();
    await this.kill();
    await Promise.all(this.proxies.map((proxy) => proxy.stop()));
    await this.stopStandIns();
    await this.sandbox.stop();
  }
}
