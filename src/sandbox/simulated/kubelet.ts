import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { isDeleting, refOf } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import type { KubeClient } from '../../kube/client.js';
import { classify } from '../../kube/errors.js';
import { Reflector } from '../../kube/reflector.js';
import { WorkQueue } from '../../kube/work-queue.js';
import { podStatus } from './pod-status.js';
import { SimulatedPod } from './pod.js';

/** Runs the pods that are bound to one node, and reports on them. */
export class Kubelet {
  /** By UID. */
  readonly pods = new Map<string, SimulatedPod>();
  readonly #kube: KubeClient;
  readonly #reports: WorkQueue;
  readonly #abort = new AbortController();
  readonly #watching: Promise<void>;
  #clockOffsetMs = 0;

  constructor(nodeName: string, kube: KubeClient, log: Logger) {
    this.#kube = kube.withSignal(this.#abort.signal);
    this.#reports = new WorkQueue({
      work: (uid) => this.#report(uid),
      onError: (uid, error) => {
        if (classify(error) !== 'conflict') log.warn({ err: error, uid }, 'cannot report on a pod');
      },
      concurrency: 8,
      backoff: { initialMs: 50, maxMs: 1000 },
    });
    this.#watching = new Reflector({
      kube,
      resource: pods,
      selection: { fields: { 'spec.nodeName': nodeName } },
      sink: { put: (pod) => this.#put(pod), remove: (uid) => this.#remove(uid) },
      log,
    }).run(this.#abort.signal);
  }

  get clockOffsetMs(): number {
    return this.#clockOffsetMs;
  }

  set clockOffsetMs(offset: number) {
    this.#clockOffsetMs = offset;
    for (const uid of this.pods.keys()) this.#reports.add(uid);
  }

  async stop(): Promise<void> {
    this.#abort.abort();
    await Promise.all([this.#reports.stop(), this.#watching]);
    for (const uid of this.pods.keys()) this.#remove(uid);
  }

  #put(object: Pod): void {
    const { uid } = object.metadata;
    const pod = this.pods.get(uid) ?? new SimulatedPod(object, () => this.#reports.add(uid));
    this.pods.set(uid, pod);
    pod.update(object);
  }

  #remove(uid: string): void {
    this.pods.get(uid)?.destroy();
    this.pods.delete(uid);
  }

  async #report(uid: string): Promise<void> {
    const pod = this.pods.get(uid);
    if (!pod) return;
    const { object } = pod;
    const status = podStatus(pod, this.#clockOffsetMs);
    const removable = isDeleting(object) && pod.ended;
    // The patch carries the version that we saw, so it cannot undo a condition that we have not seen.
    if (differs(status, object.status)) await this.#kube.patch(pods, object, { status }, 'status');
    if (removable) await this.#kube.delete(pods, refOf(object), { graceSeconds: 0 });
  }
}

function differs(wanted: object, stored: object = {}): boolean {
  // The API server adds fields whose value is null, and drops those that are undefined.
  const plain = (value: object): unknown =>
    JSON.parse(JSON.stringify(value, (_, v: unknown) => v ?? undefined));
  return !isDeepStrictEqual(plain({ ...stored, ...wanted }), plain(stored));
}
