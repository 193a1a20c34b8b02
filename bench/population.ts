import { type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import { type StatefulSet, statefulSets } from '../src/api/core/apps.js';
import type { KubeObject } from '../src/api/core/meta.js';
import { customResourceDefinitions } from '../src/api/crd.js';
import { releasePolicies, type ReleasePolicy } from '../src/api/release-policy/wire.js';
import { isCompleted } from '../src/domain/batch-release/lifecycle.js';
import { readState } from '../src/domain/batch-release/status.js';
import { currentCondition } from '../src/domain/conditions.js';
import type { Manifest } from '../src/kube/client.js';
import { retryOnConflict } from '../src/kube/errors.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { workflowIdsOf } from './histories.js';
import { inLanes, Observer, progress } from './measure.js';

export const PODS_EACH = 5;
export const PAST_RELEASES = 5;
/** As many at any size, so that an object has ten times the neighbours at ten times the size. */
const NAMESPACES = 10;
const MODEL = { namespace: 'model-namespace', name: 'model-workload' };

export interface Size {
  policies: number;
  requests: number;
}

interface Governed {
  workload: KubeObject;
  policy: ReleasePolicy;
}

/**
 * Policies, each with a StatefulSet and its past releases, and open releases that wait for their workloads.
 * The past releases are copies of one that the operator made.
 */
export class Population {
  readonly workflowIds: string[] = [];
  #size: Size = { policies: 0, requests: 0 };

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly model: Governed & { release: BatchRelease },
  ) {}

  /** Needs a running operator. */
  static async begin(sandbox: Sandbox): Promise<Population> {
    const { kube } = sandbox;
    const namespaces = Array.from({ length: NAMESPACES }, (_, index) => namespaceOf(index));
    await Promise.all([MODEL.namespace, ...namespaces].map((name) => sandbox.createNamespace(name)));
    const workload = await kube.create(statefulSets, workloadOf(MODEL));
    const policy = await kube.create(releasePolicies, policyOf(MODEL));
    await waitFor('the first policy', async () => isReady(await kube.get(releasePolicies, MODEL)));
    const template = { metadata: { annotations: { version: '2' } } };
    await retryOnConflict(async () =>
      kube.patch(statefulSets, await kube.get(statefulSets, MODEL), { spec: { template } }),
    );
    const release = await waitFor('its release', async () =>
      (await kube.list(batchReleases, { namespace: MODEL.namespace })).find(isCompleted),
    );
    return new Population(sandbox, { workload, policy, release });
  }

  /** With no operator running, which would only compete for the cores. */
  async growTo(size: Size): Promise<void> {
    const { kube, simulated } = this.sandbox;
    const indexes = range(this.#size.policies, size.policies);
    const governed: Governed[] = [];
    const watching = new AbortController();
    const seen = new Observer(this.sandbox, statefulSets, watching.signal);
    await counting('workloads and policies', indexes, async (index) => {
      const place = { namespace: namespaceOf(index), name: `app-${index}` };
      const nodeName = simulated[index % simulated.length]?.name;
      const workload = await kube.create(statefulSets, workloadOf(place, nodeName));
      governed.push({ workload, policy: await kube.create(releasePolicies, policyOf(place)) });
      await seen.until(place.name, ({ status }) => status?.availableReplicas === PODS_EACH);
    });
    watching.abort();

    const past = governed.flatMap((each) =>
      range(1, PAST_RELEASES + 1).map((number) => ({ ...each, number })),
    );
    await this.#whileStatusIsWritable(() =>
      counting('past releases', past, (each) => kube.create(batchReleases, this.#pastRelease(each))),
    );

    const open: BatchRelease[] = [];
    await counting('open requests', range(this.#size.requests, size.requests), async (index) => {
      open.push(await kube.create(batchReleases, waitingRelease(namespaceOf(index), `new-${index}`)));
    });
    const policies = governed.map(({ policy }) => policy);
    this.workflowIds.push(...workflowIdsOf(releasePolicies, policies), ...workflowIdsOf(batchReleases, open));
    this.#size = size;
  }

  /** How many objects the operator has not taken in, or has removed. */
  async countAmiss(): Promise<number> {
    const { kube } = this.sandbox;
    let found = 0;
    await kube.listEach(releasePolicies, {}, (policy) => {
      if (isReady(policy) && policy.status?.releaseCount === PAST_RELEASES) found++;
    });
    await kube.listEach(batchReleases, {}, (release) => {
      if (isCompleted(release) && release.metadata.namespace !== MODEL.namespace) found++;
      if (isWaiting(release)) found++;
    });
    const { policies, requests } = this.#size;
    return policies * (1 + PAST_RELEASES) + requests - found;
  }

  #pastRelease({ workload, policy, number }: Governed & { number: number }): Manifest<BatchRelease> {
    const { namespace, name } = policy.metadata;
    const { metadata, spec, status } = JSON.parse(
      JSON.stringify(this.model.release)
        .replaceAll(MODEL.name, name)
        .replaceAll(this.model.workload.metadata.uid, workload.metadata.uid)
        .replaceAll(this.model.policy.metadata.uid, policy.metadata.uid),
    ) as BatchRelease;
    const { labels, annotations, ownerReferences, finalizers } = metadata;
    const copied = { labels, annotations, ownerReferences, finalizers };
    return { metadata: { ...copied, namespace, name: `${name}-${number}` }, spec, status };
  }

  /** Without the subresource a create keeps its status, which halves the writes. */
  async #whileStatusIsWritable(work: () => Promise<void>): Promise<void> {
    const { kube } = this.sandbox;
    const name = `${batchReleases.plural}.${batchReleases.apiVersion.split('/')[0] ?? ''}`;
    const { versions } = (await kube.get(customResourceDefinitions, { name })).spec;
    const sample = { ...waitingRelease('default', 'sample'), status: this.model.release.status };
    const serve = async (served: typeof versions, keepsStatus: boolean): Promise<void> => {
      await retryOnConflict(async () =>
        kube.patch(customResourceDefinitions, await kube.get(customResourceDefinitions, { name }), {
          spec: { versions: served },
        }),
      );
      await waitFor('the changed CRD', async () => {
        const created = await kube.create(batchReleases, sample, { dryRun: 'All' });
        return isCompleted(created) === keepsStatus;
      });
    };
    await serve(
      versions.map((version) => ({ ...version, subresources: undefined })),
      true,
    );
    await work();
    await serve(versions, false);
  }
}

/** It waits for its workload to be created, for as long as that takes. */
export function waitingRelease(namespace: string, name: string): Manifest<BatchRelease> {
  const workloadRef = { apiVersion: 'apps/v1', kind: 'StatefulSet', name };
  return {
    metadata: { namespace, name },
    spec: { workloadRef, releasePlan: { batches: [{ canaryReplicas: 1 }] } },
  };
}

export function isWaiting(release: BatchRelease): boolean {
  return !isCompleted(release) && readState(release).condition?.reason === 'WorkloadNotFound';
}

export function namespaceOf(index: number): string {
  return `team-${index % NAMESPACES}`;
}

function isReady(policy: ReleasePolicy): boolean {
  return currentCondition(policy)?.type === 'Ready';
}

function workloadOf(metadata: typeof MODEL, nodeName?: string): Manifest<StatefulSet> {
  const labels = { app: metadata.name };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'app', image: 'busybox:1.36' }], nodeName },
  };
  const spec = {
    replicas: PODS_EACH,
    podManagementPolicy: 'Parallel',
    selector: { matchLabels: labels },
    template,
  };
  return { metadata, spec };
}

function policyOf(metadata: typeof MODEL): Manifest<ReleasePolicy> {
  const workloadRef = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: metadata.name };
  return { metadata, spec: { workloadRef, batches: [1, '100%'], historyLimit: PAST_RELEASES } };
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

async function counting<T>(what: string, items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  let done = 0;
  await progress(
    () => `${done} of ${items.length} ${what}`,
    () => inLanes(items, (item) => work(item).then(() => done++)),
  );
}
