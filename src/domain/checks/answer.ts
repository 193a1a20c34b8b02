import { z } from 'zod';
import { parseJson } from '../../api/core/annotations.js';
import { quoted } from '../core/pod-cause.js';
import { invalid, type NoResult, type Sample, unreachable } from './judgement.js';

/** These are about the query. Any other warning may mean that a store did not answer. */
const OWN_WARNING = /^PromQL (warning|info)/;

const answerSchema = z.object({
  errorType: z.string().optional(),
  error: z.string().optional(),
  warnings: z.array(z.string()).nullish(),
  isPartial: z.boolean().optional(),
  data: z.object({ resultType: z.string(), result: z.unknown() }).nullish(),
});
const point = z.tuple([z.number(), z.string()]);
// A native histogram has no value, and so counts as NaN.
const vectorSchema = z.array(z.object({ metric: z.record(z.string(), z.string()), value: point.optional() }));

/** What an answer of the query API means, or that of a proxy before it. */
export function readAnswer(status: number, body: string): Sample[] | NoResult {
  const { errorType, error, warnings, isPartial, data } = answerSchema.safeParse(parseJson(body)).data ?? {};
  // The status does not tell: Thanos gives 422 for an outage, and Prometheus for a query that failed.
  if (errorType === 'bad_data') return invalid(saying('Prometheus rejects spec.query', error));
  if (status !== 200 || error) {
    const isPage = body.trimStart().startsWith('<');
    return unreachable(saying(`it answered ${status}`, error ?? (isPage ? '' : body)));
  }
  const warning = warnings?.find((each) => !OWN_WARNING.test(each));
  if (isPartial || warning !== undefined) return unreachable(saying('its answer is partial', warning));

  if (data?.resultType === 'matrix' || data?.resultType === 'string')
    return invalid(`spec.query gives a ${data.resultType}; expected an instant vector or a scalar`);
  const series = data?.resultType === 'scalar' ? [{ metric: {}, value: data.result }] : data?.result;
  const samples = vectorSchema.safeParse(series).data?.map(({ metric, value }) => ({
    labels: metric,
    value: Number(value?.[1].replace('Inf', 'Infinity')),
  }));
  return samples ?? unreachable("its answer is not one of Prometheus's query API");
}

function saying(what: string, words = ''): string {
  return [what, quoted(words)].filter(Boolean).join(': ');
}
