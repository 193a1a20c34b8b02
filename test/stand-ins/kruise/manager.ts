import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import {
  type ApiResource,
  controllerOf,
  type KubeObject,
  type ObjectRef,
  refOf,
} from '../../../src/api/core/meta.js';
import { type Node, nodes, pods } from '../../../src/api/core/objects.js';
import { Cache } from '../../../src/kube/cache.js';
import { classify } from '../../../src/kube/errors.js';
import { Reflector, type Sink } from '../../../src/kube/reflector.js';
import { WorkQueue } from '../../../src/kube/work-queue.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { cloneSetController } from './clone-set.js';
import { installWorkloadCrds } from './crds.js';
import { daemonSetController } from './daemon-set.js';
import { reconcile } from './reconcile.js';
import { statefulSetController } from './stateful-set.js';
import type { Controller, Workload } from './workload.js';

const CONTROLLERS: Controller<Workload>[] = [cloneSetController, statefulSetController, daemonSetController];

export interface KruiseStandIn {
  /** The CRDs, workloads and pods stay. */
  stop(): Promise<void>;
}

/** A stand-in for kruise-manager, inside this process: CloneSet, Advanced StatefulSet and Advanced DaemonSet. */
export async function startKruiseStandIn({ kube, directory }: Sandbox): Promise<KruiseStandIn> {
  await installWorkloadCrds(kube);
  const log = pino({}, { write: (line) => appendFileSync(join(directory, 'kruise-stand-in.log'), line) });
  const abort = new AbortController();
  const known = new Map<string, { controller: Controller<Workload>; ref: ObjectRef }>();

  const queue: WorkQueue = new WorkQueue({
    async work(uid): Promise<void> {
      const entry = known.get(uid);
      if (!entry) return;
      const waitMs = await reconcile(kube, entry.controller, entry.ref, nodeCache.values());
      if (waitMs < Infinity) queue.add(uid, waitMs);
    },
    onError(uid, error): void {
      if (classify(error) !== 'conflict') log.warn({ err: error, ...known.get(uid)?.ref }, 'a step failed');
    },
    concurrency: 8,
    backoff: { initialMs: 20, maxMs: 2000 },
  });
  const nodeCache = new Cache<Node, Node>({
    project: ({ metadata, spec }) => ({ metadata, spec }),
    onChange(): void {
      for (const [uid, { controller }] of known) if (controller === daemonSetController) queue.add(uid);
    },
  });
  const podCache = new Cache<KubeObject, { owner: string; version: string }>({
    project(pod): { owner: string; version: string } | undefined {
      const owner = controllerOf(pod)?.uid;
      return owner === undefined ? undefined : { owner, version: pod.metadata.resourceVersion };
    },
    onChange: (before, after) => queue.add((after ?? before)?.owner ?? ''),
  });
  const workloadSink = (controller: Controller<Workload>): Sink<Workload> => ({
    put(workload): void {
      known.set(workload.metadata.uid, { controller, ref: refOf(workload) });
      queue.add(workload.metadata.uid);
    },
    remove: (uid) => void known.delete(uid),
  });

  const watch = <T extends KubeObject>(resource: ApiResource<T>, sink: Sink<T>): Promise<void> =>
    new Reflector({ kube, resource, sink, log }).run(abort.signal);
  // Listed first, or a DaemonSet that already has pods would find them all on nodes that do not exist.
  for (const node of await kube.list(nodes)) nodeCache.put(node);
  const watches = [
    watch(nodes, nodeCache),
    watch(pods, podCache),
    ...CONTROLLERS.map((controller) => watch(controller.resource, workloadSink(controller))),
  ];
  return {
    async stop(): Promise<void> {
      abort.abort();
      await Promise.all([...watches, queue.stop()]);
    },
  };
}
