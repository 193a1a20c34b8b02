import http from 'node:http';
import https from 'node:https';
import { formatDuration } from '../../api/core/time.js';
import { proxyAgent } from '../../kube/proxy-agent.js';
import { PROXY_RULES, proxyFor, unbracketed } from '../../kube/proxy.js';

export interface Call {
  url: URL;
  headers: Record<string, string>;
  body: string;
}

/** All that is read of an answer, or why there was none, in words that name no address. */
export type Reply = { status: number; retryAfter?: string } | { problem: string };

const CAUSES: [RegExp, string][] = [
  [/^ECONNREFUSED$/, 'the connection was refused'],
  [/^(?:ECONNRESET|EPIPE)$/, 'the connection was closed before an answer'],
  [/^(?:ENOTFOUND|EAI_AGAIN)$/, 'the name of the host was not found'],
  [/CERT|^UNABLE_TO_/, 'its certificate is not trusted'],
  [/^(?:EPROTO|ERR_SSL_)/, 'TLS could not be set up'],
  [/^HPE_/, 'the answer was not valid HTTP'],
];

/** Node's messages name the host, so only the code is used. */
function causeOf({ code, message }: NodeJS.ErrnoException): string {
  const [, refusal] = /^Bad response: (\d{3})$/.exec(message) ?? [];
  if (refusal) return `the tunnel was refused with HTTP ${refusal}`;
  const cause = CAUSES.find(([codes]) => codes.test(code ?? ''))?.[1] ?? 'the call failed';
  return code ? `${cause} (${code})` : cause;
}

/** One POST on a connection of its own, which is closed as soon as the head of the answer is in. */
export async function post({ url, headers, body }: Call, deadlineMs: number): Promise<Reply> {
  const isSecure = url.protocol === 'https:';
  const rules = isSecure ? PROXY_RULES.https : PROXY_RULES.http;
  let proxy: URL | undefined;
  try {
    proxy = proxyFor(url, rules);
  } catch {
    return { problem: `${rules.variables[0]} is not the URL of an HTTP or SOCKS5 proxy` };
  }
  const signal = AbortSignal.timeout(deadlineMs);
  // The request does not own the connection to a proxy until the tunnel stands.
  const options = { keepAlive: false, proxyRequestOptions: { signal } };
  const request = (isSecure ? https : http).request(url, {
    method: 'POST',
    headers: { ...headers, 'content-length': Buffer.byteLength(body), 'user-agent': 'sandglass' },
    agent: proxy ? proxyAgent(proxy, url, unbracketed(url.hostname), options) : false,
  });
  const via = proxy ? ', through the proxy' : '';
  return new Promise<Reply>((resolve) => {
    signal.addEventListener('abort', () =>
      resolve({ problem: `no answer within ${formatDuration(deadlineMs)}${via}` }),
    );
    request
      .on('response', ({ statusCode = 0, headers }) =>
        resolve({ status: statusCode, retryAfter: headers['retry-after'] }),
      )
      .on('error', (error) => resolve({ problem: causeOf(error) + via }))
      .end(body);
  }).finally(() => request.destroy());
}
