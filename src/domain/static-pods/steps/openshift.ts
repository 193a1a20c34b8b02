import { isRecord, parseJson } from '../../../api/core/annotations.js';
import { canonicalJson, type Change, type Reader } from '../../../api/core/change.js';
import type { EventSpec } from '../../../api/core/objects.js';
import { SECOND } from '../../../api/core/time.js';
import { DEFAULT_GRACE_SECONDS } from '../../../api/static-pods/schema.js';
import { clusterOperators, DEGRADED, type StaticPodOperator } from '../../../api/static-pods/wire.js';
import { setConditions } from '../../conditions.js';
import { valueAt } from '../../core/writers.js';
import type { Decide, Decision as DecisionOf } from '../../decision.js';
import type { Assessment, NodeStatus } from '../assessment.js';
import type { OpenShiftTarget, StaticPodResult } from '../kinds.js';
import { assessAndRecord, type Context, resultOf } from './context.js';

export type OpenShiftContext = Context<
  StaticPodOperator,
  { target: OpenShiftTarget; reader: Reader; nodes: () => Promise<NodeStatus[]> }
>;
type Decision = DecisionOf<OpenShiftContext, StaticPodResult>;
type Assessed = Assessment & { nodes: NodeStatus[] };

/** Saves the record, then the condition, then the versions. The pods are read only once for all three. */
export async function checkOpenShift(step: OpenShiftContext): Promise<Decision> {
  const { object, state, observed } = step;
  const nodes = await observed.nodes();
  const { events, ...assessment } = assessAndRecord(step, nodes, DEFAULT_GRACE_SECONDS * SECOND);
  const assessed = { ...assessment, nodes };
  if (canonicalJson(state.metadata) === canonicalJson(object.metadata)) return saveCondition(step, assessed);
  return { ...andThen(step, [], (later) => saveCondition(later, assessed)), intent: state, events };
}

/** A step that is out of time before `next` is run again at once. */
function andThen(
  { object, now }: OpenShiftContext,
  changes: Change[],
  next: Decide<OpenShiftContext, StaticPodResult>,
): Decision {
  return { changes, next, carriesOver: true, result: resultOf(object.status?.conditions, [], now) };
}

async function saveCondition(
  step: OpenShiftContext,
  assessed: Assessed,
  hasApplied = false,
): Promise<Decision> {
  const { object, observed, now } = step;
  const { health, nodes, recheckAt } = assessed;
  const before = object.status?.conditions;
  if (!health) return { result: resultOf(before, nodes, recheckAt) };
  const conditions = setConditions(before, [{ type: DEGRADED, ...health }], now);
  const result = resultOf(conditions, nodes, recheckAt);
  const next = (later: OpenShiftContext): Promise<Decision> => saveVersions(later, assessed, result);
  if (canonicalJson(conditions) === canonicalJson(before)) return next(step);

  const { resource } = observed.target.kind;
  // Applying cannot remove a reason that another manager has written.
  if (hasApplied || (conditions.length > 1 && !mergesConditions(object)))
    return andThen(step, [{ do: 'patchStatus', resource, object, status: { conditions } }], next);
  // As upstream's own field manager, or the reason and message that it has left would outlive our leaving them out.
  const fieldManager = `${observed.target.operand}-StaticPodState`;
  const status = { conditions: conditions.filter(({ type }) => type === DEGRADED) };
  const change: Change = { do: 'applyStatus', resource, object, status, fieldManager };
  return andThen(step, [change], (later) => saveCondition(later, assessed, true));
}

/** Under a CRD that does not key the list by type, applying one condition would erase all the others. */
function mergesConditions({ metadata }: StaticPodOperator): boolean {
  // An item of a keyed list is owned as `k:{"type":"Available"}`.
  const isByType = (key: string): boolean =>
    key.startsWith('k:') && valueAt(parseJson(key.slice(2)), 'type') !== undefined;
  return (metadata.managedFields ?? []).some(({ fieldsV1 }) => {
    const owned = valueAt(fieldsV1, 'f:status.f:conditions');
    return isRecord(owned) && Object.keys(owned).some(isByType);
  });
}

/** The list is atomic and has other writers, so it is written whole and guarded. */
async function saveVersions(
  step: OpenShiftContext,
  assessed: Assessed,
  result: StaticPodResult,
): Promise<Decision> {
  const { target, reader } = step.observed;
  const { operand: name, kind } = target;
  const {
    image,
    operandVersion = '',
    operatorVersion = '',
  } = step.settings.openshift[kind.resource.kind] ?? {};
  const ours = [
    { name, version: operandVersion },
    { name: 'operator', version: operatorVersion },
  ].filter(({ version }) => version !== '');
  if (image === undefined || assessed.settledImage !== image || ours.length === 0) return { result };

  const operator = await reader.find(clusterOperators, { name });
  if (!operator) {
    const manifest = { metadata: { name }, spec: {} };
    const change: Change = { do: 'create', resource: clusterOperators, manifest };
    return andThen(step, [change], (later) => saveVersions(later, assessed, result));
  }
  const before = new Map((operator.status?.versions ?? []).map((each) => [each.name, each]));
  const changed = ours.filter((each) => before.get(each.name)?.version !== each.version);
  if (changed.length === 0) return { result };

  const versions = [...new Map([...before, ...changed.map((each) => [each.name, each] as const)]).values()];
  const events = changed.map((each): EventSpec => ({
    type: 'Normal',
    reason: 'OperatorVersionChanged',
    message: `clusteroperator/${name} version "${each.name}" changed from "${before.get(each.name)?.version ?? ''}" to "${each.version}"`,
    occasion: operator.metadata.resourceVersion,
  }));
  const change: Change = {
    do: 'patchStatus',
    resource: clusterOperators,
    object: operator,
    status: { versions },
  };
  return { changes: [change], events, result };
}
