import { join } from 'node:path';
import { Annotation, type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import { type Deployment, deployments } from '../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../src/api/core/meta.js';
import { pods } from '../src/api/core/objects.js';
import { isPodLive } from '../src/domain/core/pod.js';
import { retryOnConflict } from '../src/kube/errors.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { pathOf } from '../test/support/kubeblocks.js';
import { compare, type Side } from './compare.js';
import { areGiven, noController, runOperator, runRollouts } from './controllers.js';
import { historyFigures, historyLength } from './histories.js';
import { type Figure, inSandbox, Observer } from './measure.js';

const namespace = 'default';
const REPLICAS = 3;
const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };

/** A Deployment's new version on a real node: by a rolling update, by Kruise Rollouts, and by Sandglass. */
export function batchReleaseBenchmark(): AsyncIterable<Figure> {
  const hasRollouts = areGiven('ROLLOUTS_MANAGER', 'ROLLOUTS_CONFIG');
  const crds = hasRollouts ? join(pathOf('ROLLOUTS_CONFIG'), 'crd/bases') : undefined;
  return inSandbox({ realNode: true }, (sandbox, signal) => releases(sandbox, hasRollouts, signal), crds);
}

export function isRolledOut({ metadata, status }: Deployment): boolean {
  const counts = [status?.replicas, status?.updatedReplicas, status?.availableReplicas];
  return status?.observedGeneration === metadata.generation && counts.every((count) => count === REPLICAS);
}

async function* releases(sandbox: Sandbox, hasRollouts: boolean, signal: AbortSignal): AsyncIterable<Figure> {
  const user = new User(sandbox, signal);
  const histories: number[] = [];
  const prepare = (name: string): Promise<void> => user.deploy(name);
  const released = {
    prepare,
    work: (name: string) => user.release(name),
    tidy: (name: string) => user.deleteRelease(name),
  };
  const floor: Side = { prepare, enter: noController, work: (name) => user.update(name) };
  const upstream: Side = { ...released, enter: () => runRollouts(sandbox) };
  const ours: Side = {
    ...released,
    enter: () => runOperator(sandbox),
    async tidy(name) {
      const release = await sandbox.kube.get(batchReleases, { namespace, name });
      histories.push(await historyLength(sandbox, batchReleases, release, 'closed'));
      await user.deleteRelease(name);
    },
  };
  const sides = { floor, upstream: hasRollouts ? upstream : undefined, ours };
  yield* compare({ noun: 'release', sides, singles: 2, burst: 10, targets: { single: 0.5, burst: 0.75 } });
  yield* historyFigures('release', histories, 80);
}

/** Makes the same writes whichever controller serves them. */
class User {
  readonly #deployments: Observer<Deployment>;
  readonly #releases: Observer<BatchRelease>;
  #version = 0;

  constructor(
    private readonly sandbox: Sandbox,
    signal: AbortSignal,
  ) {
    this.#deployments = new Observer(sandbox, deployments, signal);
    this.#releases = new Observer(sandbox, batchReleases, signal);
  }

  /** Unless it is there from the turn before. */
  async deploy(name: string): Promise<void> {
    const { kube } = this.sandbox;
    if (!(await kube.find(deployments, { namespace, name }))) {
      const selector = { matchLabels: { app: name } };
      const spec = {
        replicas: REPLICAS,
        selector,
        strategy: { rollingUpdate },
        template: this.#nextTemplate(name),
      };
      await kube.create(deployments, { metadata: { namespace, name }, spec });
    }
    await this.#deployments.until(name, isRolledOut);
    const areAllLive = async (): Promise<boolean> =>
      (await kube.list(pods, { namespace, labels: { app: name } })).every(isPodLive);
    await waitFor('old pods to go', areAllLive, 120_000);
  }

  async update(name: string): Promise<void> {
    await this.#rolledOut(
      await this.#patch(deployments, name, { spec: { template: this.#nextTemplate(name) } }),
    );
  }

  /** Holds the workload in the write that changes it, as upstream needs, and approves each batch once it is ready. */
  async release(name: string): Promise<void> {
    const steering = JSON.stringify({ rollingStyle: 'Partition', rollingUpdate, paused: true, partition: 0 });
    const held = await this.#patch(deployments, name, {
      metadata: { annotations: { [Annotation.deploymentStrategy]: steering } },
      spec: {
        paused: true,
        strategy: { type: 'Recreate', rollingUpdate: null },
        template: this.#nextTemplate(name),
      },
    });
    const batches = [1, 2, 3].map((canaryReplicas) => ({ canaryReplicas }));
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
    const releasePlan = {
      batches,
      batchPartition: 0,
      rollingStyle: 'Partition',
      enableExtraWorkloadForCanary: false,
    };
    const { metadata } = await this.sandbox.kube.create(batchReleases, {
      metadata: { namespace, name },
      spec: { workloadRef, releasePlan },
    });
    const until = (holds: (status: BatchRelease['status']) => boolean): Promise<unknown> =>
      this.#releases.until(name, (release) => release.metadata.uid === metadata.uid && holds(release.status));

    for (const index of batches.keys()) {
      await until(
        (status) =>
          status?.canaryStatus?.currentBatch === index && status.canaryStatus.batchState === 'Ready',
      );
      const batchPartition = index + 1 < batches.length ? index + 1 : null;
      await this.#patch(batchReleases, name, { spec: { releasePlan: { batchPartition } } });
    }
    await until((status) => status?.phase === 'Completed');
    await this.#rolledOut(held);
  }

  async deleteRelease(name: string): Promise<void> {
    const { kube } = this.sandbox;
    await kube.delete(batchReleases, (await kube.get(batchReleases, { namespace, name })).metadata);
    await waitFor('the release to go', async () => !(await kube.find(batchReleases, { namespace, name })));
  }

  #rolledOut({ metadata: { name, generation = 0 } }: KubeObject): Promise<Deployment> {
    return this.#deployments.until(
      name,
      (now) => (now.metadata.generation ?? 0) >= generation && isRolledOut(now),
    );
  }

  #nextTemplate(app: string): Deployment['spec']['template'] {
    const env = [{ name: 'VERSION', value: String(++this.#version) }];
    return {
      metadata: { labels: { app } },
      spec: { containers: [{ name: 'app', image: 'busybox:1.36', env }] },
    };
  }

  #patch(resource: ApiResource, name: string, patch: object): Promise<KubeObject> {
    const { kube } = this.sandbox;
    return retryOnConflict(async () =>
      kube.patch(resource, await kube.get(resource, { namespace, name }), patch),
    );
  }
}
