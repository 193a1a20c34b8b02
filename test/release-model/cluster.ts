import { installGatewayCrds } from '../../src/sandbox/gateway/crds.js';
import { type Sandbox, type SandboxProcess, startSandbox } from '../../src/sandbox/sandbox.js';
import { grantTraffic, installSandglass, startOperator } from '../../src/sandbox/sandglass.js';
import { installHold, KINDS, untilHoldIsInForce } from '../release-policy/fixture.js';
import { Fixture } from '../support/fixture.js';
import { TRAFFIC_ON } from '../traffic/fixture/cluster.js';
import { MOST_REPLICAS } from './setup.js';

/** On the namespaces where the admission policy holds new templates. */
const ADMITTED = { 'model.test/admitted': 'true' };

/** Each restart holds up every seed that is running. */
const BETWEEN_RESTARTS_MS = 180_000;

/** What all seeds share. The sandbox is its own, since its operator serves every namespace. */
export class Cluster {
  #operator!: SandboxProcess;
  #restartedAt = -Infinity;

  private constructor(readonly sandbox: Sandbox) {}

  static async start(): Promise<Cluster> {
    const cluster = new Cluster(await startSandbox({ simulatedNodes: MOST_REPLICAS }));
    try {
      const { sandbox } = cluster;
      await Promise.all([
        installSandglass(sandbox),
        installHold(sandbox, ADMITTED),
        installGatewayCrds(sandbox),
      ]);
      await grantTraffic(sandbox);
      await new Fixture(sandbox).use(async (probe) => {
        await cluster.admit(probe.namespace);
        await untilHoldIsInForce(probe);
      });
      await cluster.#startOperator();
      return cluster;
    } catch (error) {
      await cluster.sandbox.stop();
      throw error;
    }
  }

  async admit(name: string): Promise<void> {
    await this.sandbox.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: ADMITTED } }]);
  }

  /** Every seed that is running lives through it. False if it is too soon after another. */
  async restartOperator(): Promise<boolean> {
    if (this.hasRestartedSince(Date.now() - BETWEEN_RESTARTS_MS)) return false;
    this.#restartedAt = Infinity;
    try {
      await this.#operator.stop();
      await this.#startOperator();
    } finally {
      this.#restartedAt = Date.now();
    }
    return true;
  }

  /** One that is under way counts too. */
  hasRestartedSince(time: number): boolean {
    return this.#restartedAt > time;
  }

  /** The lines of the running operator's log that have this text. */
  logOf(text: string): string[] {
    return this.#operator
      .output()
      .split('\n')
      .filter((line) => line.includes(text));
  }

  async #startOperator(): Promise<void> {
    this.#operator = await startOperator(this.sandbox, { args: [...KINDS, ...TRAFFIC_ON] });
  }
}
