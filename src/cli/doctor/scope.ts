import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { KubeClient } from '../../kube/client.js';
import { isInstalled } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';

/** The users' objects that `doctor` looks at: those of the cluster, or else those of one namespace. */
export class Scope {
  #isWide: boolean;

  constructor(
    readonly kube: KubeClient,
    private readonly namespace: string,
    { isWide }: { isWide: boolean },
  ) {
    this.#isWide = isWide;
  }

  /** As far as it has been able to look. */
  get where(): string {
    return this.#isWide ? 'any namespace' : `namespace ${this.namespace}`;
  }

  /** Keeps only those that `matter`, since a cluster may have very many. */
  async list<T extends KubeObject>(resource: ApiResource<T>, matters: (object: T) => boolean): Promise<T[]> {
    const { kube, namespace } = this;
    const from = async (selection: { namespace?: string }): Promise<T[]> => {
      const found: T[] = [];
      await kube.listEach(resource, selection, (object) => matters(object) && found.push(object));
      return found;
    };
    if (!(await isInstalled(kube, resource))) return [];
    const all = this.#isWide ? await ignoring(from({}), 'Forbidden') : undefined;
    if (all) return all;
    this.#isWide = false;
    return resource.namespaced ? from({ namespace }) : [];
  }
}
