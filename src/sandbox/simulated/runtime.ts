import { status as Code } from '@grpc/grpc-js';
import type { CriContainerStatus, RuntimeCalls } from '../../agent/cri-protocol.js';
import { LONGEST_TIMER_MS } from '../../kube/backoff.js';
import { interpret } from './command.js';
import { type Instance, KILLED } from './instance.js';
import type { Kubelet } from './kubelet.js';
import type { SimulatedPod } from './pod.js';

type Request<M extends keyof RuntimeCalls> = RuntimeCalls[M]['request'];
type Response<M extends keyof RuntimeCalls> = RuntimeCalls[M]['response'];

interface Call {
  /** The container's name. */
  container: string;
  /** Without the `containerd://` that a pod's status puts before it. */
  containerId: string;
  timeoutSeconds: number;
  /** When the call came, in milliseconds by the real clock, whatever the node's offset. */
  at: number;
  /** When the container or the command ended, if it has. */
  endedAt?: number;
}

export interface StopCall extends Call {
  method: 'StopContainer';
}

export interface ExecCall extends Call {
  method: 'ExecSync';
  command: string[];
}

export type CriCall = StopCall | ExecCall;

/** How `StopContainer` goes for one container. */
export interface StopFaults {
  /** The call fails with this message, and stops nothing. */
  error?: string;
  /** What the container exits with, unless it outlasts the timeout and is killed. Default: 0. */
  exitCode?: number;
  /** Awaited once the container has exited, before the call is answered. */
  afterStop?: (call: StopCall) => void | Promise<void>;
}

/** What tests know and decide about one pod. It outlives the pod. */
interface PodRecord {
  calls: CriCall[];
  /** By container name. */
  faults: Map<string, StopFaults>;
}

export class CriError extends Error {
  constructor(
    readonly code: Code,
    message: string,
  ) {
    super(message);
  }
}

interface Located {
  pod: SimulatedPod;
  container: string;
  instance: Instance;
}

/** Answers CRI calls about a kubelet's pods, as containerd would. */
export class Runtime {
  readonly #kubelet: Kubelet;
  readonly #records = new Map<string, PodRecord>();

  constructor(kubelet: Kubelet) {
    this.#kubelet = kubelet;
  }

  record(podUid: string): PodRecord {
    const record = this.#records.get(podUid) ?? { calls: [], faults: new Map<string, StopFaults>() };
    this.#records.set(podUid, record);
    return record;
  }

  list({ filter }: Request<'ListContainers'>): Response<'ListContainers'> {
    const selector = filter?.labelSelector ?? {};
    const containers = [...this.#instances(selector['io.kubernetes.pod.uid'])]
      .map((located) => this.#describe(located))
      .filter(({ labels }) => Object.entries(selector).every(([key, value]) => labels[key] === value));
    return { containers };
  }

  status({ containerId }: Request<'ContainerStatus'>): Response<'ContainerStatus'> {
    return { status: this.#describe(this.#locate(containerId)) };
  }

  async exec({ containerId, cmd, timeout }: Request<'ExecSync'>): Promise<Response<'ExecSync'>> {
    const { pod, container, instance } = this.#locate(containerId);
    const details = { container, containerId, timeoutSeconds: timeout, at: Date.now() };
    const call: ExecCall = { method: 'ExecSync', command: cmd, ...details };
    this.record(pod.object.metadata.uid).calls.push(call);
    if (!instance.running) {
      throw new CriError(Code.UNKNOWN, 'failed to exec in container: container is in CONTAINER_EXITED state');
    }

    const { durationMs, exitCode } = interpret(cmd);
    const limitMs = timeout > 0 ? timeout * 1000 : Infinity;
    await waitUnlessExited(Math.min(durationMs, limitMs), instance);
    call.endedAt = Date.now();
    if (instance.exit) return { exitCode: KILLED };
    if (durationMs < limitMs) return { exitCode };
    const message = `failed to exec in container: timeout ${timeout}s exceeded: context deadline exceeded`;
    throw new CriError(Code.DEADLINE_EXCEEDED, message);
  }

  async stop({ containerId, timeout }: Request<'StopContainer'>): Promise<Response<'StopContainer'>> {
    const { pod, container, instance } = this.#locate(containerId);
    const { calls, faults } = this.record(pod.object.metadata.uid);
    const details = { container, containerId, timeoutSeconds: timeout, at: Date.now() };
    const call: StopCall = { method: 'StopContainer', ...details };
    calls.push(call);
    const { error, exitCode, afterStop } = faults.get(container) ?? {};
    if (error !== undefined) throw new CriError(Code.UNKNOWN, error);

    instance.askToStop(timeout, exitCode);
    pod.advance();
    await instance.exited;
    call.endedAt = Date.now();
    await afterStop?.(call);
    return {};
  }

  *#instances(podUid?: string): Generator<Located> {
    const { pods } = this.#kubelet;
    for (const pod of podUid === undefined ? pods.values() : [pods.get(podUid) ?? []].flat()) {
      for (const { name, instances } of pod.containers) {
        for (const instance of instances) yield { pod, container: name, instance };
      }
    }
  }

  #locate(id: string): Located {
    for (const located of this.#instances()) {
      if (located.instance.id === id) return located;
    }
    throw new CriError(Code.NOT_FOUND, `an error occurred when try to find container "${id}": not found`);
  }

  #describe({ pod, container, instance }: Located): CriContainerStatus {
    const { uid, name, namespace = '' } = pod.object.metadata;
    const nanoseconds = (time: number): number => (time + this.#kubelet.clockOffsetMs) * 1e6;
    return {
      id: instance.id,
      state: instance.running ? 'CONTAINER_RUNNING' : 'CONTAINER_EXITED',
      createdAt: nanoseconds(instance.startedAt),
      startedAt: nanoseconds(instance.startedAt),
      finishedAt: instance.exit ? nanoseconds(instance.exit.at) : 0,
      exitCode: instance.exit?.code ?? 0,
      labels: {
        'io.kubernetes.pod.uid': uid,
        'io.kubernetes.pod.name': name,
        'io.kubernetes.pod.namespace': namespace,
        'io.kubernetes.container.name': container,
      },
      annotations: { 'io.kubernetes.container.restartCount': String(instance.restartCount) },
    };
  }
}

async function waitUnlessExited(ms: number, instance: Instance): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS))));
  await Promise.race([elapsed, instance.exited]);
  clearTimeout(timer);
}
