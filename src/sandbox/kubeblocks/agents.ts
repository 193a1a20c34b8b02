import { createServer, type IncomingMessage, type Server } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { keyOf } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import { findContainer } from '../../domain/core/pod.js';
import { behaviourOf } from './behaviour.js';
import { Agent, Label } from './wire.js';
import type { World } from './world.js';

const ROLE_MOVES_AFTER_MS = 200;
const HOLD_CHECK_MS = 50;

export type Parameters = Record<string, string>;

/** A stand-in for kbagent in each simulated pod that has one, listening on the pod's loopback address. */
export class Agents {
  /** By the pod's UID. */
  readonly #servers = new Map<string, Server>();
  /** By `<namespace>/<cluster>`. */
  readonly #calls = new Map<string, Parameters[]>();

  constructor(
    private readonly world: World,
    private readonly log: Logger,
    private readonly wake: (cluster: string) => void,
  ) {}

  calls(cluster: string): Parameters[] {
    return [...(this.#calls.get(cluster) ?? [])];
  }

  /** Call on every change of a pod. */
  sync(uid: string): void {
    const pod = this.world.stores.pods.all().find(({ metadata }) => metadata.uid === uid);
    if (!pod) {
      this.#close(uid);
      return;
    }
    const host = pod.status?.podIP;
    const port = findContainer(pod, Agent.container)?.ports?.[0]?.containerPort;
    if (this.#servers.has(uid) || !port || !host?.startsWith('127.')) return;
    const server = createServer((request, response) => {
      this.#answer(pod, request).then(
        (reply) => reply && response.writeHead('error' in reply ? 500 : 200).end(JSON.stringify(reply)),
        () => response.writeHead(500).end(JSON.stringify({ error: 'badRequest' })),
      );
    });
    server.on('error', (err) => this.log.warn({ err, pod: keyOf(pod.metadata) }, 'an agent cannot listen'));
    this.#servers.set(uid, server.listen(port, host));
  }

  stop(): void {
    for (const uid of this.#servers.keys()) this.#close(uid);
  }

  #close(uid: string): void {
    this.#servers.get(uid)?.close().closeAllConnections();
    this.#servers.delete(uid);
  }

  /** `undefined` leaves the caller waiting. */
  async #answer({ metadata }: Pod, request: IncomingMessage): Promise<object | undefined> {
    const { action, parameters } = (await json(request)) as { action?: string; parameters: Parameters };
    if (request.method !== 'POST' || request.url !== Agent.path) return { error: 'badRequest' };
    const { stores, leaders } = this.world;
    const cluster = stores.clusters.find(metadata.labels?.[Label.cluster] ?? '', metadata.namespace);
    if (action !== 'switchover' || !cluster) return { error: 'notDefined' };
    const key = keyOf(cluster.metadata);
    this.#calls.set(key, [...this.calls(key), parameters]);

    const latest = (): string | undefined => {
      const found = stores.clusters.find(cluster.metadata.name, metadata.namespace);
      return found && behaviourOf(found).switchover;
    };
    while (latest() === 'hold' && !request.socket.destroyed) await delay(HOLD_CHECK_MS);
    const switchover = latest();
    if (switchover === 'fail') return { error: 'failed', message: 'the candidate is too far behind' };
    const member = metadata.labels?.[Label.component];
    const [component] = stores.components.of(cluster, member);
    const others = stores.pods.of(cluster, member).map((pod) => pod.metadata.name);
    const { KB_SWITCHOVER_ROLE: role, KB_SWITCHOVER_CURRENT_NAME: current } = parameters;
    const successor = parameters.KB_SWITCHOVER_CANDIDATE_NAME ?? others.find((name) => name !== current);
    const leading = stores.definitions.find(component?.spec.compDef ?? '')?.spec.roles?.[0]?.name;
    if (switchover !== 'ignore' && component && successor && role === leading) {
      setTimeout(() => {
        leaders.set(component.metadata.uid, successor);
        this.wake(key);
      }, ROLE_MOVES_AFTER_MS);
    }
    return switchover === 'hang' ? undefined : {};
  }
}
