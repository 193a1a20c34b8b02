import type { Sandbox } from '../../src/sandbox/sandbox.js';

const pools = new WeakMap<Sandbox, NodePool>();

/** The simulated nodes that DaemonSets share. It grows as they need it to, and never shrinks. */
export class NodePool {
  readonly #names: Promise<string>[];
  readonly #assigned = new Map<string, number>();

  private constructor(private readonly sandbox: Sandbox) {
    const first = sandbox.simulated.filter(({ name }) => name.startsWith('node-'));
    this.#names = first.map(({ name }) => Promise.resolve(name));
  }

  static of(sandbox: Sandbox): NodePool {
    const pool = pools.get(sandbox) ?? new NodePool(sandbox);
    pools.set(sandbox, pool);
    return pool;
  }

  selector(app: string): Record<string, string> {
    return { [labelOf(app)]: 'true' };
  }

  /** Makes exactly the first `count` nodes match `selector(app)`. */
  async assign(app: string, count: number): Promise<void> {
    const { sandbox } = this;
    while (this.#names.length < count) {
      this.#names.push(sandbox.addSimulatedNode(`pool-${this.#names.length + 1}`).then(({ name }) => name));
    }
    const before = this.#assigned.get(app) ?? 0;
    this.#assigned.set(app, count);
    const changing = this.#names.slice(Math.min(before, count), Math.max(before, count));
    for (const name of await Promise.all(changing)) {
      // Unguarded, since many DaemonSets label the same nodes at once.
      await sandbox.kube.request({
        method: 'PATCH',
        path: `/api/v1/nodes/${name}`,
        contentType: 'application/merge-patch+json',
        body: { metadata: { labels: { [labelOf(app)]: count > before ? 'true' : null } } },
      });
    }
  }
}

function labelOf(app: string): string {
  return `pool.test/${app}`;
}
