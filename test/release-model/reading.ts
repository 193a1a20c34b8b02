import type { KubeObject } from '../../src/api/core/meta.js';
import type { Pod } from '../../src/api/core/objects.js';

// The oracle reads objects by itself, so that it cannot share a mistake with the operator.

interface Stated {
  status?: { conditions?: { type: string; status: string; reason?: string; message?: string }[] };
}

export function versionOf({ metadata }: { metadata?: { labels?: Record<string, string> } }): string {
  return metadata?.labels?.version ?? 'unknown';
}

export function isLive({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp === undefined;
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True') ?? false;
}

export function ownerOf({ metadata }: KubeObject): { name: string; uid: string } {
  return metadata.ownerReferences?.[0] ?? { name: '', uid: '' };
}

export function measurement(pods: Pod[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const version of pods.map(versionOf)) counts[version] = (counts[version] ?? 0) + 1;
  return counts;
}

/** What a policy or a release says of itself. */
export function verdictOf(object: Stated | undefined): { reason: string; message: string } {
  const { reason = '', message = '' } =
    object?.status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  return { reason, message };
}
