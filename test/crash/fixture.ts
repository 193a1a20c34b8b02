import * as apps from '../../src/api/core/apps.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import { configMaps, jobs, pods, services } from '../../src/api/core/objects.js';
import { volumeClaims, volumes } from '../../src/api/core/storage.js';
import { registryNamespaces } from '../../src/api/image-namespace/wire.js';
import { opsDefinitions } from '../../src/api/ops-definition/wire.js';
import { backups, parameters, restores } from '../../src/api/ops-request/kubeblocks.js';
import { ignoring } from '../../src/kube/errors.js';
import { KINDS } from '../../src/operator/kinds.js';
import { type SandboxProcess, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, PROGRAM, whenReady } from '../../src/sandbox/sandglass.js';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { type StandIn, standInOn } from '../ops-request/fixture/stand-in.js';
import { startLegacyStandIn } from '../ops-request/legacy/stand-in/index.js';
import { startKruiseStandIn } from '../stand-ins/kruise/manager.js';
import type { ApiProxy } from '../support/api-proxy.js';
import { SAME_REPLICA } from '../support/fixture.js';
import { type Prometheus, startPrometheus } from '../support/prometheus.js';
import { Audience } from './audience.js';
import { RIVAL_LABEL } from './faults.js';
import { Journal } from './journal.js';

/** Shorter than the defaults only so that the next case need not wait. */
const QUICK = ['--lease-duration', '5s', '--resync-interval', '5s'];

/** A sandbox of its own, in which the operator and the agent reach the API server only through proxies. */
export class SweepFixture extends OpsFixture<StandIn> {
  journal!: Journal;
  audience!: Audience;
  proxies!: [operator: ApiProxy, agent: ApiProxy];
  #prometheus!: Prometheus;
  #programs: SandboxProcess[] = [];

  static async start(isLegacy: boolean): Promise<SweepFixture> {
    const backend = isLegacy
      ? await startLegacyStandIn()
      : await standInOn(await startSandbox({ simulatedNodes: 1 }));
    const { sandbox } = backend;
    const fixture = new SweepFixture(backend, 'sweep');
    fixture.defer(() => sandbox.stop());
    fixture.defer(() => backend.stop());
    if (!isLegacy) {
      const [kruise] = await Promise.all([startKruiseStandIn(sandbox), installSandglass(sandbox)]);
      fixture.defer(() => kruise.stop());
    }
    return fixture.open();
  }

  override async open(): Promise<this> {
    const [prometheus, ...proxies] = await Promise.all([
      startPrometheus(this.sandbox),
      this.startProxy('operator'),
      this.startProxy('agent'),
    ]);
    [this.#prometheus, this.proxies] = [prometheus, proxies];
    this.audience = await Audience.start(this.sandbox);
    this.defer(() => this.audience.webhook.stop());
    await super.open();
    this.journal = this.#startJournal();
    await this.start();
    return this;
  }

  #startJournal(): Journal {
    const { dialect } = this;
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
    const watches = new AbortController();
    this.defer(() => watches.abort());
    return new Journal(this.kube, resources, watches.signal);
  }

  async start(program = PROGRAM): Promise<void> {
    const { sandbox, proxies } = this;
    const args = [
      program,
      'operator',
      '--kubeblocks',
      this.dialect.name,
      '--prometheus-url',
      this.#prometheus.url,
      '--notifications-file',
      this.audience.webhook.file,
      '--temporal-ui-url',
      sandbox.temporal.uiUrl,
      ...SAME_REPLICA,
      ...QUICK,
    ];
    const operator = sandbox.spawn('operator', process.execPath, args, {
      env: { KUBECONFIG: proxies[0].kubeconfig },
    });
    this.#programs = await Promise.all([
      whenReady('the operator', this.keep(operator)),
      this.startAgent(sandbox.simulated[0]!, { env: { KUBECONFIG: proxies[1].kubeconfig } }),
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
}
