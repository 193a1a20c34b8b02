import type { ReleaseRecord } from '../../api/batch-release/record.js';
import {
  Annotation,
  type BatchRelease,
  type Style,
  STYLES,
  type WorkloadRef,
} from '../../api/batch-release/wire.js';
import { matchChoice } from '../../api/core/annotations.js';
import { findWorkloadType, groupOf, type WorkloadType } from '../../api/workloads.js';
import { workloadTypeOf } from '../workloads/workload-ref.js';
import { invalid, isCondition, type ReleaseCondition } from './condition.js';

/** The workload that a release is for, and how it is released. */
export interface Target {
  type: WorkloadType;
  name: string;
  style: Style;
  /** Once it has been claimed. */
  uid?: string;
}

export function workloadRefOf({ spec }: BatchRelease): WorkloadRef | undefined {
  return spec?.workloadRef ?? spec?.targetReference?.workloadRef;
}

export function statedTarget(release: BatchRelease): Target | ReleaseCondition {
  const ref = workloadRefOf(release);
  if (!ref) return invalid('spec.workloadRef', undefined, 'the apiVersion, kind and name of a workload');
  const type = workloadTypeOf(ref);
  if (isCondition(type)) return type;

  const plan = release.spec?.releasePlan;
  const [field, typed] = plan?.rollingStyle
    ? ['spec.releasePlan.rollingStyle', plan.rollingStyle]
    : [`annotation ${Annotation.rollingStyle}`, release.metadata.annotations?.[Annotation.rollingStyle]];
  const byDefault = plan?.enableExtraWorkloadForCanary ? 'Canary' : 'Partition';
  const style = typed ? matchChoice(STYLES, typed) : byDefault;
  if (!style) return invalid(field, typed, STYLES.join(', '));
  if (style === 'BlueGreen' && !type.styles.includes('BlueGreen')) {
    return invalid(field, typed, `Partition for a ${type.resource.kind}`);
  }
  return { type, name: ref.name, style: type.styles.includes(style) ? style : 'Partition' };
}

export function claimedTarget(record: ReleaseRecord | undefined): Target | undefined {
  const claimed = record?.workload;
  const type = claimed && findWorkloadType(claimed.apiVersion, claimed.kind);
  return type && { type, name: claimed.name, style: claimed.style, uid: claimed.uid };
}

/** What is wrong with the target in the spec, given what has been claimed. */
export function targetProblem(
  stated: Target | ReleaseCondition,
  claimed: Target | undefined,
): ReleaseCondition | undefined {
  if (!claimed) return isCondition(stated) ? stated : undefined;
  const keyOf = ({ type: { resource }, name }: Target): string =>
    `${groupOf(resource.apiVersion)}/${resource.kind}/${name}`;
  if (!isCondition(stated) && keyOf(stated) === keyOf(claimed) && stated.style === claimed.style)
    return undefined;
  const message =
    'spec.workloadRef and spec.releasePlan.rollingStyle cannot change after the claim; ' +
    `expected ${nameOf(claimed)} in ${claimed.style} style`;
  return { reason: 'InvalidPlan', message };
}

export function nameOf({ type, name }: Target): string {
  return `${type.resource.kind} ${name}`;
}
