import { REQUESTED_BY } from '../api/core/annotations.js';
import { REASON } from '../api/core/audit.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { whatExists } from '../api/core/names.js';
import { KubeClient, type Manifest } from '../kube/client.js';
import { type ClusterOptions, findCluster } from '../kube/credentials.js';
import { hasReason, ignoring } from '../kube/errors.js';
import { HttpTransport } from '../kube/transport.js';
import { whoAmI } from '../kube/who-am-i.js';
import type { Format } from './terminal/data.js';

export interface UserOptions extends ClusterOptions {
  namespace?: string;
  output?: Format;
  reason?: string;
}

/** One command's way to the cluster, with its user's own rights. */
export class Session {
  #user?: string;

  private constructor(
    readonly kube: KubeClient,
    readonly namespace: string,
    /** Why the user does what the command does. */
    readonly reason?: string,
  ) {}

  static async open(options: UserOptions): Promise<Session> {
    const cluster = await findCluster(options);
    const kube = new KubeClient(new HttpTransport(cluster, 'sandglass-cli', { isPatient: true }));
    return new Session(kube, options.namespace ?? cluster.namespace ?? 'default', options.reason);
  }

  /** Asked once, so that a write which has lost a race is quicker the next time. */
  async user(): Promise<string | undefined> {
    return (this.#user ??= (await ignoring(whoAmI(this.kube), 'Forbidden'))?.username);
  }

  /** `undefined` also where the kind is not installed. */
  find<T extends KubeObject>(resource: ApiResource<T>, name: string): Promise<T | undefined> {
    return ignoring(this.kube.find(resource, { namespace: this.namespace, name }), 'ResourceAbsent');
  }

  async list<T extends KubeObject>(resource: ApiResource<T>): Promise<T[]> {
    return (await ignoring(this.kube.list(resource, { namespace: this.namespace }), 'ResourceAbsent')) ?? [];
  }

  async listIfAllowed<T extends KubeObject>(resource: ApiResource<T>): Promise<T[]> {
    return (await ignoring(this.list(resource), 'Forbidden')) ?? [];
  }

  /** From the first of these that has it. It fails naming what exists. */
  async get<T extends KubeObject>(resources: ApiResource<T>[], name: string): Promise<[ApiResource<T>, T]> {
    for (const resource of resources) {
      const object = await this.find(resource, name);
      if (object) return [resource, object];
    }
    const others = await ignoring(Promise.all(resources.map((resource) => this.list(resource))), 'Forbidden');
    const { kind = 'object', namespaced } = resources[0] ?? {};
    const names = others?.flat().map(({ metadata }) => metadata.name);
    const existing = names ? `; ${whatExists(names, name)}` : '';
    throw new Error(
      `there is no ${kind} ${JSON.stringify(name)}${namespaced ? ` in namespace ${this.namespace}` : ''}${existing}`,
    );
  }

  /** A new request for a target, under the user's name. */
  async manifest<T extends KubeObject>(
    { apiVersion, kind }: ApiResource<T>,
    target: string,
    rest: Omit<Manifest<T>, 'metadata'>,
    annotations: Record<string, string> = {},
  ): Promise<Manifest<T>> {
    const [user, { reason }] = [await this.user(), this];
    const metadata = {
      namespace: this.namespace,
      generateName: prefixFor(target),
      annotations: {
        ...annotations,
        ...(user && { [REQUESTED_BY]: user }),
        ...(reason && { [REASON]: reason }),
      },
    };
    return { apiVersion, kind, metadata, ...rest } as unknown as Manifest<T>;
  }

  async submit<T extends KubeObject>(resource: ApiResource<T>, manifest: Manifest<T>): Promise<T> {
    try {
      return await this.kube.create(resource, manifest);
    } catch (cause) {
      if (!hasReason(cause, 'ResourceAbsent')) throw cause;
      throw new Error(`this cluster has no ${resource.kind}. Run sandglass doctor`, { cause });
    }
  }
}

/** A `generateName` that begins with this name. */
export function prefixFor(name: string): string {
  return `${name.slice(0, 40).replace(/(?<![.-])[.-]+$/, '')}-`;
}

/** Fails unless `name` is one of `names`. */
export function checkName(owner: string, what: string, name: string, names: string[]): void {
  if (!names.includes(name))
    throw new Error(`${owner} has no ${what} ${JSON.stringify(name)}; ${whatExists(names, name)}`);
}
