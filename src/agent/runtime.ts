import { existsSync } from 'node:fs';
import { Client, credentials, type ServiceError, status } from '@grpc/grpc-js';
import { messageOf } from '../kube/errors.js';
import { type CriContainerStatus, type RuntimeCalls, runtimeService } from './cri-protocol.js';

const READ_TIMEOUT_SECONDS = 5;
/** An agent that starts on a busy node may itself be what is slow. */
const CONNECT_SECONDS = 25;
/** As the kubelet allows. A busy runtime is slow to kill, and a stop that we give up on fails its request. */
const KILL_SECONDS = 120;
/** A longer deadline would not fit a timer, and gRPC would then fail the call at once. */
const LONGEST_TIMEOUT_SECONDS = 20 * 86_400;

const USUAL_SOCKETS = [
  'containerd/containerd.sock',
  'containerd.sock',
  'k3s/containerd/containerd.sock',
  'crio/crio.sock',
  'crio.sock',
  'cri-dockerd/cri-dockerd.sock',
  'cri-dockerd.sock',
];
/** The node's `/run` as our DaemonSet mounts it, and as it is seen outside a pod. */
const RUN_DIRECTORIES = ['/host/run', '/run'];

/** One container of a Pod, as the runtime has it now. */
export interface Instance {
  /** As in a Pod's status: `containerd://…`. */
  id: string;
  state: 'starting' | 'running' | 'exited';
  restartCount: number;
  /** Milliseconds since the epoch, by the node's clock. */
  startedAt: number;
  exitCode: number;
}

/** A container runtime, spoken to over CRI. */
export class Runtime {
  /** The scheme of its container IDs. */
  name = '';
  readonly #client: Client;

  private constructor(socket: string) {
    const options = { 'grpc.enable_http_proxy': 0, 'grpc.max_reconnect_backoff_ms': 2000 };
    this.#client = new Client(`unix://${socket}`, credentials.createInsecure(), options);
  }

  static async connect(socket: string): Promise<Runtime> {
    if (!existsSync(socket)) throw new Error('no such socket');
    const runtime = new Runtime(socket);
    try {
      runtime.name = await runtime.ping(CONNECT_SECONDS);
      return runtime;
    } catch (error) {
      runtime.close();
      throw error;
    }
  }

  /** Resolves to the runtime's name. */
  async ping(extraSeconds = 0): Promise<string> {
    return (await this.#call('Version', { version: '0.1.0' }, extraSeconds)).runtimeName;
  }

  /** The most recently created instance of each of these containers, by name. */
  async instances(podLabels: Record<string, string>, names: string[]): Promise<Map<string, Instance>> {
    const { containers } = await this.#call('ListContainers', { filter: { labelSelector: podLabels } });
    const newestFirst = containers.toSorted((a, b) => b.createdAt - a.createdAt);
    const instances = new Map<string, Instance>();
    for (const name of names) {
      const newest = newestFirst.find(({ labels }) => labels['io.kubernetes.container.name'] === name);
      const found = newest && (await this.#call('ContainerStatus', { containerId: newest.id })).status;
      if (found) instances.set(name, this.#toInstance(found));
    }
    return instances;
  }

  /** Resolves to the command's exit code. */
  async exec(id: string, cmd: string[], timeout: number, signal: AbortSignal): Promise<number> {
    const request = { containerId: bare(id), cmd, timeout: bounded(timeout) };
    return (await this.#call('ExecSync', request, timeout, signal)).exitCode;
  }

  /** Stopping an instance that has exited, or has been removed, does nothing. */
  async stop(id: string, timeout: number, signal: AbortSignal): Promise<void> {
    try {
      await this.#call(
        'StopContainer',
        { containerId: bare(id), timeout: bounded(timeout) },
        timeout + KILL_SECONDS,
        signal,
      );
    } catch (error) {
      if ((error as Partial<ServiceError>).code !== status.NOT_FOUND) throw error;
    }
  }

  close(): void {
    this.#client.close();
  }

  #toInstance({ id, state, annotations, startedAt, exitCode }: CriContainerStatus): Instance {
    const live = state === 'CONTAINER_RUNNING' ? 'running' : 'starting';
    return {
      id: `${this.name}://${id}`,
      state: state === 'CONTAINER_EXITED' ? 'exited' : live,
      restartCount: Number(annotations['io.kubernetes.container.restartCount'] ?? 0),
      startedAt: startedAt / 1e6,
      exitCode,
    };
  }

  /** `workSeconds` is the time that the runtime is itself allowed for the call. */
  #call<M extends keyof RuntimeCalls>(
    method: M,
    request: RuntimeCalls[M]['request'],
    workSeconds = 0,
    signal?: AbortSignal,
  ): Promise<RuntimeCalls[M]['response']> {
    const { path, requestSerialize, responseDeserialize } = runtimeService[method];
    const seconds = Math.min(workSeconds + READ_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS);
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      const call = this.#client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        { deadline: Date.now() + seconds * 1000 },
        (error, response) => {
          signal?.removeEventListener('abort', cancel);
          if (error) reject(error);
          else resolve(response as RuntimeCalls[M]['response']);
        },
      );
      signal?.addEventListener('abort', cancel);
    });
  }
}

/** The runtime at `socket`, or else every one that answers in a usual place. */
export async function connectRuntimes(socket: string | undefined): Promise<Runtime[]> {
  const sockets = socket
    ? [socket]
    : RUN_DIRECTORIES.flatMap((directory) => USUAL_SOCKETS.map((name) => `${directory}/${name}`));
  const attempts = await Promise.allSettled(sockets.map((path) => Runtime.connect(path)));
  const runtimes = attempts.flatMap((attempt) => (attempt.status === 'fulfilled' ? [attempt.value] : []));
  if (runtimes.length > 0) return runtimes;

  const tried = attempts.map((attempt, index) => {
    const why = attempt.status === 'rejected' ? messageOf(attempt.reason) : '';
    return `${sockets[index] ?? ''} (${why})`;
  });
  throw new Error(`no container runtime answers; set --cri-endpoint. Tried ${tried.join(', ')}`);
}

/** Runtimes count in nanoseconds, where a huge timeout overflows into none at all. */
function bounded(timeout: number): number {
  return Math.min(timeout, LONGEST_TIMEOUT_SECONDS);
}

/** CRI's own IDs have no scheme. */
function bare(id: string): string {
  return id.slice(id.indexOf('://') + 3);
}
