import { shortHash, someOf } from '../../api/core/names.js';
import { withArticle } from '../../api/core/words.js';
import type { Cluster } from '../../api/ops-request/kubeblocks.js';
import { readRecord } from '../../api/ops-request/record.js';
import { Annotation, type FrozenSpec, type OpsRequest, type Spec } from '../../api/ops-request/wire.js';
import { type Difference, differing, inWords } from './change.js';
import { dialectOf } from './dialect.js';
import { type Configuration, type Configurations, configurationsBefore, editsOf } from './edits.js';
import { clusterNameOf, frozenSpecOf, isFinal, isPending, orderOf } from './lifecycle.js';
import { targetsOf } from './observed.js';
import { satisfies } from './operations/upgrade.js';
import { matchesName } from './patterns.js';
import { requestsFor } from './queue-members.js';
import { undoneBy } from './summary.js';

// What `sandglass undo` does about an OpsRequest.

export type Undo =
  /** `why` follows the request's name. */
  | { do: 'nothing'; why: string }
  | { do: 'refuse'; why: string }
  | { do: 'follow'; request: OpsRequest }
  | { do: 'cancel'; request: OpsRequest; differences: Difference[] }
  | {
      do: 'create';
      name: string;
      spec: Spec;
      annotations: Record<string, string>;
      differences: Difference[];
    };

const OPPOSITES = new Map([
  ['Stop', 'Start'],
  ['Start', 'Stop'],
]);

const ADVICE = new Map([
  ['Switchover', 'To move the role back, run sandglass ops switchover with --to'],
  ['Reconfiguring', 'Set the former values with another Reconfiguring'],
  ['Expose', 'Make another Expose with the opposite switch'],
  ['Backup', 'Delete the Backup if you do not want it'],
  ['Restore', 'Delete the Cluster if you do not want it'],
]);

const refuse = (why: string): Undo => ({ do: 'refuse', why });
const nothing = (why: string): Undo => ({ do: 'nothing', why });

/** `all` are the requests of its namespace. */
export function planUndo(request: OpsRequest, cluster: Cluster | undefined, all: OpsRequest[]): Undo {
  const undone = undoneBy(request);
  if (undone) {
    // Its Cluster stands for it, so this is most likely the same command again.
    const original = all.find((each) => each.metadata.uid === undone.uid && !undoneBy(each));
    if (request.status?.phase === 'Succeed')
      return nothing(`has undone ops/${undone.name}, and is not undone in turn`);
    return original && isFinal(request) ? planUndo(original, cluster, all) : { do: 'follow', request };
  }
  const others = requestsFor(clusterNameOf(request), all).filter(
    ({ metadata }) => metadata.uid !== request.metadata.uid,
  );
  const attempts = others.filter((each) => undoneBy(each)?.uid === request.metadata.uid);
  const done = attempts.find(({ status }) => status?.phase === 'Succeed');
  if (done) return nothing(`is already undone, by ops/${done.metadata.name}`);
  const open = attempts.find((each) => !isFinal(each));
  if (open) return { do: 'follow', request: open };
  if (!isFinal(request) && request.spec?.cancel && isCancellable(request)) return { do: 'follow', request };
  return withoutRestoring(request, others) ?? restoring(request, cluster, attempts);
}

/** The operator itself writes the former configuration back. */
export function isCancellable(request: OpsRequest): boolean {
  const reshards = frozenSpecOf(request).horizontalScaling?.some(({ shards }) => shards !== undefined);
  return (
    ['VerticalScaling', 'HorizontalScaling'].includes(request.spec?.type ?? '') &&
    (isPending(request) || !reshards)
  );
}

export function configurationsOf(cluster: Cluster): Configurations {
  const components = targetsOf(cluster).map(({ name, spec, sharding }): [string, Configuration] => [
    name,
    {
      ...spec,
      ...spec.resources,
      shards: sharding?.shards,
      componentDefinitionName: spec.componentDef,
      isStopped: spec.stop,
      volumeClaimTemplates: spec.volumeClaimTemplates?.map((each) => ({
        name: each.name,
        storage: each.spec?.resources?.requests?.storage ?? 0,
      })),
    },
  ]);
  return new Map([['', { clusterVersionRef: cluster.spec.clusterVersionRef }], ...components]);
}

/** The answers for which the Cluster does not matter. */
function withoutRestoring(request: OpsRequest, others: OpsRequest[]): Undo | undefined {
  const { type } = orderOf(request);
  const { phase, startTimestamp } = request.status ?? {};
  const keepsConfiguration = (each: OpsRequest): boolean => editsOf(orderOf(each)) !== undefined;
  if (isFinal(request) && phase !== 'Succeed' && !startTimestamp && !configurationsBefore(request))
    return nothing('never started, so there is nothing to undo');
  if (!keepsConfiguration(request)) {
    const earlier = others.findLast((each) => keepsConfiguration(each) && configurationsBefore(each));
    const advice =
      ADVICE.get(type) ?? (earlier && `The last that changed one is ops/${earlier.metadata.name}`);
    return refuse([`${withArticle(type)} keeps no former configuration`, advice ?? []].flat().join('. '));
  }
  if (type === 'VolumeExpansion' && phase === 'Succeed') return refuse('a volume cannot shrink');

  // One of its type would change the same values first. Beside an open request, any would be the next that its Cluster stands for.
  const rival = others
    .filter((each) => !isFinal(each) && keepsConfiguration(each))
    .find(({ spec }) => !isFinal(request) || [type, OPPOSITES.get(type)].includes(spec?.type));
  if (rival) return refuse(`ops/${rival.metadata.name} changes the Cluster too. Wait for it, or cancel it`);
  if (isFinal(request)) return undefined;
  if (isCancellable(request))
    return isPending(request) ? { do: 'cancel', request, differences: [] } : undefined;
  if (isPending(request)) return refuse('it has not started. To drop it, use sandglass cancel');
  if (phase === 'Creating') return refuse('it is writing its change. Try again in a moment');
  const isOverruled = dialectOf(request).hasQueue && type !== 'VolumeExpansion';
  return isOverruled ? undefined : refuse('no request can run beside it. Undo it once it has ended');
}

function restoring(request: OpsRequest, cluster: Cluster | undefined, attempts: OpsRequest[]): Undo {
  const order = orderOf(request);
  const { name, uid } = request.metadata;
  const formerUid = readRecord(request)?.started?.clusterUid;
  if (!cluster || (formerUid && formerUid !== cluster.metadata.uid))
    return refuse(`the Cluster ${order.cluster} that it changed is gone`);
  const [before, present] = [configurationsBefore(request), configurationsOf(cluster)];
  if (!before) return refuse('it has no record of the former configuration');

  const differences: Difference[] = [];
  const inverses: FrozenSpec[] = [];
  for (const { component, read, after, inverse } of editsOf(order, before) ?? []) {
    const [former, now] = [before.get(component) ?? {}, present.get(component)];
    if (!now) return refuse(`Cluster ${order.cluster} no longer has component ${component}`);
    const back = differing(component, read(now), read(former));
    if (back.length === 0) continue;
    const since = differing(component, after, read(now)).filter((each) => !isChosen(each));
    if (since.length > 0)
      return refuse(
        `the Cluster has changed since: ${someOf(inWords(since))}. Undo that first, or ask for what you want with sandglass ops`,
      );
    const fields = inverse(former);
    if (!fields) return refuse(`no request can restore ${someOf(inWords(back))}. Edit the Cluster`);
    differences.push(...back);
    inverses.push(fields);
  }

  if (!isFinal(request) && isCancellable(request)) return { do: 'cancel', request, differences };
  const last = attempts.at(-1);
  if (differences.length === 0)
    return last ? { do: 'follow', request: last } : nothing('has left no change in the Cluster');
  const type = OPPOSITES.get(order.type) ?? order.type;
  return {
    do: 'create',
    // The same for two people at once, so that only one request is made.
    name: `${order.cluster.slice(0, 40).replace(/\.$/, '')}-undo-${shortHash(uid + (last?.metadata.uid ?? ''))}`,
    // Forced, it overrules a request that may never end.
    spec: {
      [dialectOf(request).clusterField]: order.cluster,
      type,
      ...inverses.reduce(joined),
      ...(!isFinal(request) && { force: true }),
    },
    annotations: { [Annotation.undoes]: `${name}/${uid}` },
    differences,
  };
}

/** KubeBlocks writes its own choice over a definition or a version that leaves it one. */
function isChosen({ name, before: asked, after: found = '' }: Difference): boolean {
  if (name === 'definition') return matchesName(found, asked ?? '');
  return name === 'version' && (asked === '' || satisfies(found, asked ?? ''));
}

/** Of two components. */
function joined(a: FrozenSpec, b: FrozenSpec): FrozenSpec {
  if (a.upgrade)
    return { upgrade: { components: [a, b].flatMap(({ upgrade }) => upgrade?.components ?? []) } };
  const fields = Object.keys(a) as (keyof FrozenSpec)[];
  return Object.fromEntries(fields.map((field) => [field, [a[field], b[field]].flat()]));
}
