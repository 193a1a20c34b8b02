import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { type PrometheusSettings, TENANT_HEADER } from '../../api/settings.js';
import { readAnswer } from '../../domain/checks/answer.js';
import { invalid, type NoResult, type Sample, unreachable } from '../../domain/checks/judgement.js';
import { messageOf } from '../../kube/errors.js';
import { readText } from '../../kube/text-file.js';

const TIMEOUT_SECONDS = 10;
const MAX_ANSWER_BYTES = 2 * 1024 * 1024;
/** Proxies commonly refuse a request line of 8 KiB. */
const MAX_URL_LENGTH = 8000;
const PARAMETERS = {
  timeout: `${TIMEOUT_SECONDS}s`,
  // Thanos and VictoriaMetrics would otherwise answer with what they have while a store is down.
  partial_response: 'false',
  deny_partial_response: '1',
};

/** Evaluates a query for a check in this namespace. It never rejects. */
export async function askPrometheus(
  settings: PrometheusSettings,
  namespace: string,
  query: string,
): Promise<Sample[] | NoResult> {
  const { url, namespaces, tokenFile } = settings;
  if (!url) return invalid('the operator has no --prometheus-url');
  if (namespaces?.includes(namespace) === false)
    return invalid(`namespace ${namespace} is not among the operator's --prometheus-namespaces`);
  try {
    const token = tokenFile && readText(tokenFile).trim();
    const response = await send({ ...settings, url, token }, namespace, query);
    const status = response.statusCode ?? 0;
    const body = await readAtMost(response, MAX_ANSWER_BYTES);
    if (status === 200)
      return body === undefined
        ? invalid('spec.query gives too many series; aggregate them')
        : readAnswer(status, body);
    // A refusal is quoted to the check's author, and may repeat what it refuses.
    return readAnswer(status, (token ? body?.replaceAll(token, '[token]') : body) ?? '');
  } catch (error) {
    const isLate = error instanceof Error && error.name === 'AbortError';
    return unreachable(isLate ? `no answer within ${TIMEOUT_SECONDS} s` : messageOf(error));
  }
}

/** It follows no redirect, which could take the token to another host. */
async function send(
  server: PrometheusSettings & { url: string; token?: string },
  namespace: string,
  query: string,
): Promise<IncomingMessage> {
  const { token, tenant, caFile, namespaceParameter, namespaceHeader } = server;
  const url = new URL(server.url);
  url.pathname = `${url.pathname.replace(/(?<!\/)\/+$/, '')}/api/v1/query`;
  for (const [name, value] of Object.entries(PARAMETERS)) url.searchParams.set(name, value);
  if (namespaceParameter) url.searchParams.set(namespaceParameter, namespace);

  // GET wherever it fits, since OpenShift's tenancy port takes a POST for a write.
  const form = new URLSearchParams({ query }).toString();
  const fits = url.href.length + form.length < MAX_URL_LENGTH;
  if (fits) url.searchParams.set('query', query);
  const options = {
    method: fits ? 'GET' : 'POST',
    headers: {
      'cache-control': 'no-store',
      ...(!fits && { 'content-type': 'application/x-www-form-urlencoded' }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...(tenant && { [TENANT_HEADER]: tenant }),
      ...(namespaceHeader && { [namespaceHeader]: namespace }),
    },
    ca: caFile ? readText(caFile) : undefined,
    // Queries are far apart, and a kept connection that has died would look like an outage.
    agent: false,
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  };
  return new Promise((resolve, reject) => {
    const protocol = url.protocol === 'https:' ? https : http;
    protocol
      .request(url, options, resolve)
      .on('error', reject)
      .end(fits ? undefined : form);
  });
}

async function readAtMost(response: AsyncIterable<Buffer>, limit: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
