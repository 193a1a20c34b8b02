import { z } from 'zod';
import { parseJson } from '../../../api/core/annotations.js';

/** The replicas to start from: a Stop keeps them on its Cluster, and a Start on itself. */
export const COUNTS = 'kubeblocks.io/snapshot-for-start';
export const MAX_REPLICAS = 16384;

const schema = z.record(z.string(), z.int().min(0).max(MAX_REPLICAS));

export function countsIn(annotations?: Record<string, string>): Record<string, number> | undefined {
  return schema.safeParse(parseJson(annotations?.[COUNTS])).data;
}
