import { canonicalJson, mark } from '../../../api/core/change.js';
import { LIMITS, overLimit, oversizedAnnotations } from '../../../api/core/limits.js';
import { hasFinalizer, isDeleting } from '../../../api/core/meta.js';
import { didYouMean } from '../../../api/core/names.js';
import { isRecordDamaged, type OpsRecord, readRecord } from '../../../api/ops-request/record.js';
import { Annotation, Label, OPS_FINALIZER, type Phase } from '../../../api/ops-request/wire.js';
import { RUN_LABEL } from '../../../api/runbook-run/wire.js';
import type { Decide } from '../../decision.js';
import { isPending, isUnderWay, stageOf } from '../lifecycle.js';
import { requestLabels } from '../neighbours.js';
import { findTarget, targetsOf } from '../observed.js';
import { operationOf, operationsOf } from '../operations/index.js';
import type { Awaitable } from '../operations/operation.js';
import type { OpsResult } from '../result.js';
import { resolveSpec } from '../spec-at-turn.js';
import {
  cancelled,
  clusterNotFound,
  failed,
  RECEIVED,
  refused,
  statusOf,
  typeNotSupported,
  withConditions,
} from '../status.js';
import { type Context, end, note, type OperationContext, type OpsDecision, recordOf } from './context.js';

type Rule<A extends unknown[] = []> = (step: OperationContext, ...args: A) => Awaitable<OpsDecision>;

/** How every step before the end begins. `rule` decides only for a request that can go on, and is in one of `phases`. */
export function inPhase<A extends unknown[] = []>(
  phases: Phase[],
  rule: Rule<A>,
): Decide<Context, OpsResult, A> {
  return (step, ...args) => {
    const ifDue: Rule = (checked) =>
      phases.includes(checked.object.status?.phase ?? 'Pending')
        ? rule(checked, ...args)
        : { result: { stage: stageOf(checked.object) } };
    // Adoption has a pass of its own, so that it is saved even if the rule is refused a read.
    const next: Decide<Context, OpsResult> = (adopted) => beforeAdoption(adopted) ?? check(adopted, ifDue);
    return beforeAdoption(step) ?? adopt(step, next) ?? check(step, ifDue);
  };
}

/** What a request carries out, whatever is done to its spec from then on. */
export function frozen({ object, observed: { cluster, frozenSpec } }: Context): OpsRecord['started'] {
  const field = operationOf(object)?.field;
  const orders = field ? { [field]: frozenSpec[field] } : {};
  return { clusterName: cluster.metadata.name, clusterUid: cluster.metadata.uid, orders };
}

function beforeAdoption(step: Context): OpsDecision | undefined {
  const { object: request, observed } = step;
  const { dialect } = observed;
  if (isDeleting(observed.cluster) && dialect.goesWithCluster && !operationOf(request)?.ownsCluster) {
    const message = `Cluster ${observed.clusterName} is being deleted`;
    return {
      changes: [{ do: 'delete', resource: dialect.requests, object: request }],
      result: { stage: 'Ended', outcome: 'Deleted', message },
    };
  }
  // There may be no room for the record.
  const oversized = isPending(request) && !readRecord(request) && oversizedAnnotations(request);
  if (oversized) return end(step, refused(oversized));
  // What it had begun, and on which Cluster, can no longer be known.
  return isUnderWay(request) && isRecordDamaged(request)
    ? end(step, failed(`annotation ${Annotation.record} cannot be read. What was written stands`))
    : undefined;
}

/** The finalizer, the record, the labels and the owner, in our first write. `undefined` if it has them, and a phase. */
function adopt(step: Context, next: OpsDecision['next']): OpsDecision | undefined {
  const { object, state, observed, now } = step;
  const { metadata } = state;
  const { clusters, labels, waiting } = observed.dialect;
  if (!hasFinalizer(state, OPS_FINALIZER) && !isDeleting(state))
    metadata.finalizers = [...(metadata.finalizers ?? []), OPS_FINALIZER];
  const isInherited = observed.hasCluster && isUnderWay(state) && !recordOf(step).started;
  note(step, isInherited ? { started: frozen(step) } : {});
  mark(state, 'labels', requestLabels(state));
  if (observed.hasCluster) {
    const { name, uid } = observed.cluster.metadata;
    const { apiVersion, kind } = clusters;
    mark(state, 'labels', { [Label.cluster]: name, [labels.opsType]: state.spec?.type });
    // One that a run has made goes with that run, which a second owner would prevent.
    if (!metadata.labels?.[RUN_LABEL] && !metadata.ownerReferences?.some((owner) => owner.uid === uid))
      (metadata.ownerReferences ??= []).push({ apiVersion, kind, name, uid });
  }
  if (!state.status?.phase)
    state.status = withConditions(
      { ...statusOf(state), phase: 'Pending' },
      [{ ...waiting, message: RECEIVED }],
      now,
    );
  else if (canonicalJson(metadata) === canonicalJson(object.metadata)) return undefined;
  return { state, result: { stage: stageOf(state) }, next };
}

async function check(step: Context, rule: Rule): Promise<OpsDecision> {
  const { object: request, observed } = step;
  const { cluster, clusterName, dialect } = observed;
  const type = request.spec?.type ?? '';
  const operation = operationOf(request);
  if (!operation) {
    const served = [...operationsOf(request).keys()].join(', ');
    return end(step, typeNotSupported(`spec.type: ${type} is not served; these are: ${served}`));
  }
  const isYetToBeMade = operation.ownsCluster && request.status?.phase !== 'Running';
  if (!observed.hasCluster && !isYetToBeMade)
    return end(step, clusterNotFound(`spec.${dialect.clusterField}: there is no Cluster "${clusterName}"`));
  if (isPending(request) && request.spec?.cancel) return end(step, cancelled('Cancelled before it started'));

  const named = operation.components(observed.frozenSpec, cluster);
  const excess =
    isPending(request) && overLimit(`spec.${operation.field}`, named.length, LIMITS.components, 'components');
  if (excess) return end(step, refused(excess));
  const unknown = named.find(({ name }) => !findTarget(cluster, name));
  if (unknown) {
    const names = targetsOf(cluster).map(({ name }) => name);
    const message = `${unknown.field}: Cluster ${clusterName} has no component or sharding "${unknown.name}"${didYouMean(names, unknown.name)}`;
    return end(step, isPending(request) ? refused(message) : failed(message));
  }
  const mistake = isPending(request) && (await resolveSpec(observed));
  if (mistake) return end(step, mistake);

  const decision = await rule({ ...step, operation });
  const title = `${type} of ${[...new Set(named.map(({ name }) => name))].join(', ') || clusterName}`;
  const phase = (decision.state ?? request).status?.phase;
  return { ...decision, result: { phase, title, ...decision.result } };
}
