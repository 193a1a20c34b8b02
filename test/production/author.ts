import type { KubeObject } from '../../src/api/core/meta.js';
import { runbooks } from '../../src/api/runbook/wire.js';
import type { KubeClient } from '../../src/kube/client.js';
import { hasReason, messageOf } from '../../src/kube/errors.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import { eventually } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';
import type { Team } from './team.js';

const RBAC = 'rbac.authorization.k8s.io';

export const each = (verbs: string, type: string): string[] =>
  verbs.split(' ').map((verb) => `${verb} ${type}`);

/** Someone who may write Runbooks, and has only what they are granted besides. */
export class Author {
  readonly #name = uniqueName('author');
  kube!: KubeClient;

  constructor(readonly team: Team) {}

  async use(rights: string[], body: (author: this) => Promise<void>): Promise<void> {
    const { sandbox, namespace } = this.team;
    await sandbox.apply([
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: this.#name } },
    ]);
    const token = await sandbox.serviceAccountToken(namespace, this.#name);
    this.kube = connect({ ...sandbox.apiServer, token }, 'test');
    try {
      await this.grant([...each('list create patch', 'runbooks.sandglass.dev'), ...rights]);
      await eventually('the role to hold', () => this.kube.list(runbooks, { namespace }));
      await body(this);
    } finally {
      this.kube.close();
    }
  }

  get username(): string {
    return `system:serviceaccount:${this.team.namespace}:${this.#name}`;
  }

  /** Each is `VERB RESOURCE.GROUP`, and may end in ` NAME`. */
  async grant(rights: string[]): Promise<void> {
    const { sandbox, namespace } = this.team;
    const metadata = { namespace, name: uniqueName('granted') };
    const rules = rights.map((right) => {
      const [verb, type = '', ...resourceNames] = right.split(' ');
      const [resource, ...group] = type.split('.');
      return { verbs: [verb], resources: [resource], apiGroups: [group.join('.')], resourceNames };
    });
    const binding = {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', namespace, name: this.#name }],
    };
    await sandbox.apply([
      { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules },
      { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', metadata, ...binding },
    ]);
  }

  write(spec: object): Promise<KubeObject> {
    const manifest = { metadata: { namespace: this.team.namespace, name: 'book' }, spec };
    return this.kube.create<KubeObject>(runbooks, manifest, { dryRun: 'All' });
  }

  /** The right that admission misses, or '' for none. */
  async lacking(spec: object): Promise<string> {
    try {
      await this.write(spec);
      return '';
    } catch (error) {
      const right = /you may not (\w+ \S+) in namespace/.exec(messageOf(error))?.[1];
      if (!right || !hasReason(error, 'Forbidden')) throw error;
      return right.replace(/\/book$/, '.sandglass.dev book');
    }
  }

  /** Grants each right that admission names, until it takes the Runbook. Resolves to those. */
  async rightsFor(spec: object): Promise<string[]> {
    const granted: string[] = [];
    for (;;) {
      const { right } = await eventually('the last grant to hold', async () => {
        const missing = await this.lacking(spec);
        return granted.includes(missing) ? undefined : { right: missing };
      });
      if (!right) return granted;
      granted.push(right);
      await this.grant([right]);
    }
  }
}
