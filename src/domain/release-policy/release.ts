import {
  type BatchRelease,
  batchReleases,
  Control,
  type Style,
  STYLES,
} from '../../api/batch-release/wire.js';
import { A_PORTION, parseAmount, parsePortion } from '../../api/core/amount.js';
import { matchChoice } from '../../api/core/annotations.js';
import { annotate, type Change, edit, mark } from '../../api/core/change.js';
import { type IntOrString, ownedBy } from '../../api/core/meta.js';
import { expectedDuration, parseDuration } from '../../api/core/time.js';
import { labelValueOf, WORKS_ON } from '../../api/core/works-on.js';
import {
  POLICY_LABEL,
  POLICY_UID_LABEL,
  releasePolicies,
  type ReleasePolicy,
  type Spec,
} from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { invalid, isCondition, type ReleaseCondition } from '../batch-release/condition.js';
import { expectedSoak, readSoaks } from '../batch-release/controls.js';
import { idleBatch } from '../batch-release/growth.js';
import { readState } from '../batch-release/status.js';
import { parseTraffic } from '../traffic/spec.js';
import { accessMarks } from './access.js';

// The BatchRelease that a policy's spec comes to.

const BY_BATCH: string[] = [Control.soak, Control.approveAfter];

/** What would make its releases invalid, in the names of the policy's own fields. */
export function specProblem(spec: Spec, type: WorkloadType): ReleaseCondition | undefined {
  const { batches, failureThreshold = 0, soak, batchDeadline, approveAfter = [] } = spec;
  const rollingStyle = styleOf(spec);
  const amounts = batches.map(parsePortion);
  const bad = amounts.every((amount) => amount !== undefined)
    ? idleBatch(amounts)
    : { index: amounts.indexOf(undefined), expected: A_PORTION };
  if (bad) return invalid(`spec.batches[${bad.index}]`, batches[bad.index], bad.expected);
  if (parsePortion(failureThreshold) === undefined)
    return invalid('spec.failureThreshold', failureThreshold, A_PORTION);
  if (!readSoaks(soak, batches.length)) return invalid('spec.soak', soak, expectedSoak(soak, batches.length));
  if (batchDeadline?.trim() && !parseDuration(batchDeadline))
    return invalid('spec.batchDeadline', batchDeadline, expectedDuration(batchDeadline));
  if (approveAfter.some((batch) => batch > batches.length))
    return invalid('spec.approveAfter', approveAfter, `batch numbers from 1 to ${batches.length}`);
  if (!type.styles.includes(rollingStyle))
    return invalid(
      'spec.rollingStyle',
      rollingStyle,
      `${type.styles.join(' or ')} for a ${type.resource.kind}`,
    );
  return trafficProblem(spec, rollingStyle);
}

function trafficProblem({ traffic, smokeTests, batches }: Spec, style: Style): ReleaseCondition | undefined {
  if (!traffic)
    return smokeTests?.length ? invalid('spec.traffic', undefined, 'one, for spec.smokeTests') : undefined;
  if (style === 'Partition')
    return invalid('spec.rollingStyle', style, 'Canary or BlueGreen, for spec.traffic');
  const parsed = parseTraffic(traffic, batches.length, 'spec.traffic');
  return isCondition(parsed) ? parsed : undefined;
}

function styleOf({ rollingStyle = '' }: Spec): Style {
  return matchChoice(STYLES, rollingStyle) ?? 'Partition';
}

export function releaseName({ metadata }: ReleasePolicy, number: number): string {
  return `${metadata.name}-${number}`;
}

export function numberOf(release: string): number {
  return Number(/(?<!\d)\d+$/.exec(release)?.[0] ?? 0);
}

export interface Terms {
  revision: string;
  stable?: string;
  keepsStrategy: boolean;
  /** Further annotations. */
  marks?: Record<string, string | undefined>;
}

export function creation(
  policy: ReleasePolicy,
  type: WorkloadType,
  name: string,
  { revision, stable, keepsStrategy, marks }: Terms,
): Change {
  const { metadata, spec } = policy;
  const rollingStyle = styleOf(spec);
  const { annotations, traffic, plan } = releaseFieldsOf(spec, rollingStyle);
  const manifest = {
    metadata: {
      namespace: metadata.namespace,
      name,
      labels: {
        [POLICY_LABEL]: metadata.name,
        [POLICY_UID_LABEL]: metadata.uid,
        [WORKS_ON]: labelValueOf(spec.workloadRef.name),
      },
      ownerReferences: [ownedBy(releasePolicies, metadata)],
    },
    spec: {
      workloadRef: spec.workloadRef,
      releasePlan: { ...plan, rollingStyle, enableExtraWorkloadForCanary: false },
    },
  };
  mark(manifest, 'annotations', {
    ...annotations,
    ...traffic,
    ...marks,
    [Control.revision]: revision,
    [Control.stableRevision]: stable,
    [Control.keepStrategy]: keepsStrategy && rollingStyle === 'Partition' ? 'true' : undefined,
  });
  return { do: 'create', resource: batchReleases, manifest };
}

/** Brings an open release in line with an edited policy, but for what cannot change: its style, and the Service that it routes. */
export function amendment({ spec }: ReleasePolicy, release: BatchRelease): Change[] {
  const style = release.spec?.releasePlan.rollingStyle as Style;
  const { annotations, traffic, plan } = releaseFieldsOf(spec, style);
  const { phase, record } = readState(release);
  const hasBegun = record.routing !== undefined || (phase !== 'Preparing' && !record.abort);
  const takesTraffic =
    style !== 'Partition' && (!hasBegun || record.routing?.service === spec.traffic?.service);
  // Its weights are for the batches that it has.
  if (record.routing && !takesTraffic)
    return annotate(
      batchReleases,
      release,
      Object.fromEntries(Object.entries(annotations).filter(([key]) => !BY_BATCH.includes(key))),
    );
  return edit(batchReleases, release, (copy) => {
    mark(copy, 'annotations', { ...annotations, ...(takesTraffic && traffic) });
    Object.assign(copy.spec?.releasePlan ?? {}, plan);
  });
}

interface ReleaseFields {
  annotations: Record<string, string | undefined>;
  /** More annotations. */
  traffic: Record<string, string | undefined>;
  plan: { batches: { canaryReplicas: IntOrString }[]; failureThreshold?: IntOrString };
}

function releaseFieldsOf(spec: Spec, style: Style): ReleaseFields {
  // Pods that the last batch leaves would otherwise be updated outside any. A canary is replaced in any case.
  const isShort = style !== 'Canary' && parseAmount(spec.batches.at(-1) ?? 0) !== '100%';
  const batches = isShort ? [...spec.batches, '100%'] : spec.batches;
  const weights = spec.traffic?.weights;
  const soaks = spec.soak?.replace(/,\s*$/, '').split(',') ?? [];
  const lacksOne = soaks.length > 1 && soaks.length < batches.length - 1;
  const listed = (values: unknown[] = []): string | undefined =>
    values.length > 0 ? values.join(',') : undefined;
  return {
    annotations: {
      ...accessMarks(spec),
      [Control.soak]: listed(lacksOne ? [...soaks, 0] : soaks),
      [Control.batchDeadline]: spec.batchDeadline,
      [Control.onFailure]: spec.onFailure ?? 'Rollback',
      [Control.checks]: listed(spec.checks),
      [Control.window]: spec.window,
      [Control.approveAfter]: listed(spec.approveAfter),
    },
    traffic: {
      [Control.traffic]:
        spec.traffic &&
        JSON.stringify({ ...spec.traffic, weights: isShort && weights ? [...weights, 100] : weights }),
      [Control.smokeTests]: listed(spec.smokeTests),
    },
    plan: {
      batches: batches.map((canaryReplicas) => ({ canaryReplicas })),
      failureThreshold: spec.failureThreshold,
    },
  };
}
