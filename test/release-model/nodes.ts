import { nodes, type Pod, pods } from '../../src/api/core/objects.js';
import type { Fixture } from '../support/fixture.js';
import { MOST_REPLICAS } from './setup.js';

/** The nodes of one seed: the shared ones, or its own if it is going to lose some. */
export class Nodes {
  readonly #names: string[];
  readonly #label: string;
  #assigned = 0;

  constructor(
    private readonly fixture: Fixture,
    private readonly areOwn: boolean,
  ) {
    const prefix = areOwn ? fixture.namespace : 'node';
    this.#names = Array.from({ length: MOST_REPLICAS }, (_, index) => `${prefix}-${index + 1}`);
    this.#label = `model.test/${fixture.namespace}`;
  }

  /** Its own nodes are cordoned, to keep the pods of other seeds away. */
  get placement(): Partial<Pod['spec']> {
    const tolerations = [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }];
    return { nodeSelector: { [this.#label]: 'true' }, tolerations };
  }

  async open(): Promise<void> {
    const { sandbox } = this.fixture;
    for (const name of this.areOwn ? this.#names : []) {
      await sandbox.addSimulatedNode(name, { cordoned: true });
      this.fixture.defer(() => sandbox.removeSimulatedNode(name));
    }
  }

  /** Makes exactly the first `count` nodes match `placement`. */
  async assign(count: number): Promise<void> {
    const changing = this.#names.slice(Math.min(count, this.#assigned), Math.max(count, this.#assigned));
    const value = count > this.#assigned ? 'true' : null;
    this.#assigned = count;
    for (const name of changing) await this.#mark(name, value);
  }

  /** It falls silent. The rest is what the node controller would write, but only after 50 s. */
  async lose(name: string, itsPods: Pod[]): Promise<void> {
    const { fixture } = this;
    await fixture.sandbox.simulated.find((node) => node.name === name)!.stop();
    const lastTransitionTime = new Date().toISOString();
    const silent = { status: 'Unknown', reason: 'NodeStatusUnknown', lastTransitionTime };
    const conditions = [{ type: 'Ready', message: 'Kubelet stopped posting node status.', ...silent }];
    await fixture.patch(nodes, name, { status: { conditions } }, { subresource: 'status' });
    for (const { metadata, status } of itsPods) {
      const conditions = status?.conditions?.map((each) =>
        each.type === 'Ready' ? { ...each, status: 'False', lastTransitionTime } : each,
      );
      await fixture.patch(pods, metadata.name, { status: { conditions } }, { subresource: 'status' });
    }
  }

  /** It goes with its pods, and an empty one joins. */
  async replace(name: string): Promise<void> {
    await this.fixture.sandbox.removeSimulatedNode(name);
    await this.fixture.sandbox.addSimulatedNode(name, { cordoned: true });
    await this.#mark(name, 'true');
  }

  async #mark(name: string, value: string | null): Promise<void> {
    await this.fixture.patch(nodes, name, { metadata: { labels: { [this.#label]: value } } });
  }
}
