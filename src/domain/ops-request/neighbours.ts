import type { Reader } from '../../api/core/change.js';
import { LIMITS } from '../../api/core/limits.js';
import { labelValueOf, NOTHING, without, WORKS_ON } from '../../api/core/works-on.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { readRecord } from '../../api/ops-request/record.js';
import { Annotation, Label, type OpsRequest } from '../../api/ops-request/wire.js';
import { findEach, namesOf } from '../core/current.js';
import { dialectOf } from './dialect.js';
import { clusterNameOf, dependenciesOf, isFinal, isPending, isUnderWay, isUnsettled } from './lifecycle.js';
import { parseQueue } from './queue.js';

/** What other requests find it by. Upstream's label for the Cluster will not do: Helm and Argo CD set it too. */
export function requestLabels(request: OpsRequest): Record<string, string | undefined> {
  if (isFinal(request) && !isUnsettled(request)) return { [WORKS_ON]: NOTHING, [Label.haSwitch]: undefined };
  const haSwitch = switchOf(request);
  return {
    [WORKS_ON]: labelValueOf(clusterNameOf(request)),
    [Label.haSwitch]: haSwitch ? labelValueOf(haSwitch) : undefined,
  };
}

/** The ConfigMap in which it turns HA off. */
export function switchOf({ metadata }: OpsRequest): string | undefined {
  return metadata.annotations?.[Annotation.disableHa]?.trim();
}

/**
 * The open requests for a Cluster, those in its queue, and what they depend on. Call it after reading the Cluster.
 * Those that have or may get a place in the queue are as they are now. The rest only decide who waits a moment for
 * whom, and come from a cache that has every request created before this one.
 */
export async function readRequests(reader: Reader, own: OpsRequest, cluster: Cluster): Promise<OpsRequest[]> {
  const { namespace, name, resourceVersion } = own.metadata;
  const { requests } = dialectOf(own);
  const anyOf = [without(WORKS_ON), { matchLabels: { [WORKS_ON]: labelValueOf(cluster.metadata.name) } }];
  const listed = await reader.list(requests, { namespace, anyOf, notOlderThan: resourceVersion });
  const cached = listed.filter((request) => clusterNameOf(request) === cluster.metadata.name);
  const all = new Map<string, OpsRequest | undefined>(cached.map((each) => [each.metadata.name, each]));
  const refresh = async (names: string[]): Promise<void> => {
    for (const each of names) all.set(each, undefined);
    for (const found of await findEach(reader, requests, namespace, names))
      all.set(found.metadata.name, found);
  };
  // One that names more is refused.
  const needsOf = (request: OpsRequest | undefined): string[] =>
    request && isPending(request) ? dependenciesOf(request).slice(0, LIMITS.dependencies) : [];

  const entries = parseQueue(cluster.metadata.annotations?.[Annotation.queue]) ?? [];
  const placed = cached.filter((each) => isUnderWay(each) || (isPending(each) && readRecord(each)?.queued));
  let names = [name, ...entries.map((entry) => entry.name), ...namesOf(placed), ...needsOf(own)];
  await refresh(names);
  for (const seen = new Set(names); names.length > 0;) {
    names = [...new Set(names.flatMap((each) => needsOf(all.get(each))))].filter((each) => !seen.has(each));
    for (const each of names) seen.add(each);
    await refresh(names.filter((each) => !all.has(each)));
  }
  return [...all.values()].filter((request) => request !== undefined);
}
