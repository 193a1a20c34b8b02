import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import type { PodTemplate } from '../../src/api/core/apps.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import type { Pod } from '../../src/api/core/objects.js';
import type { Spec } from '../../src/api/release-policy/wire.js';
import { type Condition, currentCondition } from '../../src/domain/conditions.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { rolling } from '../batch-release/fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import type { TestRelease } from '../batch-release/fixture/release.js';
import { countByVersion, templateOf } from '../batch-release/fixture/template.js';
import { type Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { passes } from '../support/eventually.js';
import { type Fixture, uniqueName } from '../support/fixture.js';

/** A kind of workload, and the way in which it is released. */
export interface Subject {
  title: string;
  driver: Driver;
  rollingStyle?: Spec['rollingStyle'];
  /** The part of its spec that a delivery tool owns, by server-side apply. */
  declares?: object;
  isAdmitted?: boolean;
}

export const PLAIN: Subject = { title: 'a Deployment', driver: deployment };
export const DECLARED: Subject = {
  title: 'a Deployment that declares its strategy',
  driver: deployment,
  declares: { strategy: rolling(1, 0) },
};
export const PARTITION = inStyle('Partition');
export const CANARY = inStyle('Canary');
export const BLUE_GREEN = inStyle('BlueGreen');
export const PARALLEL_SET: Subject = { title: 'a parallel StatefulSet', driver: statefulSet };
export const ORDERED_SET: Subject = {
  title: 'a StatefulSet',
  driver: { ...statefulSet, spec: { serviceName: 'none' } },
};
export const DAEMON_SET: Subject = { title: 'a DaemonSet', driver: daemonSet };

function inStyle(rollingStyle: Spec['rollingStyle'] & string): Subject {
  return { title: `a Deployment in ${rollingStyle} style`, driver: deployment, rollingStyle };
}

export function admitted(subject: Subject): Subject {
  return { ...subject, isAdmitted: true };
}

export interface Options {
  name?: string;
  /** Default: 2. */
  replicas?: number;
  spec?: object;
  /** Besides `batches: [1, 100%]` and an approval after the first. */
  policy?: Partial<Spec>;
}

/** Declares a test. `start` makes the subject at v1, under a policy. */
export type Case = (
  subject: Subject,
  title: string,
  body: (start: (options?: Options) => Promise<Governed>, fixture: Fixture) => Promise<void>,
) => void;

/** A template whose pods act as the simulated node's annotations say, such as `{ 'ready-for': 1000 }`. */
export function acting(
  app: string,
  version: string,
  behaviour: Record<string, number>,
  spec?: Partial<Pod['spec']>,
): PodTemplate {
  const template = templateOf(app, version, spec);
  for (const [key, value] of Object.entries(behaviour))
    template.metadata!.annotations![`sandbox.sandglass.dev/${key}`] = String(value);
  return template;
}

/** As Flux does it. */
export async function applyFromGit({ fixture, driver, name }: TestWorkload, spec: object): Promise<void> {
  const manifest = { metadata: { namespace: fixture.namespace, name }, spec };
  await fixture.kube.apply(driver.resource as ApiResource, manifest, 'kustomize-controller');
}

/** The subject at v1, with no policy yet. */
export async function workloadOf(
  fixture: Fixture,
  { driver, declares }: Subject,
  { name = uniqueName('app'), replicas = 2, spec }: Options = {},
): Promise<TestWorkload> {
  const workload = await TestWorkload.create(fixture, driver, { name, replicas, spec });
  if (declares) await applyFromGit(workload, declares);
  return workload;
}

export async function governed(fixture: Fixture, subject: Subject, options: Options = {}): Promise<Governed> {
  const workload = await workloadOf(fixture, subject, options);
  const policy = await TestPolicy.over(workload, { rollingStyle: subject.rollingStyle, ...options.policy });
  const heldBy = subject.isAdmitted ? 'Admission' : 'Operator';
  await policy.until(`to be held by ${heldBy}`, ({ status }) => status?.heldBy === heldBy);
  return new Governed(workload, policy, options.replicas ?? 2);
}

/** A workload under a policy, and the states that the rules start from. */
export class Governed {
  constructor(
    readonly workload: TestWorkload,
    readonly policy: TestPolicy,
    readonly replicas: number,
  ) {}

  /** Applies v2, and resolves when its first batch waits for approval. */
  async firstBatch(updated = 1): Promise<TestRelease> {
    await this.workload.change('v2');
    const release = await this.policy.release(1);
    await release.reason('WaitingForApproval');
    await this.isSplit(updated);
    return release;
  }

  /** Has v2 rejected by hand. Its pods would be healthy, so nothing else keeps it out. */
  async rejected(): Promise<TestRelease> {
    const release = await this.firstBatch();
    await release.annotate({ [Control.abort]: 'true' });
    await this.isBack();
    return release;
  }

  /** Waits for a rejection, and for ready pods on v1 only. Resolves to what the policy says of it. */
  async isBack(): Promise<string> {
    const { status } = await this.policy.reason('Rejected');
    await this.workload.settles({ v1: this.replicas });
    return status?.history?.[0]?.message ?? '';
  }

  /** Waits for so many ready pods on v2, and ready ones on v1 for the rest. Some styles keep more of those. */
  isSplit(updated = 1): Promise<void> {
    return passes(`${updated} of ${this.replicas} pods to be on v2`, () => {
      const pods = this.workload.pods();
      const { v1 = 0, v2 = 0 } = countByVersion(pods);
      const isSo = v2 === updated && v1 + v2 >= this.replicas && pods.every(isPodReady);
      assert.ok(isSo, `it has ${JSON.stringify(countByVersion(pods))}`);
    });
  }

  /** Waits for the policy to say this. */
  async says(pattern: RegExp): Promise<Condition> {
    const said = await this.policy.until(`to say ${String(pattern)}`, (now) =>
      pattern.test(currentCondition(now)?.message ?? ''),
    );
    return currentCondition(said)!;
  }
}
