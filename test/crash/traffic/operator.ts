import { setTimeout as delay } from 'node:timers/promises';
import { withoutUserSettings } from '../../../src/sandbox/process/environment.js';
import { Workspace } from '../../../src/sandbox/process/workspace.js';
import type { SandboxProcess } from '../../../src/sandbox/sandbox.js';
import { PROGRAM, whenReady } from '../../../src/sandbox/sandglass.js';
import { KINDS } from '../../release-policy/fixture.js';
import type { ApiProxy, Write } from '../../support/api-proxy.js';
import { type Fixture, SAME_REPLICA } from '../../support/fixture.js';
import { TRAFFIC_ON } from '../../traffic/fixture/cluster.js';
import { isCounted } from '../faults.js';

/** Other releases may reach their own next write meanwhile, so that one kill meets them all. */
const GATHER_MS = 1000;

const TIMES_AND_VERSIONS = /\d{13}|\d{4}-\d\d-\d\dT[\d:]{8}Z|"resourceVersion":"\d+"/g;

/** An operator for one namespace, which is killed before it hears that a write has landed, and started again. */
export class DoomedOperator {
  /** Says which writes are fatal. */
  diesAt: (write: Write) => boolean = () => false;
  readonly fatalWrites: Write[] = [];
  kills = 0;
  #process!: SandboxProcess;
  #death?: Promise<void>;

  private constructor(
    private readonly fixture: Fixture,
    readonly proxy: ApiProxy,
    private readonly host: Workspace,
  ) {}

  static async start(fixture: Fixture): Promise<DoomedOperator> {
    const proxy = await fixture.startProxy();
    // The proxy is on the host's loopback, which a program in the real node's network cannot reach.
    const host = new Workspace({ env: withoutUserSettings(process.env) });
    const operator = new DoomedOperator(fixture, proxy, host);
    fixture.defer(async () => {
      operator.diesAt = () => false;
      await operator.#death;
      await host.close();
    });
    proxy.afterWrite.add((write) => operator.#afterWrite(write));
    await whenReady('the operator', operator.#spawn());
    return operator;
  }

  #spawn(): SandboxProcess {
    const { namespace, sandbox } = this.fixture;
    const scope = ['--namespaces', namespace, '--installation', namespace];
    const args = [PROGRAM, 'operator', ...scope, ...KINDS, ...TRAFFIC_ON, ...SAME_REPLICA];
    const env = {
      KUBECONFIG: this.proxy.kubeconfig,
      TEMPORAL_ADDRESS: sandbox.temporal.address,
      TEMPORAL_CONFIG_FILE: '/dev/null',
    };
    return (this.#process = this.host.spawn('operator', process.execPath, args, { env }));
  }

  /** So many kills are an outage, after which a step saves its clock again. It would never get past that write. */
  #isRepeated({ path, body }: Write): boolean {
    const last = this.fatalWrites.findLast((each) => each.path === path);
    return last?.body.replace(TIMES_AND_VERSIONS, '') === body.replace(TIMES_AND_VERSIONS, '');
  }

  #afterWrite(write: Write): Promise<void> | undefined {
    if (!isCounted(write) || this.#isRepeated(write) || !this.diesAt(write)) return undefined;
    this.fatalWrites.push(write);
    return (this.#death ??= this.#die());
  }

  async #die(): Promise<void> {
    await delay(GATHER_MS);
    await this.#process.stop('SIGKILL');
    this.kills++;
    this.#spawn();
    this.#death = undefined;
  }
}
