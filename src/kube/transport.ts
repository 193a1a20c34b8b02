import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { pause } from './backoff.js';
import type { Cluster, Credentials } from './cluster.js';
import { KubeError, type Status } from './errors.js';

const REQUEST_TIMEOUT_MS = 15_000;
const CREDENTIALS_MAX_AGE_MS = 30_000;
const MAX_CONCURRENT_REQUESTS = 32;
const IDLE_TIMEOUT_MS = 60_000;
/** As many as kubectl makes. */
const MAX_RETRIES = 10;
/** With less time left, a retry would only turn a clear refusal into a timeout. */
const MIN_RETRY_TIME_MS = 1000;
/** How long a patient request goes on obeying `Retry-After`. */
const PATIENCE_MS = 300_000;
/** The `Date` header counts whole seconds, so a smaller difference from it means nothing. */
const CLOCK_TOLERANCE_MS = 2000;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** Default: `application/json`. */
  contentType?: string;
  /** Covers the whole exchange, credentials, retries and body included. Default: `requestTimeoutMs`. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface TransportOptions {
  onError?: (error: KubeError) => void;
  /** For a command, which nothing will retry: a login and a wait for `Retry-After` count against no deadline. */
  isPatient?: boolean;
}

interface Pool {
  tls: Credentials['tls'];
  /** With the certificates parsed once, and not for each connection. */
  options: Pick<ConnectionOptions, 'secureContext' | 'rejectUnauthorized' | 'servername'>;
  agent: http.Agent;
}

export type Transport = Pick<HttpTransport, 'json' | 'lines' | 'now' | 'close'>;

/** JSON over HTTP to one API server, with kept-alive connections and a deadline on every request. */
export class HttpTransport {
  requestTimeoutMs = REQUEST_TIMEOUT_MS;
  readonly #cluster: Cluster;
  readonly #url: URL;
  readonly #protocol: typeof http | typeof https;
  readonly #userAgent: string;
  readonly #options: TransportOptions;
  #credentials?: { value: Promise<Credentials>; expiresAt: number };
  #refused = false;
  #pool?: Pool;
  #clockOffsetMs = 0;

  /** The API server takes `userAgent` as the name of the field manager. */
  constructor(cluster: Cluster, userAgent: string, options: TransportOptions = {}) {
    this.#cluster = cluster;
    this.#url = new URL(cluster.server);
    this.#protocol = this.#url.protocol === 'http:' ? http : https;
    this.#userAgent = userAgent;
    this.#options = options;
  }

  /** The time by the API server's clock, which stamps objects: our own unless that is clearly off. */
  now(): number {
    return Date.now() + this.#clockOffsetMs;
  }

  /** Tries again for as long as the server says `Retry-After`, and there is time. */
  async json<T>(request: HttpRequest): Promise<T> {
    const read = async (response: IncomingMessage): Promise<T> => JSON.parse(await text(response)) as T;
    const { isPatient } = this.#options;
    let timeoutMs = request.timeoutMs ?? this.requestTimeoutMs;
    const giveUpAt = performance.now() + (isPatient ? PATIENCE_MS : timeoutMs);
    for (let retries = 0; ; retries++) {
      try {
        return await this.#exchange({ ...request, timeoutMs }, true, read);
      } catch (error) {
        const waitMs = waitBeforeRetry(request, error);
        const leftMs = Math.floor(giveUpAt - performance.now() - waitMs);
        if (retries === MAX_RETRIES || leftMs < MIN_RETRY_TIME_MS) throw error;
        if (!isPatient) timeoutMs = leftMs;
        await pause(waitMs, request.signal);
      }
    }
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
    const startTimer = (): NodeJS.Timeout =>
      setTimeout(() => abort.abort(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    let timer = this.#options.isPatient ? undefined : startTimer();
    const cancel = (): void => abort.abort(request.signal?.reason);
    if (request.signal?.aborted) cancel();
    request.signal?.addEventListener('abort', cancel);
    try {
      const credentials = this.#currentCredentials();
      const proof = await unlessAborted(credentials, abort.signal);
      timer ??= startTimer();
      // Node does not end a request that still waits for its connection, as from a proxy.
      const response = await unlessAborted(this.#send(request, proof, pooled, abort.signal), abort.signal);
      if (response.statusCode === 401) this.#discard(credentials);
      if ((response.statusCode ?? 0) >= 300) throw await this.#refusal(request, response);
      return await read(response);
    } catch (cause) {
      const { server, proxy } = this.#cluster;
      const where = proxy ? `${server} through the proxy ${proxy.host}` : server;
      const error =
        cause instanceof KubeError
          ? cause
          : KubeError.unreachable(where, abort.signal.aborted ? abort.signal.reason : cause);
      if (!request.signal?.aborted) this.#options.onError?.(error);
      throw error;
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    }
  }

  async #send(
    request: HttpRequest,
    { authorization, headers, tls }: Credentials,
    pooled: boolean,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const options: https.RequestOptions = {
      ...this.#poolFor(tls).options,
      method: request.method,
      path: this.#url.pathname.replace(/\/$/, '') + request.path + queryString(request.query),
      agent: pooled
        ? this.#poolFor(tls).agent
        : (this.#cluster.proxy?.createAgent({ timeout: IDLE_TIMEOUT_MS }) ?? false),
      signal,
      headers: {
        ...headers,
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
      const value = this.#cluster.credentials(this.#refused).catch((cause: unknown) => {
        throw KubeError.noCredentials(this.#cluster.server, cause);
      });
      const held = { value, expiresAt: Infinity };
      this.#credentials = held;
      this.#refused = false;
      value.then(
        ({ expiresAt = Infinity }) => {
          held.expiresAt = performance.now() + Math.min(CREDENTIALS_MAX_AGE_MS, expiresAt - Date.now());
        },
        () => this.#discard(value),
      );
    }
    return this.#credentials.value;
  }

  /** A late refusal of old credentials says nothing about the ones that have replaced them. */
  #discard(credentials: Promise<Credentials>): void {
    if (this.#credentials?.value !== credentials) return;
    this.#credentials = undefined;
    this.#refused = true;
  }

  #poolFor(tls: Credentials['tls']): Pool {
    if (!this.#pool || !isDeepStrictEqual(this.#pool.tls, tls)) {
      const options = { keepAlive: true, maxSockets: MAX_CONCURRENT_REQUESTS, timeout: IDLE_TIMEOUT_MS };
      const { rejectUnauthorized, servername } = tls;
      this.#pool = {
        tls,
        options: {
          secureContext: createSecureContext(tls),
          rejectUnauthorized: rejectUnauthorized ?? true,
          servername,
        },
        agent: this.#cluster.proxy?.createAgent(options) ?? new this.#protocol.Agent(options),
      };
    }
    return this.#pool;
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
    const seconds = response.headers['retry-after'] ?? '';
    const retryAfterMs = /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined;
    return KubeError.fromStatus(code, status ?? {}, `${method} ${path}`, retryAfterMs);
  }
}

/** `Infinity` if there is to be no retry. A write that ended in a server's error may have been carried out. */
function waitBeforeRetry({ method }: HttpRequest, error: unknown): number {
  if (!(error instanceof KubeError)) return Infinity;
  const isSafe = error.code === 429 || (error.code >= 500 && method === 'GET');
  return isSafe ? (error.retryAfterMs ?? Infinity) : Infinity;
}

function unlessAborted<T>(value: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    value.then(resolve, reject);
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(new Error('aborted')));
  });
}

function queryString(query: HttpRequest['query'] = {}): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') params.set(name, String(value));
  }
  return params.size > 0 ? `?${params.toString()}` : '';
}
