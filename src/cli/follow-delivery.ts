import type { KubeObject } from '../api/core/meta.js';
import { counted } from '../api/core/words.js';
import { currentCondition } from '../domain/conditions.js';
import { findCause, withCause } from '../domain/workloads/cause.js';
import { describeImages } from '../domain/workloads/images.js';
import type { KubeClient } from '../kube/client.js';
import { ignoring } from '../kube/errors.js';
import { type Delivery, readDelivery, referenceTo } from './delivery.js';
import { type FollowOptions, followObject } from './follow.js';
import type { Session } from './session.js';
import { releaseView } from './views/batch-release.js';
import { viewOf } from './views/index.js';
import { pendingNote } from './views/pending.js';
import { policyView } from './views/release-policy.js';
import type { Headline, View } from './views/view.js';

/** How a command that follows a workload ends. */
export type Ending = Required<Pick<View, 'phase' | 'outcome' | 'message'>>;

/** Follows a workload through any number of releases, until `endingOf` has an answer. */
export function followDelivery(
  { kube }: Session,
  first: Delivery,
  options: FollowOptions,
  signal: AbortSignal,
  endingOf: (delivery: Delivery) => Ending | undefined,
  adjust: (view: View, delivery: Delivery) => View = (view) => view,
): Promise<number> {
  const { resource, object } = first.workload;
  const headline = headlineOf(first);
  let release: KubeObject | undefined = first.release;
  const look = async (latest: KubeObject): Promise<{ view: View; data: KubeObject }> => {
    const delivery = await readDelivery(kube, resource, latest);
    const ending = endingOf(delivery);
    release = delivery.release ?? release;
    const view = ending
      ? { ...headlineOf(delivery), ...ending, rows: [], notes: [] }
      : { ...adjust(await deliveryView(kube, delivery), delivery), outcome: undefined };
    const isPrinted = ending && options.output && release;
    const ended = isPrinted && (await kube.find(releaseView.kind.resource, isPrinted.metadata));
    return { view, data: ended ? ended : (release ?? latest) };
  };
  return followObject(kube, { resource, first: object, headline: () => headline, look }, options, signal);
}

/** Its open release, or else its policy, or else the workload alone. */
export async function deliveryView(kube: KubeClient, delivery: Delivery): Promise<View> {
  const { workload, policy, release } = delivery;
  const unseen = await unseenTemplate(kube, delivery);
  if (unseen) return unseen;
  if (release && !(policy && policyView.pending?.(policy))) return viewOf(releaseView, release, kube);
  if (policy) return viewOf(policyView, policy, kube);
  const { counts, replicas, isHeld } = workload;
  const cause = await ignoring(
    findCause(kube, workload, await workload.updatedPods(), kube.now()),
    'Forbidden',
  );
  const progress = `${counts.updatedReady} of ${counted(replicas, 'pod')} are updated and ready`;
  const message = isHeld
    ? `${progress}, and it is held with no release`
    : withCause(progress, cause?.description);
  return { ...headlineOf(delivery), message, rows: [], notes: [] };
}

/** A policy still reports on the template before, until an operator has looked. */
async function unseenTemplate(kube: KubeClient, delivery: Delivery): Promise<View | undefined> {
  const { workload, policy } = delivery;
  const { currentRevision, stableRevision } = policy?.status ?? {};
  if (!policy || !workload.hasCurrentStatus || workload.revision === currentRevision) return undefined;
  // A rollback may have put that one back, and a policy with a mistake says so itself.
  const condition = currentCondition(policy);
  const isStuck = condition?.type === 'Stalled' && condition.reason !== 'Rejected';
  if (workload.revision === stableRevision || isStuck) return undefined;
  const note = await pendingNote(kube, policy, 'the release of this template');
  const message = `policy/${policy.metadata.name} has not taken this template yet`;
  return { ...headlineOf(delivery), phase: 'Pending', message, rows: [], notes: [note] };
}

function headlineOf({ workload }: Delivery): Headline {
  const { namespace, name, creationTimestamp: createdAt } = workload.object.metadata;
  return {
    name: referenceTo(workload),
    namespace,
    target: `${workload.resource.kind}/${name}`,
    createdAt,
    title: describeImages(workload.object.spec.template),
    phase: 'Updating',
  };
}
