import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { completion } from '../../src/sandbox/process/child.js';
import { type Sandbox, type SandboxProcess, startSandbox } from '../../src/sandbox/sandbox.js';
import { SYSTEM_NAMESPACE, whenReady } from '../../src/sandbox/sandglass.js';
import { type StandIn, standInOn } from '../ops-request/fixture/stand-in.js';
import { startLegacyStandIn } from '../ops-request/legacy/stand-in/index.js';
import { installOpenShift } from '../static-pods/openshift-fixture.js';
import { type Prometheus, startPrometheus } from '../support/prometheus.js';
import { UpgradeFixture } from './fixture.js';
import { releasedBuild } from './released.js';
import type { Dialect } from './resources.js';

/** A sandbox with the stand-ins, on which one build after another can be installed and run. */
export class Stage {
  readonly sandbox: Sandbox;
  prometheus?: Prometheus;
  readonly #users: UpgradeFixture[] = [];
  readonly #flags = ['--cluster-id', 'recorded'];
  #programs: SandboxProcess[] = [];

  private constructor(
    readonly dialect: Dialect,
    readonly kubeBlocks: StandIn,
    readonly temporal: Client,
    /** The directory of the released package. */
    readonly released: string,
  ) {
    this.sandbox = kubeBlocks.sandbox;
  }

  /** Each dialect needs its own, since their `clusters` CRDs clash. The legacy one serves only OpsRequests. */
  static async open(dialect: Dialect): Promise<Stage> {
    const released = await releasedBuild();
    const kubeBlocks =
      dialect === 'legacy'
        ? await startLegacyStandIn()
        : await standInOn(await startSandbox({ simulatedNodes: 1 }));
    const { sandbox } = kubeBlocks;
    const connection = Connection.lazy({ address: sandbox.temporal.address });
    const stage = new Stage(dialect, kubeBlocks, new Client({ connection }), released);
    stage.#flags.push('--kubeblocks', dialect);
    if (dialect === 'legacy') stage.#flags.push('--kinds', 'OpsRequest');
    else {
      const [prometheus] = await Promise.all([startPrometheus(sandbox), installOpenShift(sandbox)]).catch(
        (error: unknown) => stage.close().then(() => Promise.reject(error as Error)),
      );
      stage.prometheus = prometheus;
      stage.#flags.push('--prometheus-url', prometheus.url, '--openshift', 'Etcd');
    }
    return stage;
  }

  /** Installs the RBAC and CRDs of the package in that directory, over any that are there. */
  async install(build: string): Promise<void> {
    for (const file of ['deploy/rbac.yaml', 'deploy/rbac-tasks.yaml'])
      await this.sandbox.apply(await readFile(join(build, file), 'utf8'));
    await this.run(build, ['crds', '--apply']);
  }

  /** Runs its operator and agents. */
  async start(build: string, operatorKubeconfig?: string): Promise<void> {
    const { sandbox } = this;
    const serve = async (command: string, flags: string[], kubeconfig?: string) => {
      const KUBECONFIG =
        kubeconfig ?? (await sandbox.kubeconfigFor(SYSTEM_NAMESPACE, `sandglass-${command}`));
      return whenReady(`the ${command}`, this.#spawn(build, [command, ...flags], { KUBECONFIG }));
    };
    const agents = (this.dialect === 'legacy' ? [] : sandbox.nodes).map(async ({ name, criEndpoint }) => {
      const metadata = { name, annotations: { 'sandglass.dev/external-agent': 'true' } };
      await sandbox.apply([{ apiVersion: 'v1', kind: 'Node', metadata }]);
      return serve('agent', ['--node-name', name, '--cri-endpoint', criEndpoint]);
    });
    this.#programs = await Promise.all([serve('operator', this.#flags, operatorKubeconfig), ...agents]);
  }

  /** With SIGTERM, as a rolling update would. */
  async stop(): Promise<void> {
    await Promise.all(this.#programs.map((program) => program.stop()));
  }

  /** Runs the command line of that build, and fails unless it succeeds. */
  run(build: string, args: string[]): Promise<void> {
    return completion(`sandglass ${args.join(' ')}`, this.#spawn(build, args));
  }

  user(namespace: string): Promise<UpgradeFixture> {
    const user = new UpgradeFixture(this, namespace);
    this.#users.push(user);
    return user.open();
  }

  async close(): Promise<void> {
    await Promise.all(this.#users.map((user) => user.close()));
    await this.temporal.connection.close();
    await this.kubeBlocks.stop();
    await this.sandbox.stop();
  }

  #spawn(build: string, args: string[], env?: Record<string, string>): SandboxProcess {
    return this.sandbox.spawn(args[0]!, process.execPath, [join(build, 'dist/cli/main.js'), ...args], {
      env,
    });
  }
}
