import type { KubeObject } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { OUTAGE_MS } from '../../api/request.js';
import { formatMemory, readMemory } from '../../api/static-pods/record.js';
import { type Condition, RECORD } from '../../api/static-pods/wire.js';
import { quoted, warningsOf } from '../../domain/core/pod-cause.js';
import { assess, type Assessment, nodesOf, type Post } from '../../domain/static-pods/assessment.js';
import { lacksReason } from '../../domain/static-pods/containers.js';
import { type Progress, verdictOn } from '../../domain/static-pods/kinds.js';
import type { KubeClient } from '../../kube/client.js';
import { KubeError } from '../../kube/errors.js';
import type { MergePatch } from '../../kube/merge-patch.js';
import type { ActivityContext } from '../engine/context.js';

/** Each costs a list of Events, and the pods of one manifest tend to have the same trouble. */
const PODS_EXPLAINED = 5;

export interface Deployment {
  namespace: string;
  staticPodName: string;
  nodes: Pick<Post, 'node' | 'nodeDownSince' | 'nodeMessage'>[];
  graceMs: number;
}

/** The part of a pass that both modes share: reads the pods, and keeps the clocks. Resolves to the object as it is then. */
export async function survey<T extends KubeObject>(
  context: ActivityContext<T>,
  object: T,
  { namespace, staticPodName, nodes, graceMs }: Deployment,
): Promise<Assessment & { posts: Post[]; object: T }> {
  const { kube, now, outage } = context;
  const posts = await Promise.all(
    nodes.map(async (node): Promise<Post> => {
      const podName = `${staticPodName}-${node.node}`;
      try {
        return { ...node, podName, pod: await kube.find(pods, { namespace, name: podName }) };
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        return { ...node, podName, error: error.message };
      }
    }),
  );

  const unexplained = posts.filter(({ pod }) => pod && lacksReason(pod, now)).slice(0, PODS_EXPLAINED);
  for (const post of unexplained) post.warning = post.pod && (await latestWarning(kube, post.pod));

  const before = readMemory(object);
  // Two failed reads with an outage between them are not a minute of failures.
  if (outage && outage.ms >= OUTAGE_MS) before.unreadableSince = undefined;
  const assessment = assess(posts, before, graceMs, now);
  const saved = await remember(context, object, formatMemory(object, assessment.memory));
  // After the write: a pass that loses a race for it is run again, and would tell twice.
  if (assessment.event)
    await context.recordEvent({ ...assessment.event, occasion: object.metadata.resourceVersion });
  return { ...assessment, posts, object: saved };
}

/** A pass goes on without it, since the pod's health is known either way. */
async function latestWarning(kube: KubeClient, { metadata }: Pod): Promise<string | undefined> {
  // The kubelet's Events name the static pod, whose UID is not its mirror's.
  const uid = metadata.annotations?.['kubernetes.io/config.mirror'] ?? metadata.uid;
  try {
    const [latest] = await warningsOf(kube, { metadata: { ...metadata, uid } });
    return latest && `${latest.reason ?? ''}: ${quoted(latest.message ?? '')}`;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return undefined;
  }
}

/** Reading it again instead could bring a newer spec than the one that was surveyed. */
async function remember<T extends KubeObject>(
  { kube, resource }: ActivityContext<T>,
  object: T,
  record: string | undefined,
): Promise<T> {
  if (object.metadata.annotations?.[RECORD] === record) return object;
  const patch: MergePatch<KubeObject> = { metadata: { annotations: { [RECORD]: record ?? null } } };
  return kube.patch(resource, object, patch as MergePatch<T>);
}

export function progressOf(conditions: Condition[] | undefined, posts: Post[], until?: number): Progress {
  const { phase, message } = verdictOn(conditions, nodesOf(posts));
  return { stage: 'Watching', phase, message: message?.split('\n')[0]?.slice(0, 200), until };
}
