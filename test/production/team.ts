import { type BatchRelease, batchReleases } from '../../src/api/batch-release/wire.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import type { KubeClient } from '../../src/kube/client.js';
import { hasReason, retryOnConflict } from '../../src/kube/errors.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { uniqueName } from '../support/fixture.js';
import { addMember } from '../support/teams.js';

const ROLES = {
  viewer: ['view'],
  deployer: ['edit'],
  approver: ['view', 'sandglass-approver'],
  oncall: ['edit', 'sandglass-overrider'],
  owner: ['admin'],
  runner: ['sandglass-runner'],
};

export type Name = keyof typeof ROLES | 'operator';

export interface Member {
  kube: KubeClient;
  username: string;
  kubeconfig: string;
}

export const workloadRef = (name: string) => ({ apiVersion: 'apps/v1', kind: 'Deployment', name });

export const PEOPLE: Name[] = ['viewer', 'deployer', 'approver', 'oncall', 'owner'];

export async function whoMay(write: (who: Name) => Promise<unknown>, people = PEOPLE): Promise<string> {
  const allowed: Name[] = [];
  for (const who of people) {
    try {
      await write(who);
      allowed.push(who);
    } catch (error) {
      // An expression that fails refuses too, but as Invalid.
      if (!hasReason(error, 'Forbidden')) throw error;
    }
  }
  return allowed.join(' ');
}

/** The people of one namespace, with the shipped roles, and the operator's account. */
export class Team {
  private constructor(
    readonly sandbox: Sandbox,
    readonly namespace: string,
    readonly members: Record<Name, Member>,
  ) {}

  static async open(sandbox: Sandbox, namespace: string): Promise<Team> {
    await sandbox.createNamespace(namespace);
    const member = async (home: string, name: string, kubeconfig: string): Promise<Member> => ({
      kube: connect({ ...sandbox.apiServer, token: await sandbox.serviceAccountToken(home, name) }, name),
      username: `system:serviceaccount:${home}:${name}`,
      kubeconfig,
    });
    const people = Object.entries(ROLES).map(async ([name, roles]) => [
      name,
      await member(namespace, name, await addMember(sandbox, namespace, name, roles)),
    ]);
    const operator = await member(SYSTEM_NAMESPACE, 'sandglass-operator', '');
    const members = Object.fromEntries([...(await Promise.all(people)), ['operator', operator]]) as Record<
      Name,
      Member
    >;
    return new Team(sandbox, namespace, members);
  }

  close(): void {
    for (const { kube } of Object.values(this.members)) kube.close();
  }

  create<T extends KubeObject>(who: Name, resource: ApiResource<T>, spec: object, metadata = {}): Promise<T> {
    const manifest = {
      metadata: { namespace: this.namespace, name: uniqueName('request'), ...metadata },
      spec,
    };
    return this.members[who].kube.create<KubeObject>(resource, manifest) as Promise<T>;
  }

  release(who: Name, metadata = {}, workload = 'absent'): Promise<BatchRelease> {
    const releasePlan = { batches: [{ canaryReplicas: 1 }, { canaryReplicas: 2 }], batchPartition: 0 };
    return this.create(who, batchReleases, { workloadRef: workloadRef(workload), releasePlan }, metadata);
  }

  patch<T extends KubeObject>(
    who: Name,
    resource: ApiResource<T>,
    { metadata }: KubeObject,
    patch: object,
  ): Promise<T> {
    const { kube } = this.members[who];
    return retryOnConflict(async () =>
      kube.patch<KubeObject>(resource, await kube.get(resource, metadata), patch),
    ) as Promise<T>;
  }

  annotate<T extends KubeObject>(
    who: Name,
    resource: ApiResource<T>,
    object: KubeObject,
    annotations: Record<string, string | null>,
  ): Promise<T> {
    return this.patch(who, resource, object, { metadata: { annotations } });
  }
}
