import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { z } from 'zod';
import { messageOf } from '../../kube/errors.js';
import { readText } from '../../kube/text-file.js';
import { parseJson } from '../../resources/core/annotations.js';
import type { NoResult, Sample } from '../../resources/metric-check/judgement.js';
import type { PrometheusSettings } from '../../resources/settings.js';

const TIMEOUT_SECONDS = 10;
const MAX_ANSWER_BYTES = 2 * 1024 * 1024;

const point = z.tuple([z.number(), z.string()]);
const answerSchema = z.object({
  error: z.string().optional(),
  data: z.object({ resultType: z.string(), result: z.unknown() }).optional(),
});
// A native histogram has no value, and so counts as NaN.
const vectorSchema = z.array(z.object({ metric: z.record(z.string(), z.string()), value: point.optional() }));

/** Evaluates a query for a check in this namespace. It never rejects. */
export async function askPrometheus(
  settings: PrometheusSettings,
  namespace: string,
  query: string,
): Promise<Sample[] | NoResult> {
  if (!settings.url) return invalid('the operator has no --prometheus-url');
  if (settings.namespaces?.includes(namespace) === false)
    return invalid(`namespace ${namespace} is not among the operator's --prometheus-namespaces`);
  try {
    const response = await post(new URL(settings.url), settings, namespace, query);
    const body = await readAtMost(response, MAX_ANSWER_BYTES);
    if (body === undefined) return invalid('spec.query gives too many series; aggregate them');
    return interpret(response.statusCode ?? 0, body);
  } catch (error) {
    const isLate = error instanceof Error && error.name === 'AbortError';
    return unreachable(isLate ? `no answer within ${TIMEOUT_SECONDS} s` : messageOf(error));
  }
}

/** It follows no redirect, which could take the token to another host. */
async function post(
  url: URL,
  { tokenFile, caFile, namespaceParameter, namespaceHeader }: PrometheusSettings,
  namespace: string,
  query: string,
): Promise<IncomingMessage> {
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/api/v1/query`;
  if (namespaceParameter) url.searchParams.set(namespaceParameter, namespace);
  const options = {
    method: 'POST',
    headers: {
      'content-type': 'application/x-www-form-urlencoded',
      ...(tokenFile && { authorization: `Bearer ${readText(tokenFile).trim()}` }),
      ...(namespaceHeader && { [namespaceHeader]: namespace }),
    },
    ca: caFile ? readText(caFile) : undefined,
    // Queries are far apart, and a kept connection that has died would look like an outage.
    agent: false,
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
  };
  const form = new URLSearchParams({ query, timeout: `${TIMEOUT_SECONDS}s` });
  return new Promise((resolve, reject) => {
    const protocol = url.protocol === 'https:' ? https : http;
    protocol.request(url, options, resolve).on('error', reject).end(form.toString());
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

function interpret(status: number, body: string): Sample[] | NoResult {
  const { error, data } = answerSchema.safeParse(parseJson(body)).data ?? {};
  const said = error?.slice(0, 500);
  if (said && (status === 400 || status === 422)) return invalid(`Prometheus rejects spec.query: ${said}`);
  if (status !== 200) return unreachable(`it answered ${status}${said ? `: ${said}` : ''}`);

  if (data?.resultType === 'matrix' || data?.resultType === 'string')
    return invalid(`spec.query gives a ${data.resultType}; expected an instant vector or a scalar`);
  const series = data?.resultType === 'scalar' ? [{ metric: {}, value: data.result }] : data?.result;
  const samples = vectorSchema.safeParse(series).data?.map(({ metric, value }) => ({
    labels: metric,
    value: Number(value?.[1].replace('Inf', 'Infinity')),
  }));
  return samples ?? unreachable("its answer is not one of Prometheus's query API");
}

export function invalid(message: string): NoResult {
  return { verdict: 'InvalidCheck', message };
}

function unreachable(why: string): NoResult {
  return { verdict: 'PrometheusUnreachable', message: `Prometheus is unreachable: ${why}` };
}
