import type { SandboxProcess } from '../../src/sandbox/sandbox.js';
import { startOperator } from '../../src/sandbox/sandglass.js';
import { type StandIn, standInOn } from '../ops-request/fixture/stand-in.js';
import { NODES, POOL } from '../workload-restart/fleet.js';
import { Fixture } from './fixture.js';
import { kruiseStandInOn } from './kruise.js';
import { Gauges } from './prometheus.js';

const KINDS = 'ContainerRecreateRequest,WorkloadRestart,BatchRelease,ReleasePolicy,MetricCheck,OpsRequest';
const FLAGS = [
  ...['--kubeblocks', 'current', '--allow-references', '*:default'],
  ...['--kubeblocks-namespace', 'default', '--kubeblocks-service-account', 'default'],
  ...['--prometheus-shared-metrics', 'gateway_errors'],
];

/** One operator for the whole cluster, and what it works with, so that each scenario can have a namespace of its own. */
export class SharedOperator extends Fixture {
  kubeBlocks!: StandIn;
  gauges!: Gauges;
  operator!: SandboxProcess;
  /** More of each, for the operator. */
  readonly kinds: string[] = [];
  readonly args: string[] = [];

  /** `beforeOperator` runs when all else is there. */
  override async open(beforeOperator?: () => Promise<unknown>): Promise<this> {
    const { sandbox } = this;
    const stopping = async <T extends { stop(): Promise<void> }>(starting: Promise<T>) => {
      const started = await starting;
      this.defer(() => started.stop());
      return started;
    };
    await stopping(kruiseStandInOn(sandbox));
    this.kubeBlocks = await stopping(standInOn(sandbox));
    this.gauges = await stopping(Gauges.start(sandbox));
    await this.nodes.assign(POOL, NODES);
    await Promise.all(sandbox.simulated.slice(0, NODES).map((node) => this.startAgent(node)));
    await beforeOperator?.();
    const args = ['--kinds', [KINDS, ...this.kinds].join(), '--prometheus-url', this.gauges.url];
    this.operator = this.keep(await startOperator(sandbox, { args: [...args, ...FLAGS, ...this.args] }));
    return this;
  }
}
