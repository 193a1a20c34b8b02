import type { BatchRelease } from '../../src/api/batch-release/wire.js';
import * as admission from '../../src/api/container-recreate/record.js';
import type { ContainerRecreateRequest } from '../../src/api/container-recreate/wire.js';
import type { Deployment } from '../../src/api/core/apps.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import type { Pod } from '../../src/api/core/objects.js';
import { newRecord, readRecord } from '../../src/api/ops-request/record.js';
import { Annotation, type OpsRequest } from '../../src/api/ops-request/wire.js';
import { statusSchema as policyStatus } from '../../src/api/release-policy/schema.js';
import type { ReleasePolicy } from '../../src/api/release-policy/wire.js';
import { kindKeyOf } from '../../src/api/request.js';
import { formatMemory, readMemory } from '../../src/api/static-pods/record.js';
import { statusSchema as restartStatus } from '../../src/api/workload-restart/schema.js';
import type { WorkloadRestart } from '../../src/api/workload-restart/wire.js';
import { withApprovals } from '../../src/domain/batch-release/approval.js';
import { isCondition } from '../../src/domain/batch-release/condition.js';
import { readControls } from '../../src/domain/batch-release/controls.js';
import { pinOf } from '../../src/domain/batch-release/pin.js';
import { readPlan } from '../../src/domain/batch-release/plan.js';
import { readState, writeState } from '../../src/domain/batch-release/status.js';
import { currentCondition, writeCondition } from '../../src/domain/conditions.js';
import { statedPlan } from '../../src/domain/container-recreate/admission.js';
import * as recreate from '../../src/domain/container-recreate/lifecycle.js';
import { held, holdingRequests } from '../../src/domain/container-recreate/readiness-gate.js';
import { isHeldByUs } from '../../src/domain/image-namespace/lifecycle.js';
import * as operation from '../../src/domain/ops-request/lifecycle.js';
import { formatQueue, parseQueue } from '../../src/domain/ops-request/queue.js';
import { owningPolicyOf } from '../../src/domain/release-policy/lifecycle.js';
import { wasRejected } from '../../src/domain/release-policy/revisions.js';
import { resultOf as restartResultOf } from '../../src/domain/workload-restart/lifecycle.js';
import { savedOriginals } from '../../src/domain/workloads/blue-green.js';
import { claimantOf, claimBy } from '../../src/domain/workloads/claim.js';
import { ownStrategy, takeOverReplicaSets } from '../../src/domain/workloads/deployment-strategy.js';
import { KINDS } from '../../src/operator/kinds.js';

// All that these tests know of `src`. When the code moves, change this file and never a stored meaning.

export interface Meaning {
  /** Of a kind that we serve. */
  phase?: string;
  [fact: string]: unknown;
}

interface Format<T> {
  read(object: T): object;
  /** Writes what it reads onto the object again, with the code that writes it in a cluster. */
  rewrite?(object: T): void;
}

const format = <T extends KubeObject>(parts: Format<T>): Format<KubeObject> => parts;

function annotate({ metadata }: KubeObject, key: string, value: string | undefined): void {
  if (metadata.annotations) Object.assign(metadata.annotations, { [key]: value });
}

function rewriteCondition(object: ReleasePolicy | WorkloadRestart): void {
  const condition = currentCondition(object);
  if (condition) object.status!.conditions = writeCondition(object, condition, 0).conditions;
}

const workload = format({
  read: (object) => ({
    claimant: claimantOf(object),
    policy: owningPolicyOf(object),
    originals: savedOriginals(object),
  }),
  rewrite(object) {
    const claimant = claimantOf(object);
    if (claimant) Object.assign(object.metadata.annotations!, claimBy(claimant));
  },
});

const staticPods = format({
  read: (object) => ({ memory: readMemory(object) }),
  rewrite: (object) => annotate(object, 'sandglass.dev/record', formatMemory(object, readMemory(object))),
});

const FORMATS: Record<string, Format<KubeObject> | undefined> = {
  BatchRelease: format<BatchRelease>({
    read(release) {
      const [{ condition, ...rest }, plan] = [readState(release), readPlan(release.spec?.releasePlan)];
      // The recorded lines have this name for it.
      const state = { ...rest, situation: condition };
      const planned = !isCondition(plan) && {
        controls: readControls(release, plan.batches.length),
        waitsAfter: withApprovals(plan, release, state.record).partition,
      };
      return { state, ...planned, pin: pinOf(release), policy: owningPolicyOf(release) };
    },
    rewrite(release) {
      if (!release.status) return;
      const status = writeState(release, readState(release), 0);
      // The first release had no such condition.
      const conditions = status.conditions?.filter(({ type }) => type !== 'Ended');
      release.status = { ...status, conditions, observedGeneration: release.status.observedGeneration };
    },
  }),
  ContainerRecreateRequest: format<ContainerRecreateRequest>({
    read(request) {
      const record = admission.readRecord(request);
      return {
        record,
        statedPlan: statedPlan(request),
        drainedAt: record && recreate.drainedAt(request, record.plan),
        needsRelease: recreate.needsRelease(request),
        expiresAt: recreate.expiresAt(request),
      };
    },
    rewrite(request) {
      const record = admission.readRecord(request);
      annotate(request, 'sandglass.dev/admitted', record && admission.writeRecord(request, record));
    },
  }),
  OpsRequest: format<OpsRequest>({
    read: (request) => ({
      record: readRecord(request),
      dependencies: operation.dependenciesOf(request),
      timesOutAt: operation.timesOutAt(request),
      expiresAt: operation.expiresAt(request),
    }),
    rewrite(request) {
      const record = readRecord(request);
      annotate(request, Annotation.record, record && JSON.stringify({ ...newRecord(request, 0), ...record }));
    },
  }),
  ReleasePolicy: format<ReleasePolicy>({
    read: ({ status = {} }) => ({
      status: { ...policyStatus.parse(status), conditions: undefined },
      isRejected: wasRejected(status, status.currentRevision),
    }),
    rewrite: rewriteCondition,
  }),
  WorkloadRestart: format<WorkloadRestart>({
    read: (restart) => ({
      status: { ...restartStatus.parse(restart.status ?? {}), conditions: undefined },
      stage: restartResultOf(restart).stage,
      until: restartResultOf(restart).until,
    }),
    rewrite: rewriteCondition,
  }),
  StaticPodMonitor: staticPods,
  Etcd: staticPods,
  ImageNamespace: format({ read: (object) => ({ isHeld: isHeldByUs(object) }) }),
  Deployment: format<Deployment>({
    read: (deployment) => ({ ...workload.read(deployment), ownStrategy: ownStrategy(deployment) }),
    rewrite(deployment) {
      workload.rewrite?.(deployment);
      const saved = deployment.metadata.annotations?.['rollouts.kruise.io/deployment-strategy'];
      if (saved)
        takeOverReplicaSets(deployment, (JSON.parse(saved) as { partition: string | number }).partition);
    },
  }),
  StatefulSet: workload,
  DaemonSet: workload,
  Pod: format<Pod>({
    read: (pod) => ({ heldBy: holdingRequests(pod) }),
    rewrite(pod) {
      for (const name of holdingRequests(pod)) {
        const [gate] = held({ ...pod, status: {} }, { namespace: pod.metadata.namespace, name }, 0)!;
        pod.status!.conditions!.find(({ type }) => type === gate!.type)!.message = gate!.message;
      }
    },
  }),
  Cluster: format({
    read: ({ metadata }) => ({ queue: parseQueue(metadata.annotations?.[Annotation.queue]) }),
    rewrite: (cluster) =>
      annotate(
        cluster,
        Annotation.queue,
        formatQueue(parseQueue(cluster.metadata.annotations?.[Annotation.queue])!),
      ),
  }),
};

const SERVED = KINDS.map(({ routes }) => routes.kind);
export const SERVED_KINDS = SERVED.map(kindKeyOf);
export const REWRITTEN_KINDS = [
  ...Object.keys(FORMATS).filter((kind) => 'rewrite' in FORMATS[kind]!),
  'OpsRequest.legacy',
];

function servedKindOf({ apiVersion, kind }: KubeObject) {
  return SERVED.find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind);
}

/** It tells the two dialects of OpsRequest apart. */
export function kindOf(object: KubeObject): string {
  const served = servedKindOf(object);
  return served ? kindKeyOf(served) : object.kind!;
}

/** What this build makes of a stored object. Titles and messages that it composes are left out, as they may improve. */
export function meaningOf(object: KubeObject): Meaning {
  const served = servedKindOf(object);
  const { phase, progress, outcome } = served?.summarise(object) ?? {};
  const common = {
    phase,
    progress,
    outcome,
    hasWork: served?.hasWork(object),
    target: served?.targetOf(object),
  };
  return JSON.parse(JSON.stringify({ ...common, ...FORMATS[object.kind!]?.read(object) })) as Meaning;
}

/** The object, after this build has read its records and written them again. */
export function rewritten(object: KubeObject): KubeObject {
  const copy = structuredClone(object);
  FORMATS[object.kind!]?.rewrite?.(copy);
  return copy;
}
