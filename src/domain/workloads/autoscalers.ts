import { z } from 'zod';
import { Annotation, HPA_SUFFIX, type Style } from '../../api/batch-release/wire.js';
import { parseJson } from '../../api/core/annotations.js';
import {
  autoscalers,
  type Deployment,
  deployments,
  type HorizontalPodAutoscaler,
} from '../../api/core/apps.js';
import { type Change, edit, mark, type Reader } from '../../api/core/change.js';
import type { ObjectName } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { compareQuantities, parseQuantity, type Quantity } from '../../api/core/quantity.js';
import { MINUTE } from '../../api/core/time.js';
import { isPodLive, podTrouble } from '../core/pod.js';
import { listSelected, type Setting } from './workload.js';

// An autoscaler multiplies its reading by all the pods that match the selector, and sets `replicas` to that.
// With extra pods it would grow the workload round after round.

export interface ScaleTarget extends ObjectName {
  kind: string;
}

/** Its own targets, in the order of its metrics, and the ratio by which we have raised them. */
const savedSchema = z.object({
  targets: z.array(z.union([z.string(), z.number()])),
  pods: z.int().positive(),
  replicas: z.int().positive(),
});

/** Those that scale the workload, and those that we have pointed away from it. */
export async function findAutoscalers(
  reader: Reader,
  target: ScaleTarget,
): Promise<HorizontalPodAutoscaler[]> {
  const all = await reader.list(autoscalers, { namespace: target.namespace });
  const names = [target.name, target.name + HPA_SUFFIX];
  return all.filter(
    ({ spec: { scaleTargetRef: ref } }) => ref.kind === target.kind && names.includes(ref.name),
  );
}

/** A Deployment's autoscalers, and how many of its pods they will go on leaving out for being Pending. */
export interface Autoscaling {
  found: HorizontalPodAutoscaler[];
  stuck: number;
}

export async function loadAutoscaling(
  object: Deployment,
  setting: Setting,
  style: Style,
): Promise<Autoscaling> {
  const { reader, withAutoscalers, now } = setting;
  const target = { ...object.metadata, kind: deployments.kind };
  // BlueGreen always switches them off, and so need not count pods for them.
  if (style === 'BlueGreen') return { found: await findAutoscalers(reader, target), stuck: 0 };
  const found = withAutoscalers ? await findAutoscalers(reader, target) : [];
  const selected = found.length > 0 ? await listSelected(reader, pods, object) : [];
  const isStuck = (pod: Pod): boolean =>
    podTrouble(pod) !== undefined || now - Date.parse(pod.metadata.creationTimestamp) > MINUTE;
  const pending = selected.filter((pod) => isPodLive(pod) && pod.status?.phase === 'Pending');
  return { found, stuck: pending.filter(isStuck).length };
}

export function disableAutoscalers(found: HorizontalPodAutoscaler[], workload: string): Change[] {
  return found.flatMap((each) =>
    edit(autoscalers, each, (copy) => (copy.spec.scaleTargetRef.name = workload + HPA_SUFFIX)),
  );
}

/** Raises their targets by as much as the extra pods raise the product, so that they go on following the load. */
export function allowForExtraPods({ found, stuck }: Autoscaling, replicas: number, extra: number): Change[] {
  const counted = replicas === 0 ? 0 : replicas + Math.max(extra - stuck, 0);
  return found.flatMap((each) => edit(autoscalers, each, (copy) => setTargets(copy, counted, replicas)));
}

export function restoreAutoscalers(found: HorizontalPodAutoscaler[], workload: string): Change[] {
  return found.flatMap((each) =>
    edit(autoscalers, each, (copy) => {
      copy.spec.scaleTargetRef.name = workload;
      setTargets(copy, 1, 1);
    }),
  );
}

function setTargets(copy: HorizontalPodAutoscaler, pods: number, replicas: number): void {
  const saved = savedSchema.safeParse(parseJson(copy.metadata.annotations?.[Annotation.ownTargets])).data;
  const targets = perPodTargets(copy).map((target, index) => {
    const field = (['averageUtilization', 'averageValue'] as const).find((key) => key in target) ?? 'value';
    const [current = 0, before] = [target[field], saved?.targets[index]];
    // A value that is not the one we wrote is the user's newest word.
    const isOurs =
      saved &&
      before !== undefined &&
      compareQuantities(current, raised(before, saved.pods, saved.replicas)) === 0;
    const own = isOurs ? before : current;
    const wanted = pods === replicas ? own : raised(own, pods, replicas);
    if (compareQuantities(current, wanted) !== 0) target[field] = wanted;
    return own;
  });
  const isRaised = pods !== replicas && targets.length > 0;
  mark(copy, 'annotations', {
    [Annotation.ownTargets]: isRaised ? JSON.stringify({ targets, pods, replicas }) : undefined,
  });
}

type Target = Partial<Record<'averageUtilization' | 'averageValue' | 'value', Quantity>>;

/** An average of an object's or an external metric gives a number of replicas that no count of pods enters. */
function perPodTargets({ spec }: HorizontalPodAutoscaler): Target[] {
  return (spec.metrics ?? []).flatMap(({ resource, containerResource, pods, object, external }) => {
    const total = (object ?? external)?.target;
    return (resource ?? containerResource ?? pods)?.target ?? (total?.type === 'Value' ? total : []);
  });
}

/** A number is a percentage, and a string is a quantity. */
function raised(target: Quantity, pods: number, replicas: number): Quantity {
  if (typeof target === 'number') return Math.round((target * pods) / replicas);
  return `${((parseQuantity(target) ?? 0n) * BigInt(pods)) / BigInt(replicas) / 1_000_000n || 1n}m`;
}
