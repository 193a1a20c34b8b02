import type { ContainerRecreateRequest } from '../api/container-recreate/wire.js';
import { keyOf } from '../api/core/meta.js';
import type { Pod } from '../api/core/objects.js';

/** Less than the time between rechecks, so that a silent watch holds nothing up for longer than that. */
const TRUSTED_MS = 4000;

interface Entry {
  readAt: number;
  pod?: Pod;
  request?: ContainerRecreateRequest;
}

/** What the watches last delivered for the Pods being served, which spares two reads at each change. */
export class Copies {
  readonly #byPod = new Map<string, Entry>();

  /** Changes are noted from before the read, so that none is lost while it is on its way. */
  async readPod(podKey: string, read: () => Promise<Pod | undefined>): Promise<Pod | undefined> {
    const entry: Entry = { readAt: performance.now(), request: this.#byPod.get(podKey)?.request };
    this.#byPod.set(podKey, entry);
    const pod = await read();
    entry.pod ??= pod;
    return pod;
  }

  notePod(pod: Pod): void {
    const entry = this.#byPod.get(keyOf(pod.metadata));
    if (entry) entry.pod = pod;
  }

  noteRequest(podKey: string, request: ContainerRecreateRequest): void {
    const entry = this.#byPod.get(podKey);
    if (entry) entry.request = request;
  }

  /** Only for a request that has its turn already: two that took it on old copies could both get it. */
  recall(podKey: string, uid: string): { request: ContainerRecreateRequest; pod: Pod } | undefined {
    const { readAt = -Infinity, pod, request } = this.#byPod.get(podKey) ?? {};
    const hasTurn = request?.metadata.uid === uid && request.status?.phase === 'Recreating';
    return pod && hasTurn && performance.now() - readAt < TRUSTED_MS ? { request, pod } : undefined;
  }

  forget(podKey: string): void {
    this.#byPod.delete(podKey);
  }
}
