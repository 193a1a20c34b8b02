import { canonicalJson } from '../../api/core/change.js';
import { SECOND } from '../../api/core/time.js';
import { DEFAULT_GRACE_SECONDS } from '../../api/static-pods/schema.js';
import {
  clusterOperators,
  type Condition,
  type StaticPodOperator,
  type Version,
} from '../../api/static-pods/wire.js';
import { conditionOf, degradedIn } from '../../domain/static-pods/assessment.js';
import { isManaged, type OpenShiftTarget, type Progress } from '../../domain/static-pods/kinds.js';
import type { ActivityContext, Steps } from '../engine/context.js';
import { progressOf, survey } from './survey.js';

type Context = ActivityContext<StaticPodOperator>;

export function openShiftSteps(target: OpenShiftTarget): Steps<StaticPodOperator> {
  return { check: (context) => check(context, target) };
}

async function check(context: Context, target: OpenShiftTarget): Promise<Progress> {
  const found = await context.read();
  if (!found || !target.kind.hasWork(found)) return { stage: 'Gone' };
  if (!isManaged(found)) return { stage: 'Unmanaged', phase: 'Unmanaged' };

  const { object, posts, health, settledImage, recheckAt } = await survey(context, found, {
    ...target,
    nodes: (found.status?.nodeStatuses ?? []).map(({ nodeName }) => ({ node: nodeName })),
    graceMs: DEFAULT_GRACE_SECONDS * SECOND,
  });
  if (!health) return progressOf(object.status?.conditions, posts, recheckAt);
  const condition = conditionOf(health, object.status?.conditions, context.now);
  await saveCondition(context, target, object, condition);

  const {
    image,
    operandVersion = '',
    operatorVersion = '',
  } = context.settings.openshift[context.resource.kind] ?? {};
  const versions = [
    { name: target.operand, version: operandVersion },
    { name: 'operator', version: operatorVersion },
  ].filter(({ version }) => version !== '');
  if (settledImage !== undefined && settledImage === image && versions.length > 0)
    await saveVersions(context, target, versions);
  return progressOf([condition], posts, recheckAt);
}

/** As upstream's own field manager, or the reason and message that it has left would outlive our leaving them out. */
async function saveCondition(
  { kube, resource }: Context,
  { operand }: OpenShiftTarget,
  object: StaticPodOperator,
  condition: Condition,
): Promise<void> {
  const isSavedIn = ({ status }: StaticPodOperator): boolean =>
    canonicalJson(degradedIn(status?.conditions)) === canonicalJson(condition);
  if (isSavedIn(object)) return;
  const { name, resourceVersion } = object.metadata;
  const others = (object.status?.conditions ?? []).filter(({ type }) => type !== condition.type);
  const manifest = { metadata: { name, resourceVersion }, status: { conditions: [condition] } };
  const applied =
    others.length === 0 || mergesConditions(object)
      ? await kube.apply(resource, manifest, `${operand}-StaticPodState`, 'status')
      : object;
  // Applying also cannot remove a reason that another manager has written.
  if (!isSavedIn(applied))
    await kube.patch(resource, applied, { status: { conditions: [...others, condition] } }, 'status');
}

/** Under a CRD that does not key the list by type, applying one condition would erase all the others. */
function mergesConditions({ metadata }: StaticPodOperator): boolean {
  return 'managedFields' in metadata && JSON.stringify(metadata.managedFields).includes('"k:{\\"type\\":');
}

/** The list is atomic and has other writers, so it is written whole and guarded. */
async function saveVersions(
  context: Context,
  { operand: name }: OpenShiftTarget,
  ours: Version[],
): Promise<void> {
  const { kube } = context;
  const operator =
    (await kube.find(clusterOperators, { name })) ??
    (await kube.create(clusterOperators, { metadata: { name }, spec: {} }));
  const before = new Map((operator.status?.versions ?? []).map((each) => [each.name, each]));
  const changed = ours.filter((each) => before.get(each.name)?.version !== each.version);
  if (changed.length === 0) return;

  const versions = [...new Map([...before, ...changed.map((each) => [each.name, each] as const)]).values()];
  await kube.patch(clusterOperators, operator, { status: { versions } }, 'status');
  for (const each of changed) {
    const message = `clusteroperator/${name} version "${each.name}" changed from "${before.get(each.name)?.version ?? ''}" to "${each.version}"`;
    await context.recordEvent({
      type: 'Normal',
      reason: 'OperatorVersionChanged',
      message,
      occasion: operator.metadata.resourceVersion,
    });
  }
}
