import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { readRecord } from '../../src/api/batch-release/record.js';
import { batchReleases, Control, type WorkloadRef } from '../../src/api/batch-release/wire.js';
import { type KubeObject, type ObjectRef, refOf } from '../../src/api/core/meta.js';
import { type MetricCheck, metricChecks } from '../../src/api/metric-check/wire.js';
import { APPLIED_GENERATION_NAME } from '../../src/api/release-policy/helm.js';
import {
  HOLD_NAME,
  POLICY_LABEL,
  releasePolicies,
  type ReleasePolicy,
  type Spec,
} from '../../src/api/release-policy/wire.js';
import { approval } from '../../src/domain/batch-release/approval.js';
import { currentCondition } from '../../src/domain/conditions.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { deployment } from '../batch-release/fixture/drivers.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { eventually } from '../support/eventually.js';
import { type Fixture, uniqueName } from '../support/fixture.js';

export const KINDS = ['--kinds', 'BatchRelease,ReleasePolicy,MetricCheck'];

/** What a user does with one policy. */
export class TestPolicy {
  private constructor(
    readonly fixture: Fixture,
    readonly ref: ObjectRef,
  ) {}

  /** By default it waits for approval after the first of two batches. */
  static async create(
    { fixture, ref: workloadRef }: { fixture: Fixture; ref: WorkloadRef },
    spec: Partial<Spec> = {},
    name = workloadRef.name,
  ): Promise<TestPolicy> {
    // So that every version of its releases is recorded.
    await fixture.watch(batchReleases);
    const created = await fixture.create(releasePolicies, {
      metadata: { namespace: fixture.namespace, name },
      spec: { workloadRef, batches: [1, '100%'], approveAfter: [1], ...spec },
    });
    return new TestPolicy(fixture, refOf(created));
  }

  /** Resolves once it has its workload. */
  static async over(...args: Parameters<typeof TestPolicy.create>): Promise<TestPolicy> {
    const policy = await TestPolicy.create(...args);
    await policy.reason('UpToDate');
    return policy;
  }

  read(): Promise<ReleasePolicy> {
    return this.fixture.get(releasePolicies, this.ref.name);
  }

  patch(patch: object): Promise<ReleasePolicy> {
    return this.fixture.patch(releasePolicies, this.ref.name, patch);
  }

  until(what: string, holds: (policy: ReleasePolicy) => unknown): Promise<ReleasePolicy> {
    const isCurrent = ({ metadata, status }: ReleasePolicy) =>
      status?.observedGeneration === metadata.generation;
    return this.fixture.until(
      releasePolicies,
      this.ref.name,
      what,
      (policy) => isCurrent(policy) && holds(policy),
    );
  }

  reason(reason: string): Promise<ReleasePolicy> {
    return this.until(
      `to give the reason ${reason}`,
      (policy) => currentCondition(policy)?.reason === reason,
    );
  }

  /** Waits until it is ready, with these outcomes from the oldest on. */
  rests(...outcomes: string[]): Promise<ReleasePolicy> {
    return this.until(`to rest after ${outcomes.join()}`, (policy) => {
      const seen = (policy.status?.history ?? []).map(({ outcome }) => outcome).reverse();
      return currentCondition(policy)?.type === 'Ready' && seen.join() === outcomes.join();
    });
  }

  release(number: number): Promise<TestRelease> {
    return TestRelease.named(this.fixture, `${this.ref.name}-${number}`);
  }

  async delete(): Promise<void> {
    const { kube } = this.fixture;
    await kube.delete(releasePolicies, this.ref);
    await eventually(
      'the policy to go',
      async () => !(await kube.find(releasePolicies, this.ref)),
      this.fixture.extraWaitMs,
    );
  }
}

export async function createCheck(
  fixture: Fixture,
  spec: MetricCheck['spec'],
  name = uniqueName('check'),
): Promise<string> {
  const metadata = { namespace: fixture.namespace, name };
  await fixture.create(metricChecks, { metadata, spec: { intervalSeconds: 1, ...spec } });
  return name;
}

/** The admission policies of `holdNewTemplates`, bound to one namespace or to those with some labels. Resolves to their removal. */
export async function installHold(
  sandbox: Sandbox,
  namespace: string | Record<string, string>,
): Promise<() => Promise<void>> {
  const text = await readFile(packageFile('deploy/mutating-v1beta1.yaml'), 'utf8');
  const manifests = parseAllDocuments(text).map((each) => each.toJS() as KubeObject & { spec: object });
  const namespaceSelector = {
    matchLabels: typeof namespace === 'string' ? { 'kubernetes.io/metadata.name': namespace } : namespace,
  };
  // The hold comes last, so that both are in force once it is.
  const applied = await sandbox.apply(
    [APPLIED_GENERATION_NAME, HOLD_NAME].flatMap((name) => {
      const [policy, binding] = manifests.filter(({ metadata }) => metadata.name === name);
      return [policy!, { ...binding, spec: { ...binding!.spec, matchResources: { namespaceSelector } } }];
    }),
  );
  return async () => {
    for (const { apiVersion = '', kind = '', metadata } of applied.toReversed()) {
      const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
      await sandbox.kube.delete({ apiVersion, kind, plural, namespaced: false }, metadata);
    }
  };
}

/** Lets a release go on after its first batch. */
export async function approve(release: TestRelease): Promise<void> {
  const record = readRecord(await release.reason('WaitingForApproval'))!;
  await release.annotate({ [Control.approved]: approval(record, 1) });
}

/** The API server takes a moment. Call it before an operator runs, which would take the label off. */
export async function untilHoldIsInForce(fixture: Fixture): Promise<void> {
  const probe = await TestWorkload.create(fixture, deployment, { replicas: 0 });
  await probe.patch({ metadata: { labels: { [POLICY_LABEL]: 'probe' } } });
  let tries = 1;
  await eventually('admission to hold', async () => (await probe.change(`v${++tries}`)).spec.paused);
  await probe.delete();
}
