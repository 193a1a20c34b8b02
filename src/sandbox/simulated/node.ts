import { join } from 'node:path';
import type { Server } from '@grpc/grpc-js';
import type { Logger } from 'pino';
import type { KubeClient } from '../../kube/client.js';
import { type Access, connect } from '../cluster/access.js';
import type { SandboxNode } from '../cluster/nodes.js';
import { serveCri } from './cri-server.js';
import { keepAlive } from './heartbeat.js';
import { Kubelet } from './kubelet.js';
import { type CriCall, type ExecCall, Runtime, type StopCall, type StopFaults } from './runtime.js';

interface SimulatedNodeOptions {
  name: string;
  access: Access;
  /** Where its socket goes. */
  directory: string;
  log: Logger;
}

/**
 * A stand-in for a kubelet and its container runtime, inside this process.
 * Its controls take a pod's UID, so tests that share a node do not disturb each other.
 */
export class SimulatedNode implements SandboxNode {
  readonly name: string;
  readonly criEndpoint: string;
  readonly #kube: KubeClient;
  readonly #kubelet: Kubelet;
  readonly #runtime: Runtime;
  readonly #abort = new AbortController();
  #server?: Server;
  #heartbeat?: Promise<void>;

  private constructor({ name, access, directory, log }: SimulatedNodeOptions) {
    this.name = name;
    this.criEndpoint = `unix://${join(directory, `${name}.sock`)}`;
    this.#kube = connect(access, 'kubelet');
    this.#kubelet = new Kubelet(name, this.#kube, log);
    this.#runtime = new Runtime(this.#kubelet);
  }

  /** Brings an existing Node object to life. */
  static async start(options: SimulatedNodeOptions): Promise<SimulatedNode> {
    const node = new SimulatedNode(options);
    try {
      await node.#serve(options.log);
      return node;
    } catch (error) {
      await node.stop();
      throw error;
    }
  }

  /** The stops and execs that CRI was asked for, oldest first, including those that failed. */
  calls(podUid: string, container?: string): CriCall[] {
    const { calls } = this.#runtime.record(podUid);
    return calls.filter((call) => container === undefined || call.container === container);
  }

  stops(podUid: string, container?: string): StopCall[] {
    return this.calls(podUid, container).filter((call) => call.method === 'StopContainer');
  }

  execs(podUid: string, container?: string): ExecCall[] {
    return this.calls(podUid, container).filter((call) => call.method === 'ExecSync');
  }

  /** Decides how later stops of that container go. `{}` makes them ordinary again. */
  onStop(podUid: string, container: string, faults: StopFaults): void {
    this.#runtime.record(podUid).faults.set(container, faults);
  }

  /** Ends the running instance once. The pod's restart policy decides what follows. */
  crash(podUid: string, container: string, exitCode = 1): void {
    const pod = this.#kubelet.pods.get(podUid);
    const instance = pod?.containers.find(({ name }) => name === container)?.current;
    if (!pod || !instance?.running) {
      throw new Error(`${this.name} runs no container ${container} for pod ${podUid}`);
    }
    instance.end(exitCode);
    pod.advance();
  }

  /** Shifts the times that the node reports, through CRI and the API server. Negative is behind. */
  setClockOffset(ms: number): void {
    this.#kubelet.clockOffsetMs = ms;
  }

  /** Falls silent, as a machine does that loses power. The Node object stays. */
  async stop(): Promise<void> {
    this.#abort.abort();
    this.#server?.forceShutdown();
    await Promise.all([this.#kubelet.stop(), this.#heartbeat]);
    this.#kube.close();
  }

  async #serve(log: Logger): Promise<void> {
    this.#server = await serveCri(this.#runtime, this.criEndpoint);
    const now = (): number => Date.now() + this.#kubelet.clockOffsetMs;
    this.#heartbeat = keepAlive(this.#kube, this.name, now, log, this.#abort.signal);
  }
}
