import type { KubeClient } from '../../kube/client.js';
import { events } from '../../resources/core/objects.js';
import { EVENT_SOURCE } from '../../resources/ops-request/wire.js';

/** Tells the Events that Sandglass writes, which are what `kubectl describe` would show. */
export class Narrator {
  readonly #kube: KubeClient;
  readonly #say: (line: string) => void;
  readonly #told = new Set<string>();

  constructor(kube: KubeClient, say: (line: string) => void) {
    this.#kube = kube;
    this.#say = say;
  }

  async catchUp(): Promise<void> {
    const ours = (await this.#kube.list(events)).filter(
      ({ source }) => source?.component === EVENT_SOURCE || source?.component?.startsWith('sandglass'),
    );
    // Timestamps count whole seconds, so only the versions keep the order of writing.
    ours.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
    for (const { metadata, involvedObject, reason = '', message = '' } of ours) {
      if (this.#told.has(metadata.uid)) continue;
      this.#told.add(metadata.uid);
      this.#say(
        `    ${involvedObject.name ?? ''}: ${reason}: ${message.replace(/(:\/\/[\da-f]{12})[\da-f]+/g, '$1')}`,
      );
    }
  }
}
