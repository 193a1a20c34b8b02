import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pods } from '../../src/api/core/objects.js';
import { isPodLive } from '../../src/domain/core/pod.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { eventually } from '../support/eventually.js';

const GROUP = 'metrics.k8s.io';
const API = `${GROUP}/v1beta1`;
/** What a pod must request, for its use in MiB to be a percentage. */
export const REQUESTS = { memory: '100Mi' };

/** A stand-in for metrics-server, so that the real autoscaler runs. All pods of a namespace use the same memory. */
export class MetricsApi {
  readonly #percent = new Map<string, number>();
  readonly #reads = new Map<string, number>();

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly server: Server,
  ) {
    server.on('request', (request, response) => {
      void this.#answer(new URL(request.url ?? '', 'https://localhost')).then(
        (body) =>
          response
            .writeHead(body ? 200 : 404, { 'content-type': 'application/json' })
            .end(JSON.stringify(body)),
        () => response.writeHead(500).end(),
      );
    });
  }

  static async start(sandbox: Sandbox): Promise<MetricsApi> {
    const [keyFile, certFile] = [
      join(sandbox.directory, 'metrics.key'),
      join(sandbox.directory, 'metrics.crt'),
    ];
    await promisify(execFile)('openssl', [
      ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'],
      ...['-subj', '/CN=metrics', '-addext', 'subjectAltName=DNS:metrics.default.svc'],
      ...['-keyout', keyFile, '-out', certFile],
    ]);
    const [key, cert] = await Promise.all([readFile(keyFile), readFile(certFile)]);
    const server = createServer({ key, cert }).listen(0, '127.0.0.1').unref();
    await once(server, 'listening');
    const api = new MetricsApi(sandbox, server);
    const { port } = server.address() as AddressInfo;
    const metadata = { namespace: 'default', name: 'metrics' };
    await sandbox.apply([
      // An endpoint may not be a loopback address, but an external name may.
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata,
        spec: { type: 'ExternalName', externalName: '127.0.0.1' },
      },
      {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name: `v1beta1.${GROUP}` },
        spec: {
          group: GROUP,
          version: 'v1beta1',
          service: { ...metadata, port },
          caBundle: cert.toString('base64'),
          groupPriorityMinimum: 100,
          versionPriority: 100,
        },
      },
    ]);
    await eventually('the metrics API', () =>
      sandbox.kube.request<object>({ method: 'GET', path: `/apis/${API}` }),
    );
    return api;
  }

  setUse(namespace: string, percent: number): void {
    this.#percent.set(namespace, percent);
  }

  /** Resolves when the autoscaler has acted on the pods as they are now. It reads again only after it has. */
  async judged(namespace: string): Promise<void> {
    const reads = () => this.#reads.get(namespace) ?? 0;
    const before = reads();
    await eventually('the autoscaler to read its metrics', () => reads() >= before + 3);
  }

  stop(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  async #answer({ pathname, searchParams }: URL): Promise<object | undefined> {
    if (pathname === `/apis/${API}`) {
      const resources = [{ name: 'pods', kind: 'PodMetrics', namespaced: true, verbs: ['list'] }];
      return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: API, resources };
    }
    const namespace = /\/namespaces\/([^/]+)\/pods$/.exec(pathname)?.[1];
    if (!namespace) return undefined;
    this.#reads.set(namespace, (this.#reads.get(namespace) ?? 0) + 1);
    const terms = searchParams.get('labelSelector')?.split(',') ?? [];
    const labels = Object.fromEntries(terms.map((term) => term.split('=') as [string, string]));
    const selected = await this.sandbox.kube.list(pods, { namespace, labels });
    const items = selected.filter(isPodLive).map(({ metadata: { name } }) => ({
      metadata: { namespace, name },
      timestamp: new Date().toISOString(),
      window: '1s',
      containers: [{ name: 'app', usage: { memory: `${this.#percent.get(namespace) ?? 0}Mi` } }],
    }));
    return { kind: 'PodMetricsList', apiVersion: API, metadata: {}, items };
  }
}
