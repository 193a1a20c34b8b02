import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Logger, pino } from 'pino';
import { keyOf, type KubeObject } from '../../api/core/meta.js';
import { pods } from '../../api/core/objects.js';
import { volumeClaims } from '../../api/core/storage.js';
import { classify } from '../../kube/errors.js';
import { Reflector } from '../../kube/reflector.js';
import { WorkQueue } from '../../kube/work-queue.js';
import { freePort } from '../free-port.js';
import type { Sandbox } from '../sandbox.js';
import { Agents, type Parameters } from './agents.js';
import { behaviourOf } from './behaviour.js';
import { CATALOG } from './catalog.js';
import { installKubeBlocksCrds } from './crds.js';
import { provisionerOf } from './provisioner.js';
import { reconcile } from './reconcile.js';
import type { Store } from './store.js';
import { clusters, Label } from './wire.js';
import { createStores, type PodFault, type World } from './world.js';

interface KubeBlocksOptions {
  /** Default: all. */
  namespaces?: string[];
}

/** The faults work on simulated nodes only, and spare a pod that is ready already. */
export interface KubeBlocksStandIn {
  /** No pod of this name turns ready, until `release`. */
  hold(namespace: string, pod: string): void;
  /** Every pod of this name keeps crashing, until `release`. */
  crash(namespace: string, pod: string): void;
  release(namespace: string, pod: string): void;
  /** The parameters of each switchover call that an agent of this Cluster has had. */
  switchoverCalls(namespace: string, cluster: string): Parameters[];
  /** The CRDs, Clusters and pods stay. */
  stop(): Promise<void>;
}

/** A stand-in for KubeBlocks 1.0 without its OpsRequest controller, inside this process. */
export async function startKubeBlocks(
  sandbox: Sandbox,
  { namespaces }: KubeBlocksOptions = {},
): Promise<KubeBlocksStandIn> {
  const { kube, directory } = sandbox;
  await installKubeBlocksCrds(kube);
  await sandbox.apply(CATALOG);
  const log = pino({}, { write: (line) => appendFileSync(join(directory, 'kubeblocks-stand-in.log'), line) });

  const stores = createStores(kube, ({ metadata: { namespace, name, uid, labels } }, resource) => {
    if (resource === pods) agents.sync(uid);
    if (resource === volumeClaims) provisioner.add(keyOf({ namespace, name }));
    const cluster = resource === clusters ? name : labels?.[Label.cluster];
    if (cluster && isStarted) queue.add(keyOf({ namespace, name: cluster }));
  });
  const world: World = { kube, stores, faults: new Map(), leaders: new Map(), agentPort: await freePort() };
  if (sandbox.realNode) world.volumeDirectory = join(directory, 'volumes');
  const queue = clusterQueue(world, log);
  const provisioner = provisionerOf(world, log);
  const agents = new Agents(world, log, (key) => queue.add(key));
  const wake = (namespace?: string): void => {
    for (const { metadata } of stores.clusters.all()) {
      if (metadata.namespace === (namespace ?? metadata.namespace)) queue.add(keyOf(metadata));
    }
  };

  const abort = new AbortController();
  const watches: Promise<void>[] = [];
  let isStarted = false;
  for (const sink of Object.values(stores) as Store<KubeObject>[]) {
    const { resource } = sink;
    for (const namespace of (resource.namespaced ? namespaces : undefined) ?? [undefined]) {
      // Listed before any step, or a Cluster that has its shards would get more.
      for (const object of await kube.list(resource, { namespace })) sink.put(object);
      watches.push(new Reflector({ kube, resource, selection: { namespace }, sink, log }).run(abort.signal));
    }
  }
  isStarted = true;
  wake();

  const setFault = (namespace: string, name: string, fault?: PodFault): void => {
    if (fault) world.faults.set(keyOf({ namespace, name }), fault);
    else world.faults.delete(keyOf({ namespace, name }));
    wake(namespace);
  };
  return {
    hold: (namespace, pod) => setFault(namespace, pod, 'unready'),
    crash: (namespace, pod) => setFault(namespace, pod, 'crash'),
    release: (namespace, pod) => setFault(namespace, pod),
    switchoverCalls: (namespace, name) => agents.calls(keyOf({ namespace, name })),
    async stop(): Promise<void> {
      abort.abort();
      await Promise.all([...watches, queue.stop(), provisioner.stop()]);
      agents.stop();
    },
  };
}

/** Its keys are `<namespace>/<cluster>`. */
function clusterQueue(world: World, log: Logger): WorkQueue {
  const firstAsked = new Map<string, number>();
  const queue: WorkQueue = new WorkQueue({
    async work(key): Promise<void> {
      const [namespace, name = ''] = key.split('/');
      const cluster = world.stores.clusters.find(name, namespace);
      if (!cluster) return;
      const now = Date.now();
      const reached = (time: number): boolean => {
        if (time > now) queue.add(key, time - now);
        return time <= now;
      };
      const elapsed = (what: string, ms: number): boolean => {
        const since = firstAsked.get(what) ?? now;
        firstAsked.set(what, since);
        return reached(since + ms);
      };
      await reconcile({ ...world, cluster, behaviour: behaviourOf(cluster), reached, elapsed });
    },
    onError(cluster, error): void {
      if (classify(error) !== 'conflict') log.warn({ err: error, cluster }, 'a step failed');
    },
    concurrency: 8,
    backoff: { initialMs: 20, maxMs: 2000 },
  });
  return queue;
}
