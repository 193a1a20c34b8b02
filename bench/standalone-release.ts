import { setTimeout as delay } from 'node:timers/promises';
import { type BatchRelease, batchReleases, type ReleasePlan } from '../src/api/batch-release/wire.js';
import { deployments, type RollingUpdate, statefulSets } from '../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../src/api/core/meta.js';
import { readState } from '../src/domain/batch-release/status.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { isRolledOut } from './batch-release.js';
import { historyLength } from './histories.js';
import { type Figure, inSandbox, median, Observer, secondsFor } from './measure.js';

const SAMPLES = 5;
const BIG_BATCH = 500;
const namespace = 'default';

/** Releases that nobody steers: their cost over a rolling update, and their histories. */
export async function* standaloneReleaseBenchmark(): AsyncIterable<Figure> {
  yield* inSandbox({ realNode: true }, againstRollingUpdate);
  yield* inSandbox({}, historyOfBigBatches);
}

async function* againstRollingUpdate(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const bench = await ReleaseBench.start(sandbox, signal);
  const seen = new Observer(sandbox, deployments, signal);
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const batches = [1, 2, 3].map((canaryReplicas) => ({ canaryReplicas }));

  const [plain, ours]: [number[], number[]] = [[], []];
  // The first round only warms up.
  for (let round = 0; round <= SAMPLES; round++) {
    for (const series of [plain, ours]) {
      const name = `${series === plain ? 'plain' : 'released'}-${round}`;
      await bench.apply(deployments, name, 'busybox:1.36', { replicas: 3, strategy });
      await seen.until(name, isRolledOut);
      if (series === ours) await bench.hold(deployments, name, { batches });
      // Spreads the starts over the kubelet's one-second period, which would otherwise decide the result.
      await delay((round / SAMPLES) * 1000);
      const seconds = await secondsFor(async () => {
        const { metadata } = await bench.apply(deployments, name, 'busybox:1.37', { replicas: 3, strategy });
        if (series === ours) await bench.until(name, 'Promoted');
        await seen.until(
          name,
          (now) => (now.metadata.generation ?? 0) >= (metadata.generation ?? 0) && isRolledOut(now),
        );
      });
      if (round > 0) series.push(seconds);
    }
  }
  yield { name: `A plain rolling update of 3 pods (median of ${SAMPLES})`, value: median(plain), unit: 's' };
  yield { name: `A release in batches 1, 2, 3 (median of ${SAMPLES})`, value: median(ours), unit: 's' };
  yield {
    name: 'The release over the rolling update',
    value: median(ours) / median(plain),
    unit: 'times',
    atMost: 1.5,
  };
}

async function* historyOfBigBatches(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const bench = await ReleaseBench.start(sandbox, signal);
  const rolling = (rollingUpdate: RollingUpdate): object => ({ strategy: { rollingUpdate } });
  const cases: [title: string, resource: ApiResource, spec: object][] = [
    ['a Deployment', deployments, {}],
    ['a Deployment, one pod at a time', deployments, rolling({ maxSurge: 1, maxUnavailable: 0 })],
    ['a StatefulSet', statefulSets, { podManagementPolicy: 'Parallel' }],
  ];
  for (const [index, [title, resource, extra]] of cases.entries()) {
    const name = `big-${index}`;
    const spec = { replicas: BIG_BATCH, ...extra };
    const { metadata } = await bench.apply(resource, name, 'busybox:1.36', spec);
    const seen = new Observer<KubeObject & { status?: { readyReplicas?: number } }>(
      sandbox,
      resource,
      signal,
    );
    await seen.until(name, ({ status }) => status?.readyReplicas === BIG_BATCH);

    const release = await bench.hold(resource, name, {
      batches: [{ canaryReplicas: '100%' }],
      batchPartition: 0,
    });
    const before = await historyLength(sandbox, batchReleases, release, 'now');
    await bench.apply(resource, name, 'busybox:1.37', spec);
    await bench.until(name, 'WaitingForApproval');
    // Signals about the last pods may still be held back.
    await delay(11_000);
    const added = (await historyLength(sandbox, batchReleases, release, 'now')) - before;
    yield { name: `A batch of ${BIG_BATCH} pods of ${title}`, value: added, unit: 'events', atMost: 199 };
    await sandbox.kube.delete(resource, metadata);
  }
}

class ReleaseBench {
  private constructor(
    private readonly sandbox: Sandbox,
    private readonly releases: Observer<BatchRelease>,
  ) {}

  static async start(sandbox: Sandbox, signal: AbortSignal): Promise<ReleaseBench> {
    await startOperator(sandbox);
    return new ReleaseBench(sandbox, new Observer(sandbox, batchReleases, signal));
  }

  /** After the first time it changes only the image, as `kubectl set image` would. */
  async apply(resource: ApiResource, name: string, image: string, extra: object): Promise<KubeObject> {
    const { kube } = this.sandbox;
    const labels = { app: name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } };
    const existing = await kube.find(resource, { namespace, name });
    if (existing) return kube.patch(resource, existing, { spec: { template } } as object);
    const manifest = {
      metadata: { namespace, name },
      spec: { selector: { matchLabels: labels }, template, ...extra },
    };
    return kube.create(resource, manifest);
  }

  async hold(
    { apiVersion, kind }: ApiResource,
    name: string,
    releasePlan: ReleasePlan,
  ): Promise<BatchRelease> {
    const spec = { workloadRef: { apiVersion, kind, name }, releasePlan };
    await this.sandbox.kube.create(batchReleases, { metadata: { namespace, name }, spec });
    return this.until(name, 'WaitingForNewRevision');
  }

  until(name: string, reason: string): Promise<BatchRelease> {
    return this.releases.until(name, (release) => readState(release).condition?.reason === reason);
  }
}
