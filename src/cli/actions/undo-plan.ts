import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { annotate, type Change, edit, mark } from '../../api/core/change.js';
import { byAge, controllerOf, type KubeObject } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { releasePolicies, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { isOwnedByRollout } from '../../domain/batch-release/plan.js';
import { readState } from '../../domain/batch-release/status.js';
import { workloadRefOf } from '../../domain/batch-release/target.js';
import { undoRequest } from '../../domain/batch-release/undo.js';
import { pendingUndo } from '../../domain/release-policy/lifecycle.js';
import { isUndone, previousOf } from '../../domain/release-policy/revisions.js';
import { refusalOf } from '../../domain/release-policy/steps/going-back.js';
import { describeChange, describeImages } from '../../domain/workloads/images.js';
import { TEMPLATE_HASH } from '../../domain/workloads/replica-sets.js';
import { refersTo } from '../../domain/workloads/workload-ref.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import { logAfterwards, logged } from '../action-log.js';
import type { Delivery } from '../delivery.js';
import type { Session } from '../session.js';
import { releaseView } from '../views/batch-release.js';

// Where `undo` takes a workload, and by which write.

export interface UndoPlan {
  from?: string;
  to: string;
  /** What to say of it, after the workload's name. */
  effect: string;
  /** What a policy is asked. */
  request?: string;
  /** Absent where it has been asked for already. */
  write?: () => Promise<void>;
}

type Named = Delivery & { named: KubeObject };

export async function planUndo(
  session: Session,
  delivery: Named,
  typed: string | undefined,
): Promise<UndoPlan> {
  const { policy, workload } = delivery;
  if (!workload.hasCurrentStatus && workload.resource.kind !== 'Deployment')
    throw new Error('its controller has not seen its template yet. Look at kube-controller-manager');
  return policy ? byPolicy(session, delivery, policy, typed) : byTemplate(session, delivery, typed);
}

function byPolicy(
  session: Session,
  delivery: Named,
  policy: ReleasePolicy,
  typed: string | undefined,
): UndoPlan {
  const { workload, named } = delivery;
  const { status = {} } = policy;
  const course = courseOf(delivery, policy, typed);
  const { from, to } = course;
  const isOfRelease = controllerOf(named)?.uid === policy.metadata.uid;
  if (isOfRelease && !course.isTaken && pinOf(named) !== from)
    throw new Error(`it has had another version since release/${named.metadata.name}`);
  const change = describeChange(workload.images(from, to));
  if (course.isTaken) {
    const further = previousOf(status).length > 0 && typed === undefined;
    const hint = further
      ? `. To go further, pass --to-revision with one of: ${listed(workload, previousOf(status))}`
      : '';
    return { from, to, effect: `has been taken back already: ${change}${hint}` };
  }

  const refusal = refusalOf({ from: from ?? '', to }, status, workload);
  if (refusal)
    throw new Error(
      `${refusal}; there are: ${listed(workload, [status.stableRevision, ...previousOf(status)])}`,
    );
  const at = new Date(session.kube.now()).toISOString();
  const request = undoRequest(from ?? '', to, at);
  const changes = annotate(releasePolicies, policy, { [Control.undo]: request });
  const write = (): Promise<void> => logged(session, policy, changes, { verb: 'undo', at, detail: change });
  return {
    from,
    to,
    request,
    write,
    effect: `goes back: ${change}. What it leaves stays out, whoever applies it`,
  };
}

/** With no revision named, it takes back the last version that came, and only once. */
export function courseOf(
  { workload, release }: Delivery,
  policy: ReleasePolicy,
  typed?: string,
): { from?: string; to: string; isTaken?: boolean } {
  const { status = {} } = policy;
  const { stableRevision: stable, rejectedRevision, history: [last] = [] } = status;
  if (stable === undefined) throw new Error('it has no stable version to go back to');
  const chosen = typed === undefined ? undefined : revisionFor(workload, typed);
  const pending = pendingUndo(policy);
  if (pending && pending.to === (chosen ?? pending.to)) return { ...pending, isTaken: true };

  const applied = workload.revision;
  const isOut = applied === rejectedRevision || isUndone(status, applied);
  const isAborted =
    release !== undefined && readState(release).record.abort !== undefined && pinOf(release) === applied;
  const isNew = applied !== stable && !isOut && !isAborted;
  if (chosen !== undefined) {
    const from = isNew && applied !== chosen ? applied : stable;
    return from === chosen ? { from: rejectedRevision, to: chosen, isTaken: true } : { from, to: chosen };
  }
  if (isNew && previousOf(status).includes(applied))
    throw new Error(
      `an earlier version is on its way back already. To skip its batches, pass --to-revision ${applied}; to stop it, run sandglass abort`,
    );
  if (isNew) return { from: applied, to: stable };
  const [previous] = previousOf(status);
  const isPromoted =
    last?.revision === stable && last.outcome === 'Promoted' && applied === stable && !release;
  if (isPromoted && previous !== undefined) return { from: stable, to: previous };
  if (isPromoted || (!last && applied === stable)) throw new Error('its policy knows of no earlier version');
  return {
    from: applied === stable ? (rejectedRevision ?? last?.revision) : applied,
    to: stable,
    isTaken: true,
  };
}

/** With no policy there is nothing to keep a version out, so its template goes. */
async function byTemplate(session: Session, delivery: Named, typed: string | undefined): Promise<UndoPlan> {
  const { workload, named, release: open } = delivery;
  const { resource, object } = workload;
  const isItself = named.metadata.uid === object.metadata.uid;
  const all = isItself && !open ? await session.list(batchReleases) : [];
  const latest = all
    .filter((each) => refersTo(workloadRefOf(each), resource, object.metadata.name))
    .sort(byAge);
  const release = isItself
    ? (open ?? latest.findLast((each) => readState(each).record.stable))
    : (named as BatchRelease);
  if (!release) throw new Error('it has had no release. Run kubectl rollout undo');
  if (isOwnedByRollout(release)) throw new Error('its release belongs to a Rollout. Steer that instead');

  const { record } = readState(release);
  const to = typed === undefined ? record.stable : revisionFor(workload, typed);
  if (to === undefined) throw new Error('it has no stable version to go back to');
  const from = workload.revision;
  if (from === to) {
    const exit = `, and stays held until: kubectl delete batchrelease/${release.metadata.name}`;
    const change = describeChange(workload.images(record.abort?.rejected ?? record.revision, to));
    return {
      from: record.revision,
      to,
      effect: `has been taken back already: ${change}${open && record.abort?.wroteBack ? exit : ''}`,
    };
  }
  if (open && to !== readState(open).record.stable)
    throw new Error(
      `release/${open.metadata.name} is open, and would release that revision in batches. Undo it first`,
    );
  if (typed === undefined && open?.metadata.uid !== release.metadata.uid && from !== record.revision)
    throw new Error(`it has had another version since release/${release.metadata.name}`);
  const changes = open ? workload.restoreTemplate?.(to) : withTemplate(workload, to);
  if (!changes) throw new Error('that revision no longer exists');
  const change = describeChange(workload.images(from, to));
  const write = async (): Promise<void> => {
    await applyChanges(session.kube, changes);
    await logAfterwards(session, releaseView, release, { verb: 'undo', detail: change });
  };
  return { from, to, write, effect: `goes back: ${change}` };
}

/** With no claim and no hold, which only a release would take off again. */
function withTemplate(workload: Workload, revision: string): Change[] | undefined {
  const template = structuredClone(workload.templateOf(revision));
  if (!template) return undefined;
  mark({ metadata: (template.metadata ??= {}) }, 'labels', { [TEMPLATE_HASH]: undefined });
  return edit(workload.resource, workload.object, (copy) => (copy.spec.template = template));
}

/** By its number in `kubectl rollout history`, or as `status` shows it. */
function revisionFor(workload: Workload, typed: string): string {
  const numbered = /^\d{1,9}$/.test(typed) ? workload.revisionNumbered(Number(typed)) : undefined;
  const revision = numbered ?? (workload.templateOf(typed) ? typed : workload.revisionNamed(typed));
  if (revision === undefined || !workload.templateOf(revision))
    throw new Error(
      `--to-revision: it has no revision ${JSON.stringify(typed)}. See kubectl rollout history`,
    );
  return revision;
}

function listed(workload: Workload, revisions: (string | undefined)[]): string {
  const kept = revisions.filter((each) => workload.templateOf(each));
  return someOf(kept.map((each) => `${each ?? ''} (${describeImages(workload.templateOf(each))})`));
}
