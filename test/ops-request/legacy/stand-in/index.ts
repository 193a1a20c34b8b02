import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { controllerOf, keyOf } from '../../../../src/api/core/meta.js';
import { volumeClaims } from '../../../../src/api/core/storage.js';
import { classify } from '../../../../src/kube/errors.js';
import { Reflector } from '../../../../src/kube/reflector.js';
import { WorkQueue } from '../../../../src/kube/work-queue.js';
import { behaviourOf } from '../../../../src/sandbox/kubeblocks/behaviour.js';
import { provisionerOf } from '../../../../src/sandbox/kubeblocks/provisioner.js';
import { Label } from '../../../../src/sandbox/kubeblocks/wire.js';
import type { PodFault } from '../../../../src/sandbox/kubeblocks/world.js';
import { type Sandbox, startSandbox } from '../../../../src/sandbox/sandbox.js';
import { installSandglass } from '../../../../src/sandbox/sandglass.js';
import type { StandIn } from '../../fixture/stand-in.js';
import { LEGACY } from '../catalog.js';
import { clusters } from '../wire.js';
import { installDefinitions } from './definitions.js';
import { reconcile } from './reconcile.js';
import { createLegacyStores } from './world.js';

/** Legacy KubeBlocks without its OpsRequest controller. It obeys a Cluster's `lag`, `round-up` and `tasks`. */
export interface LegacyStandIn extends StandIn {
  /** Moves the role `primary` to this pod, as a switchover's script would. */
  promote(namespace: string, pod: string): void;
}

/** It has a sandbox of its own, since its `clusters` CRD clashes with the current one. */
export async function startLegacyStandIn(): Promise<LegacyStandIn> {
  const sandbox = await startSandbox();
  try {
    await Promise.all([installDefinitions(sandbox), installSandglass(sandbox)]);
    return run(sandbox);
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}

function run(sandbox: Sandbox): LegacyStandIn {
  const { kube, directory } = sandbox;
  const log = pino({}, { write: (line) => appendFileSync(join(directory, 'kubeblocks-stand-in.log'), line) });
  const { stores, watched } = createLegacyStores(kube, (object, kind) => {
    const { namespace, name, labels } = object.metadata;
    if (kind === volumeClaims) provisioner.add(keyOf({ namespace, name }));
    const cluster = kind === clusters ? name : (labels?.[Label.cluster] ?? controllerOf(object)?.name);
    if (cluster) queue.add(keyOf({ namespace, name: cluster }));
  });
  const [faults, leaders] = [new Map<string, PodFault>(), new Map<string, string>()];
  const world = { kube, stores, faults, leaders, agentPort: 0 };
  const provisioner = provisionerOf(world, log);
  const firstAsked = new Map<string, number>();

  const queue: WorkQueue = new WorkQueue({
    async work(key) {
      const [namespace, name = ''] = key.split('/');
      const cluster = stores.clusters.find(name, namespace);
      if (!cluster) return;
      const now = Date.now();
      const reached = (time: number) => {
        if (time > now) queue.add(key, time - now);
        return time <= now;
      };
      const elapsed = (what: string, ms: number) => {
        if (!firstAsked.has(what)) firstAsked.set(what, now);
        return reached(firstAsked.get(what)! + ms);
      };
      const behaviour = behaviourOf(cluster);
      await reconcile({ ...world, cluster, behaviour, reached, elapsed });
    },
    onError(cluster, error) {
      if (classify(error) !== 'conflict') log.warn({ err: error, cluster }, 'a step failed');
    },
    concurrency: 8,
    backoff: { initialMs: 20, maxMs: 2000 },
  });
  const abort = new AbortController();
  const watches = watched.map((sink) =>
    new Reflector({ kube, resource: sink.resource, selection: {}, sink, log }).run(abort.signal),
  );

  function wake(pod: string) {
    for (const { metadata } of stores.clusters.all())
      if (pod.startsWith(metadata.name)) queue.add(keyOf(metadata));
  }
  function setFault(namespace: string, name: string, fault?: PodFault) {
    if (fault) faults.set(keyOf({ namespace, name }), fault);
    else faults.delete(keyOf({ namespace, name }));
    wake(name);
    return Promise.resolve();
  }
  return {
    sandbox,
    dialect: LEGACY,
    hold: (namespace, pod) => setFault(namespace, pod, 'unready'),
    crash: (namespace, pod) => void setFault(namespace, pod, 'crash'),
    release: (namespace, pod) => setFault(namespace, pod),
    promote(namespace, pod) {
      leaders.set(keyOf({ namespace, name: pod.replace(/-\d+$/, '') }), pod);
      wake(pod);
    },
    // Legacy pods have no agent.
    switchoverCalls: () => Promise.resolve([]),
    async stop() {
      abort.abort();
      await Promise.all([...watches, queue.stop(), provisioner.stop()]);
      await sandbox.stop();
    },
  };
}
