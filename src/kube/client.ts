import { setMaxListeners } from 'node:events';
import type { Selection as AnySelection } from '../api/core/change.js';
import {
  type ApiResource,
  keyOf,
  type KubeObject,
  type LabelSelector,
  type ObjectMeta,
  type ObjectName,
  type ObjectRef,
} from '../api/core/meta.js';
import { isLabelKey, isLabelValue } from '../api/core/names.js';
import { type ClusterOptions, findCluster } from './credentials.js';
import { hasReason, ignoring, KubeError, type Status } from './errors.js';
import { diff, type MergePatch } from './merge-patch.js';
import { type HttpRequest, HttpTransport, type Transport, type TransportOptions } from './transport.js';

const PAGE_SIZE = 500;

/** What one request can select. */
export interface Selection extends Omit<AnySelection, 'anyOf'> {
  expressions?: LabelSelector['matchExpressions'];
  /** For a list of what there was at this version. It fails once that is compacted, after some minutes. */
  asOf?: string;
}

/** An object that is not stored yet. */
export type Manifest<T extends KubeObject> = Omit<T, 'metadata'> & { metadata: Partial<ObjectMeta> };

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

interface WatchOptions<T> {
  resourceVersion: string;
  timeoutSeconds: number;
  onOpen: () => void;
  onEvent: (event: WatchEvent<T>) => void;
}

interface DeleteOptions {
  graceSeconds?: number;
  /** A `resourceVersion`. An object that has changed since is left alone. */
  ifUnchanged?: string;
  /** For a caller that reads again after a conflict, since the object may still be there. */
  failsOnConflict?: boolean;
}

interface Page<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[];
}

/** Reads and writes objects as plain JSON, so fields that we do not know survive every write. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #signal?: AbortSignal;

  constructor(transport: Transport, signal?: AbortSignal) {
    this.#transport = transport;
    this.#signal = signal;
  }

  static async connect(
    options: ClusterOptions,
    userAgent = 'sandglass',
    transport?: TransportOptions,
  ): Promise<KubeClient> {
    return new KubeClient(new HttpTransport(await findCluster(options), userAgent, transport));
  }

  /** The same connections, for requests that end when `signal` aborts. */
  withSignal(signal: AbortSignal): KubeClient {
    // Each request in flight listens to it, which Node would take for a leak.
    setMaxListeners(0, signal);
    return new KubeClient(this.#transport, signal);
  }

  /** The time by the API server's clock, in milliseconds. */
  now(): number {
    return this.#transport.now();
  }

  /** For the few calls that are not about one resource. */
  request<T>(request: HttpRequest): Promise<T> {
    return this.#transport.json({ signal: this.#signal, ...request });
  }

  async get<T extends KubeObject>(resource: ApiResource<T>, name: ObjectName): Promise<T> {
    return this.request({ method: 'GET', path: objectPath(resource, name) });
  }

  /** `undefined` if there is no such object, or if `uid` is given and the name now belongs to another. */
  async find<T extends KubeObject>(
    resource: ApiResource<T>,
    ref: ObjectName & { uid?: string },
  ): Promise<T | undefined> {
    const object = await ignoring(this.get(resource, ref), 'NotFound');
    return ref.uid === undefined || object?.metadata.uid === ref.uid ? object : undefined;
  }

  async list<T extends KubeObject>(
    resource: ApiResource<T>,
    { anyOf = [{}], ...common }: AnySelection = {},
  ): Promise<T[]> {
    const objects = new Map<string, T>();
    for (const { matchLabels, matchExpressions: expressions } of anyOf) {
      const selection = { ...common, labels: { ...common.labels, ...matchLabels }, expressions };
      const version = await this.#listLeniently(resource, selection, (object) =>
        objects.set(keyOf(object.metadata), object),
      );
      // The next request may reach another API server, whose cache is further behind.
      if (common.mayBeStale || common.notOlderThan) common.notOlderThan = version;
    }
    return [...objects.values()];
  }

  async #listLeniently<T extends KubeObject>(
    resource: ApiResource<T>,
    selection: Selection,
    onObject: (object: T) => void,
  ): Promise<string> {
    try {
      return await this.listEach(resource, selection, onObject);
    } catch (error) {
      if (selection.preferably && hasReason(error, 'BadRequest'))
        return this.#listLeniently(resource, { ...selection, preferably: undefined }, onObject);
      // The cache has not caught up in time.
      if (!selection.notOlderThan || !hasReason(error, 'Timeout')) throw error;
      return this.listEach(resource, { ...selection, mayBeStale: false, notOlderThan: undefined }, onObject);
    }
  }

  /** Lists page by page, and returns the version to watch from. */
  async listEach<T extends KubeObject>(
    resource: ApiResource<T>,
    selection: Selection,
    onObject: (object: T) => void,
  ): Promise<string> {
    const path = collectionPath(resource, selection.namespace);
    for (let token: string | undefined; ;) {
      const paging = token ? { limit: PAGE_SIZE, continue: token } : firstPage(selection);
      const query = { ...selectors(selection), ...paging };
      const page: Page<T> = await this.request({ method: 'GET', path, query });
      for (const object of page.items) onObject(object);
      token = page.metadata.continue;
      if (!token) return page.metadata.resourceVersion;
    }
  }

  /** One watch request. It resolves when the server ends it; `Reflector` keeps one going. */
  async watch<T extends KubeObject>(
    resource: ApiResource<T>,
    selection: Selection,
    { resourceVersion, timeoutSeconds, onOpen, onEvent }: WatchOptions<T>,
  ): Promise<void> {
    const path = collectionPath(resource, selection.namespace);
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds };
    const request: HttpRequest = {
      method: 'GET',
      path,
      query: { ...selectors(selection), ...query },
      // If the server has not ended the watch by then, the connection has died without a word.
      timeoutMs: (timeoutSeconds + 3) * 1000,
      signal: this.#signal,
    };
    await this.#transport.lines(request, onOpen, (line) => {
      const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw KubeError.fromStatus(event.object.code ?? 500, event.object, path);
      onEvent(event);
    });
  }

  async create<T extends KubeObject>(
    resource: ApiResource<T>,
    manifest: Manifest<T>,
    query?: { dryRun: 'All'; fieldValidation?: 'Strict' },
  ): Promise<T> {
    const path = collectionPath(resource, manifest.metadata.namespace);
    const body = { apiVersion: resource.apiVersion, kind: resource.kind, ...manifest };
    return this.request({ method: 'POST', path, query, body });
  }

  /** Merge-patches the object as it was read: if anyone has written it since, this is a conflict. */
  async patch<T extends KubeObject>(
    resource: ApiResource<T>,
    { metadata }: KubeObject,
    patch: NoInfer<MergePatch<T>>,
    subresource?: 'status',
    query?: { fieldManager?: string; dryRun?: 'All' },
  ): Promise<T> {
    const { metadata: changes, ...rest } = patch as { metadata?: object };
    return this.request({
      method: 'PATCH',
      path: objectPath(resource, metadata, subresource),
      query,
      contentType: 'application/merge-patch+json',
      body: { ...rest, metadata: { ...changes, resourceVersion: metadata.resourceVersion } },
    });
  }

  /** Makes the status equal to `status`, guarded as `patch` is. Nothing is written if it already is. */
  async setStatus<T extends KubeObject & { status?: object }>(
    resource: ApiResource<T>,
    object: T,
    status: NoInfer<NonNullable<T['status']>>,
  ): Promise<T> {
    const changes = diff<object>(object.status, status);
    return changes ? this.patch(resource, object, { status: changes } as MergePatch<T>, 'status') : object;
  }

  /** Server-side apply, taking over any field that another manager owns. */
  async apply<T extends KubeObject>(
    resource: ApiResource<T>,
    manifest: Manifest<T> & { metadata: ObjectName },
    fieldManager = 'sandglass',
    subresource?: 'status',
  ): Promise<T> {
    return this.request({
      method: 'PATCH',
      path: objectPath(resource, manifest.metadata, subresource),
      query: { fieldManager, force: true },
      contentType: 'application/apply-patch+yaml',
      body: { apiVersion: resource.apiVersion, kind: resource.kind, ...manifest },
    });
  }

  /** For subresources that take only whole objects. Its `resourceVersion` guards the write. */
  async replace<T extends KubeObject>(resource: ApiResource<T>, object: T, subresource?: string): Promise<T> {
    return this.request({
      method: 'PUT',
      path: objectPath(resource, object.metadata, subresource),
      body: object,
    });
  }

  /** Deletes this very object. It is done if the object is gone, or its name now belongs to another. */
  async delete(
    resource: ApiResource,
    ref: ObjectRef,
    { graceSeconds, ifUnchanged, failsOnConflict }: DeleteOptions = {},
  ): Promise<void> {
    const preconditions = { uid: ref.uid, resourceVersion: ifUnchanged };
    const body = { preconditions, propagationPolicy: 'Background', gracePeriodSeconds: graceSeconds };
    const request = this.request({ method: 'DELETE', path: objectPath(resource, ref), body });
    await ignoring(request, 'NotFound', ...(failsOnConflict ? [] : ['Conflict']));
  }

  close(): void {
    this.#transport.close();
  }
}

export function groupPath(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

function collectionPath({ apiVersion, plural, namespaced }: ApiResource, namespace?: string): string {
  const root = groupPath(apiVersion);
  if (!namespaced || namespace === undefined) return `${root}/${plural}`;
  return `${root}/namespaces/${segment('Namespace', namespace)}/${plural}`;
}

function objectPath(resource: ApiResource, { namespace, name }: ObjectName, subresource?: string): string {
  return [collectionPath(resource, namespace), segment(resource.kind, name), subresource]
    .filter(Boolean)
    .join('/');
}

/** Names come from users' specs, and must never lead to another path. */
function segment(kind: string, name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name) || name.length > 253) throw KubeError.impossibleName(kind, name);
  return encodeURIComponent(name);
}

function firstPage({ asOf, notOlderThan, mayBeStale }: Selection): HttpRequest['query'] {
  // With a limit, older servers would go to etcd.
  if (notOlderThan) return { resourceVersion: notOlderThan, resourceVersionMatch: 'NotOlderThan' };
  if (asOf) return { limit: PAGE_SIZE, resourceVersion: asOf, resourceVersionMatch: 'Exact' };
  return { limit: PAGE_SIZE, resourceVersion: mayBeStale ? '0' : undefined };
}

function selectors({
  labels = {},
  expressions = [],
  fields = {},
  preferably,
}: Selection): Record<string, string> {
  // Escaping keeps a field's value whole. Anywhere else it is refused, as no label has such a key or value.
  const term = (key: string, value: string, operator = '='): string =>
    key.replace(/[\\,=!]/g, '\\$&') + operator + value.replace(/[\\,=]/g, '\\$&');
  const terms = (values: Record<string, string>): string[] =>
    Object.entries(values).map(([key, value]) => term(key, value));
  const { field = '', is, isNot = [] } = preferably ?? {};
  return {
    labelSelector: [...terms(labels), ...expressions.flatMap(requirement)].join(','),
    fieldSelector: [
      ...terms(is === undefined ? fields : { ...fields, [field]: is }),
      ...isNot.map((value) => term(field, value, '!=')),
    ].join(','),
  };
}

/** None for one that cannot be written, as a custom resource may hold. The list is then only wider. */
function requirement({
  key,
  operator,
  values = [],
}: NonNullable<Selection['expressions']>[number]): string[] {
  if (!isLabelKey(key) || !values.every(isLabelValue)) return [];
  if (operator === 'Exists') return [key];
  if (operator === 'DoesNotExist') return [`!${key}`];
  const isSet = (operator === 'In' || operator === 'NotIn') && values.length > 0;
  return isSet ? [`${key} ${operator.toLowerCase()} (${values.join(',')})`] : [];
}
