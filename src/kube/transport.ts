import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster, Credentials } from './credentials.js';
import { KubeError, type Status } from './errors.js';

const REQUEST_TIMEOUT_MS = 15_000;
const CREDENTIALS_MAX_AGE_MS = 30_000;
const MAX_CONCURRENT_REQUESTS = 32;
/** The `Date` header counts whole seconds, so a smaller difference from it means nothing. */
const CLOCK_TOLERANCE_MS = 2000;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** Default: `application/json`. */
  contentType?: string;
  /** Covers the whole exchange, credentials and body included. Default: `requestTimeoutMs`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export type Carrier = Pick<Transport, 'json' | 'lines' | 'now' | 'close'>;

/** JSON over HTTP to one API server, with kept-alive connections and a deadline on every request. */
export class Transport {
  requestTimeoutMs = REQUEST_TIMEOUT_MS;
  readonly #cluster: Cluster;
  readonly #url: URL;
  readonly #protocol: typeof http | typeof https;
  readonly #userAgent: string;
  readonly #onError?: (error: KubeError) => void;
  #credentials?: { value: Promise<Credentials>; expiresAt: number };
  #refused = false;
  #pool?: { tls: Credentials['tls']; agent: http.Agent };
  #clockOffsetMs = 0;

  /** The API server takes `userAgent` as the name of the field manager. */
  constructor(cluster: Cluster, userAgent: string, onError?: (error: KubeError) => void) {
    this.#cluster = cluster;
    this.#url = new URL(cluster.server);
    this.#protocol = this.#url.protocol === 'http:' ? http : https;
    this.#userAgent = userAgent;
    this.#onError = onError;
  }

  /** The time by the API server's clock, which stamps objects: our own unless that is clearly off. */
  now(): number {
    return Date.now() + this.#clockOffsetMs;
  }

  json<T>(request: HttpRequest): Promise<T> {
    return this.#exchange(request, true, async (response) => JSON.parse(await text(response)) as T);
  }

  /** Passes on each line of a streamed answer, until it ends. What `onLine` throws ends it too. */
  lines(request: HttpRequest, onOpen: () => void, onLine: (line: string) => void): Promise<void> {
    // A stream holds its connection for minutes, so it must not take one from the pool.
    return this.#exchange(request, false, async (response) => {
      onOpen();
      let rest = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        lines.filter(Boolean).forEach(onLine);
      }
    });
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #exchange<T>(
    request: HttpRequest,
    pooled: boolean,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    // Not AbortSignal.any: on Node 20 it leaks on long-lived signals, and can lose a timeout to the GC.
    const abort = new AbortController();
    const timeoutMs = request.timeoutMs ?? this.requestTimeoutMs;
    const timer = setTimeout(() => abort.abort(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    const cancel = (): void => abort.abort(request.signal?.reason);
    if (request.signal?.aborted) cancel();
    request.signal?.addEventListener('abort', cancel);
    try {
      const credentials = this.#currentCredentials();
      const response = await this.#send(
        request,
        await unlessAborted(credentials, abort.signal),
        pooled,
        abort.signal,
      );
      if (response.statusCode === 401) this.#discard(credentials);
      if ((response.statusCode ?? 0) >= 300) throw await this.#refusal(request, response);
      return await read(response);
    } catch (cause) {
      const error =
        cause instanceof KubeError
          ? cause
          : KubeError.unreachable(this.#cluster.server, abort.signal.aborted ? abort.signal.reason : cause);
      if (!request.signal?.aborted) this.#onError?.(error);
      throw error;
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    }
  }

  async #send(
    request: HttpRequest,
    { authorization, tls, agent }: Credentials,
    pooled: boolean,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const options: https.RequestOptions = {
      ...tls,
      method: request.method,
      path: this.#url.pathname.replace(/\/$/, '') + request.path + queryString(request.query),
      agent: agent ?? (pooled ? this.#pooledAgent(tls) : false),
      signal,
      headers: {
        accept: 'application/json',
        'user-agent': this.#userAgent,
        ...(authorization && { authorization }),
        ...(body && {
          'content-type': request.contentType ?? 'application/json',
          'content-length': body.length,
        }),
      },
    };
    const sentAt = Date.now();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      this.#protocol.request(this.#url, options, resolve).on('error', reject).end(body);
    });
    this.#compareClocks(sentAt, Date.parse(response.headers.date ?? ''));
    return response;
  }

  /** Concurrent requests share one refresh, so an exec plugin runs once. */
  #currentCredentials(): Promise<Credentials> {
    if (!this.#credentials || this.#credentials.expiresAt < performance.now()) {
      const value = this.#cluster.credentials(this.#refused);
      this.#credentials = { value, expiresAt: performance.now() + CREDENTIALS_MAX_AGE_MS };
      this.#refused = false;
      value.catch(() => this.#discard(value));
    }
    return this.#credentials.value;
  }

  /** A late refusal of old credentials says nothing about the ones that have replaced them. */
  #discard(credentials: Promise<Credentials>): void {
    if (this.#credentials?.value !== credentials) return;
    this.#credentials = undefined;
    this.#refused = true;
  }

  #pooledAgent(tls: Credentials['tls']): http.Agent {
    if (!this.#pool || !isDeepStrictEqual(this.#pool.tls, tls)) {
      const options = { keepAlive: true, maxSockets: MAX_CONCURRENT_REQUESTS, timeout: 60_000 };
      this.#pool = { tls, agent: new this.#protocol.Agent(options) };
    }
    return this.#pool.agent;
  }

  #compareClocks(sentAt: number, serverTime: number): void {
    const receivedAt = Date.now();
    if (Number.isNaN(serverTime) || receivedAt - sentAt > CLOCK_TOLERANCE_MS / 2) return;
    // The header is rounded down, so a corrected clock errs on the side of waiting longer.
    const offset = serverTime - receivedAt;
    this.#clockOffsetMs = Math.abs(offset) > CLOCK_TOLERANCE_MS ? offset : 0;
  }

  async #refusal({ method, path }: HttpRequest, response: IncomingMessage): Promise<KubeError> {
    const code = response.statusCode ?? 0;
    const status = await text(response)
      .then((body) => JSON.parse(body) as Status | null)
      .catch(() => null);
    const retryAfterMs = Number(response.headers['retry-after']) * 1000 || undefined;
    return KubeError.fromStatus(code, status ?? {}, `${method} ${path}`, retryAfterMs);
  }
}

function unlessAborted<T>(value: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(new Error('aborted')));
    value.then(resolve, reject);
  });
}

function queryString(query: HttpRequest['query'] = {}): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') params.set(name, String(value));
  }
  return params.size > 0 ? `?${params.toString()}` : '';
}
