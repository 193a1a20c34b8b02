import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { isRecord } from '../../src/api/core/annotations.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { timestamp } from '../../src/api/core/time.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

// A stand-in for TKEStack's business and registry API servers, written from their source. It leaves out
// tenants' identities, label selectors and paging.

interface Stored extends KubeObject {
  spec: { name?: string; tenantID?: string; finalizers?: string[]; visibility?: string };
  status?: { phase?: string; repoCount?: number };
}
interface Preconditions {
  uid?: string;
  resourceVersion?: string;
}

const imageNamespaces: ApiResource = {
  apiVersion: 'business.tkestack.io/v1',
  kind: 'ImageNamespace',
  plural: 'imagenamespaces',
  namespaced: true,
};

const registryNamespaces: ApiResource = {
  apiVersion: 'registry.tkestack.io/v1',
  kind: 'Namespace',
  plural: 'namespaces',
  namespaced: false,
};

const PATH = /^\/apis\/([^/]+\/v1)(?:\/namespaces\/([^/]+)(?=\/imagenamespaces))?(?:\/(.+))?$/;

class Refusal extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    readonly objectName?: string,
  ) {
    super(message);
  }
}

abstract class Store {
  abstract readonly resource: ApiResource;
  abstract readonly subresources: string[];
  protected abstract readonly immutable: ('name' | 'tenantID')[];
  readonly objects = new Map<string, Stored>();
  /** An event's version is its place here, counted from 1. */
  readonly events: { type: string; object: Stored }[] = [];
  readonly watchers = new Set<() => void>();

  protected abstract admit(object: Stored): void;
  protected abstract remove(object: Stored): Stored;

  get(namespace: string | undefined, name: string): Stored {
    const object = this.objects.get(`${namespace}/${name}`);
    if (!object) throw new Refusal(404, 'NotFound', `${this.resource.plural} "${name}" not found`, name);
    return object;
  }

  create(namespace: string | undefined, given: Stored): Stored {
    const creationTimestamp = timestamp(Date.now());
    const metadata = { ...given.metadata, namespace, uid: randomUUID(), creationTimestamp };
    const object = { ...given, metadata, spec: { ...given.spec } };
    this.admit(object);
    if (this.objects.has(`${namespace}/${metadata.name}`))
      throw new Refusal(409, 'AlreadyExists', `"${metadata.name}" already exists`);
    return this.save('ADDED', object);
  }

  update(old: Stored, given: Stored, subresource?: string): Stored {
    if (!given.metadata.resourceVersion)
      throw new Refusal(422, 'Invalid', 'resourceVersion must be specified');
    this.#require(old, given.metadata);
    for (const field of this.immutable)
      if (given.spec[field] !== old.spec[field])
        throw new Refusal(422, 'Invalid', `spec.${field} is immutable`);

    let next = { ...given, spec: { ...given.spec, finalizers: old.spec.finalizers }, status: old.status };
    if (subresource === 'status')
      next = { ...old, spec: { finalizers: undefined, ...old.spec }, status: given.status };
    if (subresource === 'finalize')
      next = { ...old, spec: { ...old.spec, finalizers: given.spec.finalizers }, status: old.status };
    return this.save(next.metadata.deletionTimestamp && !isHeld(next) ? 'DELETED' : 'MODIFIED', next);
  }

  delete(object: Stored, preconditions: Preconditions = {}): Stored {
    this.#require(object, preconditions);
    return this.remove(object);
  }

  protected save(type: string, given: Stored): Stored {
    const object = {
      ...given,
      metadata: { ...given.metadata, resourceVersion: `${this.events.length + 1}` },
    };
    const key = `${object.metadata.namespace}/${object.metadata.name}`;
    if (type === 'DELETED') this.objects.delete(key);
    else this.objects.set(key, object);
    this.events.push({ type, object });
    for (const tell of this.watchers) tell();
    return object;
  }

  #require({ metadata }: Stored, wanted: Preconditions) {
    for (const field of ['uid', 'resourceVersion'] as const)
      if (wanted[field] && wanted[field] !== metadata[field])
        throw new Refusal(409, 'Conflict', `the ${field} of "${metadata.name}" has changed`);
  }
}

class RegistryStore extends Store {
  readonly resource = registryNamespaces;
  readonly subresources = ['status'];
  protected readonly immutable: Store['immutable'] = ['name', 'tenantID'];

  refuseDuplicate({ spec: { name, tenantID } }: Stored) {
    if ([...this.objects.values()].some(({ spec }) => spec.name === name && spec.tenantID === tenantID))
      throw new Refusal(422, 'Invalid', `spec.name: Duplicate value: "${name}"`);
  }

  protected admit(object: Stored) {
    this.refuseDuplicate(object);
    object.metadata.name = generated('rns-');
    object.spec.visibility ??= 'Public';
    object.status = { repoCount: 0 };
  }

  protected remove(object: Stored) {
    if (!object.status?.repoCount) return this.save('DELETED', object);
    const why = 'cannot be delete, since repositories under this namespace is not empty';
    throw new Refusal(403, 'Forbidden', `${object.spec.name}(${object.metadata.name}) ${why}`);
  }
}

class BusinessStore extends Store {
  readonly resource = imageNamespaces;
  readonly subresources = ['status', 'finalize'];
  protected readonly immutable: Store['immutable'] = ['tenantID'];

  constructor(private readonly registry: RegistryStore) {
    super();
  }

  protected admit(object: Stored) {
    const { metadata, spec } = object;
    metadata.name = spec.name ? spec.name : generated('imn-');
    if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(metadata.name))
      throw new Refusal(422, 'Invalid', 'metadata.name must be a DNS label');
    this.registry.refuseDuplicate(object);
    spec.finalizers = ['imagenamespace'];
    object.status = { phase: 'Pending' };
  }

  protected remove(object: Stored) {
    if (!object.metadata.deletionTimestamp) {
      const metadata = { ...object.metadata, deletionTimestamp: timestamp(Date.now()) };
      return this.save('MODIFIED', {
        ...object,
        metadata,
        status: { ...object.status, phase: 'Terminating' },
      });
    }
    if (object.spec.finalizers?.length) throw new Refusal(409, 'Conflict', 'its content is being removed');
    return isHeld(object) ? object : this.save('DELETED', object);
  }
}

/** Resolves, to the function that stops it, when the sandbox's API server passes both groups on to it. */
export async function startTkeStandIn(sandbox: Sandbox): Promise<() => void> {
  const registry = new RegistryStore();
  const stores: Store[] = [registry, new BusinessStore(registry)];
  // Nothing verifies the certificate, so the API server's own will do.
  const { caFile } = sandbox.apiServer;
  const tls = { cert: await readFile(caFile), key: await readFile(caFile.replace(/crt$/, 'key')) };
  const server = createServer(tls, (request, response) => {
    response.setHeader('content-type', 'application/json');
    answer(stores, request, response).then(
      (body) => body && response.end(JSON.stringify(body)),
      (error: unknown) => {
        const refusal = error instanceof Refusal ? error : new Refusal(500, 'InternalError', String(error));
        const { code, reason, message, objectName: name } = refusal;
        response
          .writeHead(code)
          .end(JSON.stringify({ kind: 'Status', code, reason, message, details: { name } }));
      },
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  const service = { namespace: 'default', name: 'tke' };
  const { port } = server.address() as AddressInfo;
  await sandbox.apply([
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: service,
      spec: { type: 'ExternalName', externalName: 'localhost' },
    },
    ...stores.map(({ resource }) => {
      const [group, version] = resource.apiVersion.split('/');
      const priorities = { groupPriorityMinimum: 1000, versionPriority: 5 };
      return {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name: `${version}.${group}` },
        spec: { group, version, ...priorities, insecureSkipTLSVerify: true, service: { ...service, port } },
      };
    }),
  ]);
  for (const { resource } of stores) await waitFor(resource.apiVersion, () => sandbox.kube.list(resource));
  return () => {
    server.close().closeAllConnections();
  };
}

async function answer(stores: Store[], request: IncomingMessage, response: ServerResponse) {
  const { pathname, searchParams: query } = new URL(request.url ?? '', 'https://localhost');
  const [, groupVersion, namespace, rest] = PATH.exec(pathname) ?? [];
  const [plural, name, subresource] = rest?.split('/') ?? [];
  const store = stores.find(({ resource }) => resource.apiVersion === groupVersion);
  if (!store || (plural && plural !== store.resource.plural))
    throw new Refusal(404, 'NotFound', 'no such path');
  if (!plural) return discovery(store);

  const body = JSON.parse((await text(request)) || '{}') as Stored & { preconditions?: Preconditions };
  if (request.method === 'POST') return store.create(namespace, body);
  if (name) {
    const old = store.get(namespace, name);
    if (request.method === 'DELETE') return store.delete(old, body.preconditions);
    if (request.method === 'GET') return old;
    return store.update(old, request.method === 'PUT' ? body : (merged(old, body) as Stored), subresource);
  }

  const isSelected = selector(namespace, query.get('fieldSelector') ?? '');
  if (!query.get('watch')) {
    const items = [...store.objects.values()].filter(isSelected);
    return { metadata: { resourceVersion: `${store.events.length}` }, items };
  }
  let sent = Number(query.get('resourceVersion'));
  const tell = () => {
    for (const event of store.events.slice(sent))
      if (isSelected(event.object)) response.write(`${JSON.stringify(event)}\n`);
    sent = store.events.length;
  };
  const end = () => {
    store.watchers.delete(tell);
    clearTimeout(timer);
    response.end();
  };
  const timer = setTimeout(end, Number(query.get('timeoutSeconds') ?? 600) * 1000);
  response.on('close', end).flushHeaders();
  store.watchers.add(tell);
  tell();
  return undefined;
}

function discovery({ resource: { apiVersion, kind, plural, namespaced }, subresources }: Store) {
  const names = [plural, ...subresources.map((each) => `${plural}/${each}`)];
  const resources = names.map((name) => ({ name, singularName: '', kind, namespaced, verbs: ['get'] }));
  return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: apiVersion, resources };
}

function selector(namespace: string | undefined, fields: string) {
  const terms = [...fields.matchAll(/([\w.]+)=((?:\\.|[^,])*)/g)];
  return ({ metadata, spec }: Stored) => {
    const values = new Map([
      ['metadata.name', metadata.name],
      ['spec.name', spec.name],
      ['spec.tenantID', spec.tenantID],
    ]);
    const matches = terms.every(
      ([, key, value]) => (values.get(key!) ?? '') === value!.replace(/\\(.)/g, '$1'),
    );
    return matches && (!namespace || metadata.namespace === namespace);
  };
}

function merged(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const base = isRecord(target) ? target : {};
  const changes = Object.entries(patch).map(([key, value]) => [key, merged(base[key], value)] as const);
  return { ...base, ...Object.fromEntries(changes) };
}

function isHeld({ metadata, spec }: Stored) {
  return [...(metadata.finalizers ?? []), ...(spec.finalizers ?? [])].length > 0;
}

function generated(prefix: string) {
  return prefix + randomUUID().slice(0, 8);
}
