import { counted } from '../../../api/core/words.js';
import { components, type ComponentSpec } from '../../../api/ops-request/kubeblocks.js';
import { Annotation, type FrozenSpec } from '../../../api/ops-request/wire.js';
import { instancesOf, replicasOf, type Shape, templateReplicas, without } from '../instances.js';
import { clusterNameOf, isUnderWay } from '../lifecycle.js';
import { readRequests } from '../neighbours.js';
import type { ObservedState, Target } from '../observed.js';
import { failed, type Outcome, refused } from '../status.js';
import { type Item, trackMembership } from '../tracking.js';
import { findSource, restoreVolumes } from './from-backup.js';
import { firstRefusal, namedIn, namesOf, type Operation, snapshotOf, UP, type Writing } from './operation.js';
import { checkScaling, scaledShape, type Scaling, type Workload } from './scaling-plan.js';
import { checkShards, trackShards } from './shard-scaling.js';

const FIELD = 'spec.horizontalScaling';
const DEFAULT_LIMIT = { minReplicas: 1, maxReplicas: 16384 };

export const horizontalScaling: Operation = {
  field: 'horizontalScaling',
  startCondition: { type: 'HorizontalScaling', reason: 'HorizontalScalingStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  components: (spec) => namedIn('horizontalScaling', spec.horizontalScaling),
  supersedes: ({ type, frozenSpec, hasStarted }, own) =>
    type === 'Start' || (hasStarted && reshards(frozenSpec).some((name) => reshards(own).includes(name))),

  check: (observed) =>
    firstRefusal(FIELD, entriesOf(observed), (scaling, path) => {
      const { shards, scaleIn, scaleOut } = scaling;
      const target = observed.target(scaling.componentName);
      if (shards !== undefined) return checkShards(observed, target, shards, path);
      if (!scaleIn && !scaleOut) return refused(`${path} needs scaleOut, scaleIn or shards`);
      const names = [
        ...(scaleIn?.onlineInstancesToOffline ?? []),
        ...(scaleOut?.offlineInstancesToOnline ?? []),
      ];
      const isForOneComponent = names.length > 0 || scaleOut?.fromBackup;
      return target.sharding && isForOneComponent
        ? refused(`${path}: instance names and fromBackup cannot be used on sharding ${target.name}`)
        : undefined;
    }),

  checkAtTurn: (observed) =>
    firstRefusal(FIELD, entriesOf(observed), (scaling, path) => checkResult(observed, scaling, path)),

  snapshot: (observed) =>
    snapshotOf(observed, entriesOf(observed), ({ spec, sharding }, { shards }) => {
      const { instances, offlineInstances } = spec;
      const shape = { replicas: replicasOf(spec), instances, offlineInstances };
      return shards === undefined ? shape : { shards: sharding?.shards };
    }),

  async remember(observed) {
    if (reshards(observed.frozenSpec).length === 0) return {};
    return { existing: (await observed.owned(components)).map(({ metadata }) => metadata.name) };
  },

  async write(observed) {
    const restoring = await restoreAll(observed);
    if (restoring.outcome ?? restoring.waitingFor) return restoring;
    const changes = observed.editCluster((target) => {
      for (const scaling of entriesOf(observed)) {
        const { spec, sharding } = target(scaling.componentName);
        if (scaling.shards === undefined)
          reshape(spec, scaledShape(scaling, workloadOf(observed, scaling)), []);
        else if (sharding) sharding.shards = scaling.shards;
      }
    });
    return { changes, messages: restoring.messages };
  },

  undo(observed) {
    if (reshards(observed.frozenSpec).length > 0) return undefined;
    return observed.editCluster((target) => {
      for (const scaling of entriesOf(observed)) {
        const added = (scaling.scaleOut?.newInstances ?? []).map(({ name }) => name);
        reshape(target(scaling.componentName).spec, workloadOf(observed, scaling).before, added);
      }
    });
  },

  async track(observed) {
    const items: Item[] = [];
    let [total, unseen] = [0, 0];
    for (const scaling of entriesOf(observed)) {
      const target = observed.target(scaling.componentName);
      const shards =
        scaling.shards === undefined ? undefined : await trackShards(observed, target, scaling.shards);
      const own = shards?.items ?? (await trackPods(observed, target, scaling));
      items.push(...own);
      total += shards?.total ?? own.length;
      unseen += shards?.unseen ?? 0;
    }
    const names = namesOf(entriesOf(observed));
    return { components: names, items, total, unseen, needsFreshStatus: true, stopsAtFailure: true };
  },
};

function entriesOf({ frozenSpec }: ObservedState): Scaling[] {
  return frozenSpec.horizontalScaling ?? [];
}

function reshards({ horizontalScaling: entries = [] }: FrozenSpec): string[] {
  return namesOf(entries.filter(({ shards }) => shards !== undefined));
}

function workloadOf(observed: ObservedState, { componentName }: Scaling): Workload {
  return {
    name: `${observed.clusterName}-${componentName}`,
    before: observed.last(componentName) ?? observed.target(componentName).spec,
    lenient: observed.request.metadata.annotations?.[Annotation.lenientScaling] === 'true',
  };
}

/** Sets only the counts of the templates that exist: the snapshot's schema drops fields that it does not know. */
export function reshape(
  spec: ComponentSpec,
  { replicas, instances = [], offlineInstances }: Shape,
  dropped: string[],
): void {
  const kept = (spec.instances ?? []).filter(({ name }) => !dropped.includes(name));
  for (const template of instances) {
    const existing = kept.find(({ name }) => name === template.name);
    if (!existing) kept.push(template);
    else if (replicasOf(existing) !== replicasOf(template)) existing.replicas = replicasOf(template);
  }
  spec.replicas = replicas;
  if (kept.length > 0 || spec.instances?.length) spec.instances = kept.length > 0 ? kept : undefined;
  if (offlineInstances?.length) spec.offlineInstances = offlineInstances;
  else if (spec.offlineInstances?.length) spec.offlineInstances = undefined;
}

async function checkResult(
  observed: ObservedState,
  scaling: Scaling,
  path: string,
): Promise<Outcome | undefined> {
  const target = observed.target(scaling.componentName);
  const phase = observed.cluster.status?.phase;
  if (phase === 'Stopping' || phase === 'Stopped' || target.spec.stop) {
    return failed(`${path}.componentName: ${target.name} is stopped. Start it first`);
  }
  if (scaling.shards !== undefined) return undefined;

  const workload = workloadOf(observed, scaling);
  const { minReplicas, maxReplicas } =
    (await observed.definition(target))?.spec.replicasLimit ?? DEFAULT_LIMIT;
  const outside = (replicas: number): Outcome =>
    refused(
      `${path}: ${counted(replicas, 'replica')} would be outside the replicasLimit of ${minReplicas} to ${maxReplicas}`,
    );
  // Before any instance is named, since a slip of the keyboard can ask for billions.
  const { replicaChanges = 0, instances = [], newInstances } = scaling.scaleOut ?? {};
  const most = Math.max(
    replicaChanges,
    templateReplicas({ instances: newInstances }),
    ...instances.map((each) => each.replicaChanges),
  );
  if (most > 2 * DEFAULT_LIMIT.maxReplicas) return outside(most);
  const refusal = checkScaling(scaling, workload, path);
  if (refusal) return refusal;

  const after = scaledShape(scaling, workload);
  if (replicasOf(after) < minReplicas || replicasOf(after) > maxReplicas) return outside(replicasOf(after));
  if (templateReplicas(after) > replicasOf(after)) {
    return failed(
      `${path}: its templates would have ${templateReplicas(after)} of only ${counted(replicasOf(after), 'replica')}`,
    );
  }
  const source = scaling.scaleOut?.fromBackup;
  const backup = source && (await findSource(observed, target, source, `${path}.scaleOut.fromBackup`));
  return backup && 'phase' in backup ? backup : checkNoneIsBeingCreated(observed, target, after, path);
}

/** Only a forced request can run beside an earlier scaling. */
async function checkNoneIsBeingCreated(
  observed: ObservedState,
  target: Target,
  after: Shape,
  path: string,
): Promise<Outcome | undefined> {
  if (!observed.request.spec?.force) return undefined;
  const namesIn = async (shape: Shape): Promise<string[]> =>
    (await observed.instances(target, shape)).map(({ name }) => name);
  const [present, staying] = [await namesIn(target.spec), await namesIn(after)];
  for (const other of await readRequests(observed.reader, observed.request, observed.cluster)) {
    const last = other.status?.lastConfiguration?.components?.[target.name];
    const isScaling =
      other.spec?.type === 'HorizontalScaling' && isUnderWay(other) && last?.replicas !== undefined;
    if (!isScaling || clusterNameOf(other) !== observed.clusterName) continue;
    const older = await namesIn(last);
    const pod = present.find((name) => !staying.includes(name) && !older.includes(name));
    if (pod)
      return failed(`${path}.scaleIn would remove ${pod}, which request ${other.metadata.name} is creating`);
  }
  return undefined;
}

async function restoreAll(observed: ObservedState): Promise<Writing> {
  const all: Writing[] = [];
  for (const scaling of entriesOf(observed)) {
    const source = scaling.scaleOut?.fromBackup;
    if (!source) continue;
    const workload = workloadOf(observed, scaling);
    const after = instancesOf(workload.name, scaledShape(scaling, workload));
    const added = without(after, instancesOf(workload.name, workload.before));
    all.push(await restoreVolumes(observed, observed.target(scaling.componentName), source, added));
  }
  return {
    changes: all.flatMap(({ changes = [] }) => changes),
    waitingFor: all.find(({ waitingFor }) => waitingFor)?.waitingFor,
    recheckAt: all.find(({ waitingFor }) => waitingFor)?.recheckAt,
    outcome: all.find(({ outcome }) => outcome)?.outcome,
    messages: Object.fromEntries(all.flatMap(({ messages = {} }) => Object.entries(messages))),
  };
}

async function trackPods(observed: ObservedState, target: Target, scaling: Scaling): Promise<Item[]> {
  const workload = workloadOf(observed, scaling);
  const before = await observed.instances(target, workload.before);
  const after = await observed.instances(target, scaledShape(scaling, workload));
  return observed.isCancelling
    ? trackMembership(observed, target, after, before)
    : trackMembership(observed, target, before, after);
}
