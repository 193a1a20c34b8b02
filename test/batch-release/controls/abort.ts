import assert from 'node:assert/strict';
import { Control, type Style } from '../../../src/api/batch-release/wire.js';
import { deployments, statefulSets } from '../../../src/api/core/apps.js';
import { passes } from '../../support/eventually.js';
import type { Fixture, Scenario } from '../../support/fixture.js';
import { addAutoscaler, canariesOf, rolling } from '../fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../fixture/drivers.js';
import type { TestRelease } from '../fixture/release.js';
import { broken } from '../fixture/template.js';
import { type Driver, TestWorkload } from '../fixture/workload.js';
import { kstatusOf, looksAgain, messageOf, pending, releaseWith, workflowOf } from './helpers.js';

const REPLICAS = 3;

interface Case {
  title: string;
  driver: Driver;
  style?: Style;
  /** Its controller takes a fully rolled out template as its base, so pods cannot return without the old one. */
  needsTemplateBack?: boolean;
}

const CASES: Case[] = [
  { title: 'StatefulSet', driver: statefulSet, needsTemplateBack: true },
  { title: 'DaemonSet', driver: daemonSet, needsTemplateBack: true },
  { title: 'Partition Deployment', driver: deployment, style: 'Partition' },
  { title: 'Canary Deployment', driver: deployment, style: 'Canary' },
  { title: 'BlueGreen Deployment', driver: deployment, style: 'BlueGreen' },
];

interface Aborted {
  workload: TestWorkload;
  release: TestRelease;
  rejected: string;
  /** The pods of a release at rest in its first batch. */
  firstBatch: (version: string) => Record<string, number>;
}

const WAYS_OUT = {
  async 'a retry starts at batch 0'({ workload, release, rejected, firstBatch }: Aborted) {
    await release.allow(0);
    await release.annotate({ [Control.retry]: 'once more' });
    await release.batch(0);
    await workload.settles(firstBatch(rejected));
  },
  async 'a new template starts at batch 0'({ workload, release, firstBatch }: Aborted) {
    await release.allow(0);
    await workload.change('v3');
    await release.batch(0);
    await workload.settles(firstBatch('v3'));
  },
  async 'the stable template ends it as RolledBack'({ workload, release }: Aborted) {
    await workload.change('v1');
    assert.deepEqual(kstatusOf(await release.completed('RolledBack')), ['Stalled']);
    assert.deepEqual([await workload.isHeld(), await workload.marks()], [false, []]);
    await workload.settles({ v1: REPLICAS });
  },
  async 'deletion keeps the hold'({ workload, release }: Aborted) {
    await release.delete();
    assert.deepEqual([await workload.isHeld(), await workload.claimant()], [true, undefined]);
    await workload.settles({ v1: REPLICAS });
  },
};

export function abort(scenario: Scenario): void {
  const [retry, newTemplate, stable, deletion] = Object.keys(WAYS_OUT) as (keyof typeof WAYS_OUT)[];
  for (const each of CASES) {
    // Each way out follows one kind of abort, for every workload. Only a healthy template is worth a retry.
    for (const way of [retry!, stable!]) {
      scenario(`${each.title}: an abort at 100% brings every pod back, and then ${way}`, async (fixture) =>
        WAYS_OUT[way](await runAndAbort(fixture, each, 'v2')),
      );
    }
    for (const way of [newTemplate!, deletion!]) {
      scenario(
        `${each.title}: an abort of a broken batch brings every pod back, and then ${way}`,
        async (fixture) => WAYS_OUT[way](await runAndAbort(fixture, each, broken('v2'))),
      );
    }
  }

  scenario('cancelling the workflow aborts, also after an earlier abort and retry', async (fixture) => {
    const workload = await pending(fixture, deployment);
    const release = await releaseWith(workload, {});
    await release.batch(0);
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborted');
    await release.annotate({ [Control.retry]: '1' });
    await release.batch(0);

    await workflowOf(release).cancel();
    await release.reason('Aborted');
    await workload.settles({ v1: REPLICAS });
  });

  scenario('a retry that was set before the abort does not undo it', async (fixture) => {
    const release = await releaseWith(await pending(fixture, deployment), { [Control.retry]: 'old' });
    await release.batch(0);
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborted');
    assert.deepEqual(kstatusOf(await looksAgain(release)), ['Stalled']);
  });
}

/** Goes as far as `rejected` can, aborts, and checks all that holds for an aborted release. */
async function runAndAbort(fixture: Fixture, each: Case, rejected: string): Promise<Aborted> {
  const { driver, style } = each;
  const spec = style ? { strategy: rolling(1, 0) } : {};
  const workload = await TestWorkload.create(
    fixture,
    { ...driver, spec: { ...driver.spec, ...spec } },
    { replicas: REPLICAS },
  );
  const autoscaled = style === 'BlueGreen' ? await addAutoscaler(workload) : undefined;
  await workload.holdAndChange(rejected);
  const isHealthy = rejected === 'v2';
  const release = await releaseWith(workload, {}, { rollingStyle: style, batchPartition: 2 });
  if (isHealthy) await release.batch(2);
  await passes('the new pods', () => assert.equal(workload.pods(rejected).length, isHealthy ? REPLICAS : 1));
  const keepsOldPods = style === 'Canary' || style === 'BlueGreen';
  if (isHealthy) await workload.settles({ v1: keepsOldPods ? REPLICAS : 0, v2: REPLICAS });
  if (isHealthy && driver === statefulSet) {
    await fixture.until(
      statefulSets,
      workload.name,
      'to take the template as its base',
      ({ status }) => status?.currentRevision === status?.updateRevision,
    );
  }
  if (autoscaled) assert.notEqual(await autoscaled(), workload.name);

  const returning = workload.record();
  await release.annotate({ [Control.abort]: 'true' });
  const aborted = await release.reason('Aborted');
  assert.deepEqual(kstatusOf(aborted), ['Stalled']);
  assert.match(messageOf(aborted), /because annotation sandglass.dev\/abort was set/);
  await workload.settles({ v1: REPLICAS });
  assert.ok(returning.fewestReady >= REPLICAS - (style ? 0 : 1), `${returning.fewestReady} were ready`);

  // A DaemonSet makes every pod from its template.
  const isWrittenBack = driver === daemonSet || (isHealthy && each.needsTemplateBack);
  assert.equal(await workload.version(), isWrittenBack ? 'v1' : rejected);
  if (style) assert.deepEqual((await fixture.get(deployments, workload.name)).spec.strategy, rolling(1, 0));
  if (autoscaled) assert.equal(await autoscaled(), workload.name);
  await passes('the canary to go', async () => assert.deepEqual(await canariesOf(workload), []));

  const resting = workload.record();
  await workload.change(rejected);
  await release.annotate({ [Control.abort]: null });
  await workload.settles({ v1: REPLICAS });
  assert.deepEqual(kstatusOf(await looksAgain(release)), ['Stalled']);
  assert.deepEqual([await workload.isHeld(), resting.most(rejected), resting.removed('v1')], [true, 0, 0]);

  const firstBatch = (version: string) => ({ v1: REPLICAS - (keepsOldPods ? 0 : 1), [version]: 1 });
  return { workload, release, rejected, firstBatch };
}
