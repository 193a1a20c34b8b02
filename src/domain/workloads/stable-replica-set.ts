import { Annotation, Label, STABLE_FINALIZER } from '../../api/batch-release/wire.js';
import {
  controllerRevisions,
  type Deployment,
  type PodTemplate,
  type ReplicaSet,
  replicaSets,
} from '../../api/core/apps.js';
import { type Change, deletions, edit, mark, type Reader, withoutFinalizer } from '../../api/core/change.js';
import { byAge, hasFinalizer, isDeleting, ownedBy } from '../../api/core/meta.js';
import { shortHash } from '../../api/core/names.js';
import { POLICY_LABEL, releasePolicies } from '../../api/release-policy/wire.js';
import { type Claimant, claimantOf } from './claim.js';
import { creation, formerRevisionOf, revisionOf, sizeOf, templateHash } from './replica-sets.js';

// A paused Deployment makes no ReplicaSet. It gives all of its pods to the only one that has any, or else to
// the one with its template, or else to the one made last. These changes make that the stable one.

/** Below this `revisionHistoryLimit`, its controller would delete a second empty ReplicaSet at once. */
const HISTORY_FOR_STANDBY = 2;

interface Keeping {
  deployment: Deployment;
  /** Its own, those that are being deleted included. */
  sets: ReplicaSet[];
  stable: string;
  /** Some of its pods should be stable ones. */
  needsPods: boolean;
  /** From `savedTemplate`, for when there is no ReplicaSet left to copy. */
  saved?: PodTemplate;
}

export function keepStableSet(keeping: Keeping): Change[] {
  const { deployment, sets, stable } = keeping;
  if (isDeleting(deployment)) return unguard(sets);
  const twins = sets.filter((set) => templateHash(set.spec.template) === stable);
  const live = twins.filter((set) => !isDeleting(set)).sort((a, b) => sizeOf(b) - sizeOf(a) || byAge(a, b));
  const leaving = twins.find((set) => isDeleting(set) && hasFinalizer(set, STABLE_FINALIZER));
  const [home] = live;
  if (!home) return succeed(keeping, leaving);

  const settled = edit(replicaSets, home, (copy) => {
    copy.spec.replicas = Math.max(sizeOf(home), sizeOf(leaving));
    mark(copy, 'labels', { [Label.standby]: undefined });
    if (claimantOf(deployment) && !hasFinalizer(home, STABLE_FINALIZER))
      copy.metadata.finalizers = [...(home.metadata.finalizers ?? []), STABLE_FINALIZER];
  });
  const changes = [...settled, ...unguard(sets.filter((set) => set !== home))];
  return changes.length > 0 ? changes : orderEmptySets(keeping, home);
}

export function unguard(sets: ReplicaSet[]): Change[] {
  return sets.flatMap((set) => withoutFinalizer(replicaSets, set, STABLE_FINALIZER));
}

export function isStandby(set: ReplicaSet): boolean {
  return set.metadata.labels?.[Label.standby] !== undefined && isEmpty(set);
}

/** Makes the stable ReplicaSet again. */
function succeed({ deployment, sets, stable, needsPods, saved }: Keeping, leaving?: ReplicaSet): Change[] {
  const { replicas: all = 1, template: current } = deployment.spec;
  const template = leaving?.spec.template ?? (templateHash(current) === stable ? current : saved);
  const replicas = leaving ? Math.max(sizeOf(leaving), Number(needsPods)) : all;
  // Its controller would delete an empty one again, so the one that is leaving stays as the copy.
  const isCleanedUp = deployment.spec.revisionHistoryLimit === 0 && (leaving ? replicas === 0 : !needsPods);
  if (!template || isCleanedUp || (!leaving && !deployment.spec.paused)) return [];
  const revision = leaving ? revisionOf(leaving) : Math.max(0, ...sets.map(revisionOf)) + 1;
  const hash = shortHash(leaving?.metadata.uid ?? deployment.metadata.resourceVersion);
  return [creation(deployment, { template, hash, revision, replicas }), ...unguard(sets)];
}

/** A standby is an empty copy of the stable ReplicaSet that is the one made last. It needs no operator to take over. */
function orderEmptySets({ deployment, sets, stable }: Keeping, home: ReplicaSet): Change[] {
  const { metadata, spec } = deployment;
  const current = templateHash(spec.template);
  const isHeld = spec.paused === true;
  const empty = sets.filter((set) => set !== home && !isDeleting(set) && isEmpty(set));
  const ofRevision = (revision: string): ReplicaSet[] =>
    empty.filter((set) => templateHash(set.spec.template) === revision);
  const standby = ofRevision(stable).find(isStandby);
  const pending = current === stable ? [] : ofRevision(current);
  const history = empty.filter(
    (set) => !isStandby(set) && ![...pending, ...ofRevision(stable)].includes(set),
  );

  const isOutranked = history.some((set) => byAge(set, home) > 0);
  const isIrreplaceable = isHeld && sizeOf(home) > 0 && metadata.labels?.[POLICY_LABEL] !== undefined;
  // `kubectl rollout undo` would take a second ReplicaSet of the latest revision for the one before it.
  const revision = isHeld || spec.replicas === 0 ? revisionOf(standby ?? home) : formerRevisionOf(home);
  // Its controller cleans up from the lowest revision on.
  const above = sets.filter((set) => ![home, ...pending].includes(set) && revisionOf(set) > revision).length;
  const hasRoom = (spec.revisionHistoryLimit ?? 10) >= HISTORY_FOR_STANDBY + above;
  const isMisnumbered = standby !== undefined && revisionOf(standby) !== revision;
  const wantsStandby = (isOutranked || isIrreplaceable) && hasRoom && !isMisnumbered;
  const getsNoPods =
    isHeld && (spec.replicas === 0 || metadata.annotations?.[Annotation.rejected] === current);

  const unwanted = empty.filter((set) => {
    if (set === standby) return !wantsStandby;
    if (pending.includes(set)) return getsNoPods;
    // One that came after the standby is of a revision that was never promoted.
    return history.includes(set) ? isHeld && standby !== undefined && byAge(set, standby) > 0 : true;
  });
  if (unwanted.length > 0 || standby || !wantsStandby) return deletions(replicaSets, unwanted);
  const blueprint = {
    template: home.spec.template,
    // Of two that were made in one second, the one with the later name counts as the later.
    hash: `zz${shortHash(home.metadata.uid).slice(2)}`,
    revision,
    replicas: 0,
    labels: { [Label.standby]: 'true' },
  };
  return [creation(deployment, blueprint)];
}

function isEmpty(set: ReplicaSet): boolean {
  return sizeOf(set) === 0 && !set.status?.replicas;
}

/** Between releases nothing keeps the ReplicaSets from being deleted, so a policy has a copy of the stable template. */
export async function savedTemplate(
  reader: Reader,
  { deployment, sets, stable }: Pick<Keeping, 'deployment' | 'sets' | 'stable'>,
  policy: Claimant,
): Promise<{ saved?: PodTemplate; changes: Change[] }> {
  const { namespace, name, uid } = deployment.metadata;
  const labels = { [Label.stableTemplateOf]: uid };
  const copies = await reader.list(controllerRevisions, { namespace, labels });
  const own = copies.filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === policy.uid);
  const copy = own.find(({ data }) => data?.spec?.template && templateHash(data.spec.template) === stable);
  const others = own.filter((each) => each !== copy);
  const stale = deletions(controllerRevisions, others);
  const template = sets.find((set) => templateHash(set.spec.template) === stable)?.spec.template;
  if (copy ?? !template) return { saved: copy?.data?.spec?.template, changes: stale };

  const manifest = {
    metadata: {
      namespace,
      name: `${name.slice(0, 240)}-${shortHash(policy.uid + uid + stable)}`,
      labels,
      ownerReferences: [ownedBy(releasePolicies, policy)],
    },
    revision: 1,
    data: { spec: { template } },
  };
  return { changes: [{ do: 'create', resource: controllerRevisions, manifest }, ...stale] };
}
