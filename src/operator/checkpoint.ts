import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import { z } from 'zod';
import { parseJson } from '../api/core/annotations.js';
import { CHECKPOINT } from '../api/installation.js';
import { kindKeyOf } from '../api/request.js';
import type { Lease } from '../kube/lease.js';
import type { Position } from '../kube/reflector.js';
import type { OperatorConfig } from './config.js';

// How far the leader's watches have been delivered, so that the next leader wakes only what has changed since.

/** It is written at each renewal. With hundreds of namespaces, a new leader wakes every run instead. */
const LONGEST = 32_768;

const schema = z.object({ of: z.string(), positions: z.array(z.tuple([z.number(), z.number()])) });

type Config = Pick<OperatorConfig, 'kinds' | 'namespaces' | 'settings'>;

/** Another release or other settings may decide otherwise on the same objects, so they start from nothing. */
export function fingerprintOf({ kinds, namespaces, settings }: Config, watches: string): string {
  const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
  const parts = [version, kinds.map(({ routes }) => kindKeyOf(routes.kind)), namespaces, settings, watches];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

export function readCheckpoint(lease: Lease | undefined, fingerprint: string): Position[] | undefined {
  const stored = schema.safeParse(parseJson(lease?.metadata.annotations?.[CHECKPOINT])).data;
  if (stored?.of !== fingerprint) return undefined;
  return stored.positions.map(([version, count]) => ({ version, count }));
}

/** With none, the last one stays: it is older, and as true as ever. */
export function checkpointMarks(
  positions: Position[] | undefined,
  fingerprint: string,
): Record<string, string> {
  const text = JSON.stringify({
    of: fingerprint,
    positions: positions?.map(({ version, count }) => [version, count]),
  });
  return positions && text.length <= LONGEST ? { [CHECKPOINT]: text } : {};
}
