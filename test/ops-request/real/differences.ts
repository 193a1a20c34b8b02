import { isRecord } from '../../../src/api/core/annotations.js';
import type { Result } from './cases.js';

const TIME = /^\d{4}-\d\d-\d\dT[\d:]+Z$/;

/** Each as `path: upstream's value, ours`. Times count only by their presence, and free text not at all. */
export function differences(upstream: Result, ours: Result): string[] {
  const [theirs, mine] = [new Map(leaves(comparable(upstream))), new Map(leaves(comparable(ours)))];
  return [...new Set([...theirs.keys(), ...mine.keys()])]
    .filter((path) => theirs.get(path) !== mine.get(path))
    .map((path) => `${path}: ${theirs.get(path) ?? 'absent'}, ours ${mine.get(path) ?? 'absent'}`)
    .sort();
}

function comparable({ request: { metadata, status }, clusterSpec }: Result): object {
  const { labels, annotations = {}, finalizers, ownerReferences } = metadata;
  const components = Object.entries(status?.components ?? {}).map(([name, component]) => {
    // Upstream's order of items changes from run to run.
    const details = component.progressDetails?.map((detail) => [detail.objectKey, detail]) ?? [];
    return [name, { ...component, progressDetails: Object.fromEntries(details) as object }];
  });
  return {
    labels,
    annotations: Object.keys(annotations).filter((key) => !key.startsWith('sandglass.dev/')),
    finalizers,
    // The two Clusters have one name, in two namespaces.
    ownerReferences: ownerReferences?.map((owner) => ({ ...owner, uid: Boolean(owner.uid) })),
    status: { ...status, components: Object.fromEntries(components) as object },
    clusterSpec,
  };
}

function leaves(value: unknown, path: string[] = []): [path: string, value: string][] {
  if (value === undefined || path.at(-1) === 'message') return [];
  if (Array.isArray(value) || isRecord(value)) {
    const entries = Object.entries(value);
    if (entries.length > 0) return entries.flatMap(([key, inner]) => leaves(inner, [...path, key]));
  }
  const isTime = typeof value === 'string' && TIME.test(value);
  return [[path.join('.'), isTime ? 'a time' : JSON.stringify(value)]];
}
