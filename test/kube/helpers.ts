import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pino } from 'pino';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { KubeClient } from '../../src/kube/client.js';
import type { Cluster } from '../../src/kube/cluster.js';
import { HttpTransport } from '../../src/kube/transport.js';

export const log = pino({ level: 'silent' });

export const configMaps: ApiResource<KubeObject & { data?: Record<string, string> }> = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
};

export function object(name: string, uid = name, resourceVersion = '1'): KubeObject {
  return {
    metadata: { namespace: 'ns', name, uid, resourceVersion, creationTimestamp: '2020-01-01T00:00:00Z' },
  };
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
  at: number;
  reply: (code: number, body: object, headers?: Record<string, string>) => void;
}

export interface Mock {
  url: string;
  kube: KubeClient;
  seen: Exchange[];
  signal: AbortSignal;
}

/** A loopback server for faults that a real API server cannot be made to show. */
export async function withMock(
  handle: (exchange: Exchange, index: number) => void,
  body: (mock: Mock) => Promise<void>,
  credentials: Cluster['credentials'] = () => Promise.resolve({ tls: {} }),
): Promise<void> {
  const seen: Exchange[] = [];
  const server = createServer((request, response) => {
    const exchange: Exchange = {
      request,
      response,
      query: new URLSearchParams(request.url?.split('?')[1]),
      at: performance.now(),
      reply: (code, answer, headers) => response.writeHead(code, headers).end(JSON.stringify(answer)),
    };
    handle(exchange, seen.push(exchange) - 1);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const kube = new KubeClient(new HttpTransport({ server: url, credentials }, 'test'));
  const end = new AbortController();
  try {
    await body({ url, kube, seen, signal: end.signal });
  } finally {
    end.abort();
    kube.close();
    server.close().closeAllConnections();
  }
}
