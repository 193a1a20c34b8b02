import { SECOND } from '../../api/core/time.js';
import { counted, withArticle } from '../../api/core/words.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { readState } from '../../domain/batch-release/status.js';
import { undoOf } from '../../domain/batch-release/undo.js';
import { pendingUndo } from '../../domain/release-policy/lifecycle.js';
import { describeImages } from '../../domain/workloads/images.js';
import { KubeError, messageOf, retryOnConflict } from '../../kube/errors.js';
import { untilChanged } from '../../kube/until-changed.js';
import { type Delivery, findDelivery, referenceTo } from '../delivery.js';
import { ExitCode } from '../exit-code.js';
import { type Ending, followDelivery } from '../follow-delivery.js';
import { follow, patience } from '../follow.js';
import { findRequest, parseReference, type Reference } from '../references.js';
import { Session } from '../session.js';
import { print } from '../terminal/text.js';
import { nameOf } from '../views/index.js';
import type { UndoOptions, View } from '../views/view.js';
import { planUndo, type UndoPlan } from './undo-plan.js';

const OBSERVED_WITHIN_MS = 30 * SECOND;

/** Goes back, and follows that to its end. It is safe to run again. */
export async function undo(words: string[], options: UndoOptions): Promise<number> {
  const reference = parseReference(words);
  const session = await Session.open(options);
  const planned = await retryOnConflict(async () => {
    const delivery = await findObserved(session, reference);
    if (!delivery) return undefined;
    const plan = await planUndo(session, delivery, options.toRevision).catch((cause: unknown) => {
      if (cause instanceof KubeError) throw cause;
      throw new Error(`cannot undo ${referenceTo(delivery.workload)}: ${messageOf(cause)}`, { cause });
    });
    if (!options.dryRun) await plan.write?.();
    return { delivery, plan };
  });
  if (!planned) {
    const [kindView, object] = await findRequest(session, reference, 'follow');
    if (kindView.undo)
      return kindView.undo(object, session, options, (request, judge) =>
        follow(session, kindView, request, options, patience(options), judge),
      );
    const kind = withArticle(kindView.kind.resource.kind);
    throw new Error(`cannot undo ${nameOf(kindView, object)}: ${kind} has nothing to go back to`);
  }

  const { delivery, plan } = planned;
  const { workload } = delivery;
  const dryRun = options.dryRun ? 'This is a dry run. Otherwise: ' : '';
  print(
    [[`${dryRun}${referenceTo(workload)} ${plan.effect}`]],
    options.output ? process.stderr : process.stdout,
  );
  if (options.dryRun || options.wait === false) return ExitCode.done;
  const adjust = (view: View, latest: Delivery): View => ({ ...view, ...progressOf(plan, latest) });
  return followDelivery(
    session,
    delivery,
    options,
    patience(options),
    (latest) => endingOf(plan, latest),
    adjust,
  );
}

/** A workload's revision may show only in its status, which lags behind each apply. */
async function findObserved(session: Session, reference: Reference): ReturnType<typeof findDelivery> {
  for (const giveUpAt = Date.now() + OBSERVED_WITHIN_MS; ;) {
    const delivery = await findDelivery(session, reference);
    if (!delivery || delivery.workload.hasCurrentStatus || Date.now() >= giveUpAt) return delivery;
    await untilChanged(session.kube, delivery.workload.resource, delivery.workload.object, SECOND);
  }
}

function endingOf(
  { from, to, request }: UndoPlan,
  { workload, policy, release }: Delivery,
): Ending | undefined {
  if (policy && pendingUndo(policy)) return undefined;
  const { observedUndo, undoRefusal, stableRevision = to } = policy?.status ?? {};
  if (request !== undefined && request === observedUndo && undoRefusal)
    return { phase: 'Refused', outcome: 'Failed', message: undoRefusal };

  const { record, condition } = release ? readState(release) : {};
  if (condition?.reason === 'StableRevisionGone')
    return { phase: condition.reason, outcome: 'Failed', message: condition.message };
  const isReleasing = release !== undefined && !record?.abort && !(policy && undoOf(release));
  const released = isReleasing ? (pinOf(release) ?? record?.revision) : undefined;
  const applied = policy || !workload.hasCurrentStatus ? undefined : workload.revision;
  if (stableRevision !== to || [released, applied].some((each) => each && ![from, to].includes(each)))
    return { phase: 'Superseded', outcome: 'Cancelled', message: 'Another version has been applied since' };

  const back = workload.hasCurrentStatus ? workload.rollBack(to) : undefined;
  const isSettled = condition?.reason === 'Aborted' && record?.stable === to;
  if (back?.strays !== 0 || (back.ready + workload.excused < workload.replicas && !isSettled))
    return undefined;
  const message = `${describeImages(workload.templateOf(to))} is on all of its ${counted(workload.replicas, 'pod')}`;
  return { phase: 'RolledBack', outcome: 'Succeeded', message };
}

/** In pods, since the batches of the release play no part. */
function progressOf({ to }: UndoPlan, { workload }: Delivery): Partial<View> {
  return { rows: [], progress: { done: workload.rollBack(to)?.ready ?? 0, total: workload.replicas } };
}
