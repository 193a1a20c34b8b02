import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deployments } from '../../src/api/core/apps.js';
import { pods } from '../../src/api/core/objects.js';
import { isPodLive } from '../../src/domain/core/pod.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { run } from '../install/support.js';
import { PATIENCE_MS } from '../support/eventually.js';
import { type Fixture, uniqueName } from '../support/fixture.js';

/** The real program, in the fixture's namespace. It rejects unless the exit code is 0. */
export async function tool(fixture: Fixture, name: 'helm' | 'kubectl', ...args: string[]): Promise<string> {
  const { directory, kubeconfig } = fixture.sandbox;
  const env = { PATH: process.env.PATH, HOME: directory, KUBECONFIG: kubeconfig };
  return run(await findProgram(name), [...args, `--namespace=${fixture.namespace}`], { env });
}

/** The chart that `helm create` makes, with the templates of examples/helm. Its release and Deployment have its name. */
export class TestChart {
  readonly name = uniqueName('shop');
  readonly folder: string;

  private constructor(readonly fixture: Fixture) {
    this.folder = join(fixture.sandbox.directory, this.name);
  }

  static async create(fixture: Fixture): Promise<TestChart> {
    const chart = new TestChart(fixture);
    await tool(fixture, 'helm', 'create', chart.folder);
    for (const file of ['policy.yaml', 'wait-hook.yaml'])
      await copyFile(packageFile(`examples/helm/${file}`), join(chart.folder, 'templates', file));
    return chart;
  }

  /** Installs it if need be. */
  upgrade(tag: string, ...flags: string[]): Promise<string> {
    const values = `--set=image.tag=${tag},replicaCount=2`;
    return this.#waitFor('upgrade', '--install', this.name, this.folder, values, ...flags);
  }

  rollBack(...flags: string[]): Promise<string> {
    return this.#waitFor('rollback', this.name, ...flags);
  }

  /** The tag of each pod, and the one that the Deployment has. */
  async tags(): Promise<{ pods: string[]; applied: string }> {
    const tagOf = ({ containers }: { containers: { image?: string }[] }) =>
      containers[0]!.image!.split(':')[1]!;
    const { spec } = await this.fixture.get(deployments, this.name);
    const own = await this.fixture.list(pods, { 'app.kubernetes.io/instance': this.name });
    return { pods: own.filter(isPodLive).map((pod) => tagOf(pod.spec)), applied: tagOf(spec.template.spec!) };
  }

  #waitFor(...args: string[]): Promise<string> {
    return tool(
      this.fixture,
      'helm',
      ...args.slice(0, 1),
      '--wait',
      `--timeout=${PATIENCE_MS}ms`,
      ...args.slice(1),
    );
  }
}
