import { shortened } from '../../api/core/limits.js';
import { type Node, nodes } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { DEFAULT_GRACE_SECONDS } from '../../api/static-pods/schema.js';
import { DEGRADED, type StaticPodMonitor } from '../../api/static-pods/wire.js';
import { quoted } from '../../domain/core/pod-cause.js';
import { conditionOf, degradedIn, nodesOf, type Post } from '../../domain/static-pods/assessment.js';
import { isManaged, type Progress, staticPodMonitor, versionOf } from '../../domain/static-pods/kinds.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import type { ActivityContext } from '../engine/context.js';
import { progressOf, survey } from './survey.js';

type Context = ActivityContext<StaticPodMonitor>;
type Status = NonNullable<StaticPodMonitor['status']>;

/** Each pass reads every pod, and the status lists every node. */
const MAX_NODES = 500;

async function check(context: Context): Promise<Progress> {
  const found = await context.read();
  if (!found || !staticPodMonitor.hasWork(found)) return { stage: 'Gone' };
  if (!isManaged(found)) return { stage: 'Unmanaged', phase: 'Unmanaged' };
  const selected = await selectNodes(context, found);
  if (typeof selected === 'string') {
    await context.recordEvent({ type: 'Warning', reason: 'InvalidSpec', message: selected });
    const health = { status: 'Unknown', reason: 'InvalidSpec', message: selected } as const;
    return progressOf(await save(context, found, health, { ready: undefined, nodes: undefined }), []);
  }

  const { missingPodGraceSeconds = DEFAULT_GRACE_SECONDS, expectedImage, staticPodName } = found.spec;
  const { object, posts, health, settledImage, recheckAt } = await survey(context, found, {
    ...found.spec,
    nodes: selected.map((node) => ({ node: node.metadata.name, ...troubleOf(node) })),
    graceMs: missingPodGraceSeconds * SECOND,
  });
  if (!health) return progressOf(object.status?.conditions, posts, recheckAt);

  const listed = nodesOf(posts);
  const isExpected = settledImage !== undefined && (!expectedImage || settledImage === expectedImage);
  const conditions = await save(context, object, health, {
    nodes: listed,
    ready: `${listed.filter(({ ready }) => ready).length}/${listed.length}`,
    ...(isExpected && { versions: [{ name: staticPodName, version: versionOf(settledImage) }] }),
  });
  return progressOf(conditions, posts, recheckAt);
}

/** Text says why the selector cannot be used. */
async function selectNodes({ kube }: Context, { spec }: StaticPodMonitor): Promise<Node[] | string> {
  try {
    const selected = await kube.list(nodes, { labels: spec.nodeSelector });
    return selected.length > MAX_NODES
      ? `spec.nodeSelector selects ${selected.length} nodes, and a monitor takes ${MAX_NODES}`
      : selected;
  } catch (error) {
    if (hasReason(error, 'BadRequest')) return shortened(`spec.nodeSelector: ${messageOf(error)}`);
    throw error;
  }
}

function troubleOf({ metadata, status }: Node): Pick<Post, 'nodeDownSince' | 'nodeMessage'> {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return {};
  const nodeDownSince = Date.parse(ready?.lastTransitionTime ?? metadata.creationTimestamp);
  return { nodeDownSince, nodeMessage: quoted(ready?.message ?? '') };
}

async function save(
  context: Context,
  monitor: StaticPodMonitor,
  health: Parameters<typeof conditionOf>[0],
  fields: Status,
): Promise<Status['conditions']> {
  const { status: before, metadata } = monitor;
  const condition = conditionOf(health, before?.conditions, context.now);
  const conditions = [...(before?.conditions ?? []).filter(({ type }) => type !== DEGRADED), condition];
  const status = { ...before, ...fields, observedGeneration: metadata.generation, conditions };
  await context.kube.setStatus(context.resource, monitor, status);

  const was = degradedIn(before?.conditions)?.status;
  const occasion = metadata.resourceVersion;
  if (health.status === 'True' && was !== 'True')
    await context.recordEvent({
      type: 'Warning',
      reason: 'Degraded',
      message: health.message ?? '',
      occasion,
    });
  if (health.status === 'False' && was === 'True')
    await context.recordEvent({
      type: 'Normal',
      reason: 'Recovered',
      message: 'No static pod is failing',
      occasion,
    });
  return conditions;
}

export const staticPodMonitorSteps = { check };

export type StaticPodSteps = typeof staticPodMonitorSteps;
