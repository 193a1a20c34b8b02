import assert from 'node:assert/strict';
import { type IntOrString, refOf } from '../../../src/api/core/meta.js';
import { nodes, pods } from '../../../src/api/core/objects.js';
import { eventually, passes } from '../../support/eventually.js';
import { type Fixture, type Scenario, uniqueName } from '../../support/fixture.js';
import type { Watch } from '../../support/watch.js';
import { TestRelease } from '../fixture/release.js';
import { templateOf } from '../fixture/template.js';
import { TestWorkload } from '../fixture/workload.js';
import { cloneSet, KINDS, type KruiseDriver, type KruiseWorkload, partitionOf } from './drivers.js';

type Row = [replicas: number, batch: IntOrString, partition: number, ofCloneSet: IntOrString];

export const SMALL: Row[] = [
  [10, '25%', 7, '70%'],
  [10, 15, 0, 0],
  [10, '95%', 0, '0%'],
  [3, '50%', 1, '33%'],
  [1, '1%', 0, '0%'],
];
export const BIG: Row[] = [
  [150, '1%', 148, 148],
  [101, '99%', 1, 1],
];

/** `rules/partitions.test.ts` has the same rows. These show that the real manager reads them as we mean them. */
export function partitionScenarios(scenario: Scenario): void {
  for (const driver of KINDS) {
    for (const [replicas, batch, old, ofCloneSet] of SMALL) {
      const partition = driver === cloneSet ? ofCloneSet : old;
      scenario(
        `${driver.title}: a batch of ${batch} in ${replicas} sets the partition to ${partition}`,
        async (fixture) => {
          const workload = await TestWorkload.pending(fixture, driver, { replicas });
          const written = await fixture.watch(driver.resource);
          const release = await TestRelease.create(workload, { batches: [batch] });
          await release.batch(0);
          await hasHad(written, workload.name, partition);
          await workload.settles({ v1: old, v2: replicas - old });
        },
      );
    }
  }

  for (const driver of KINDS) {
    for (const [replicas, batch, old, ofCloneSet] of BIG) {
      const partition = driver === cloneSet ? ofCloneSet : old;
      scenario(
        `${driver.title}: a batch of ${batch} in ${replicas} sets the partition to ${partition}`,
        async (fixture) => {
          const name = uniqueName('big');
          const written = await fixture.watch(driver.resource);
          const { apiVersion, kind } = driver.resource;
          await withPendingPods(fixture, driver, name, replicas, async () => {
            await fixture.patch(driver.resource, name, {
              spec: { ...driver.hold, template: templateOf(name, 'v2') },
            });
            await TestRelease.create({ fixture, ref: { apiVersion, kind, name } }, { batches: [batch] });
            await hasHad(written, name, partition);
          });
        },
      );
    }
  }
}

/** A StatefulSet's partition is raised again once the batch has its pods. */
async function hasHad(written: Watch<KruiseWorkload>, name: string, partition: IntOrString): Promise<void> {
  await passes('the partition to be lowered', () => {
    const partitions = written
      .versions()
      .filter(({ metadata }) => metadata.name === name)
      .map(partitionOf);
    // Before its hold, a workload has a partition of 0.
    assert.ok(partitions.slice(partitions.findIndex(Boolean)).includes(partition), partitions.join());
  });
}

/** A workload whose pods never start, which costs far less. A DaemonSet gets Nodes that have no kubelet. */
async function withPendingPods(
  { kube, namespace }: Fixture,
  { resource, perNode, spec }: KruiseDriver,
  name: string,
  replicas: number,
  body: () => Promise<void>,
): Promise<void> {
  const labels = { [name]: 'true' };
  const hollow = [];
  for (let index = 0; perNode && index < replicas; index++) {
    const taints = [{ key: name, effect: 'NoSchedule' }];
    hollow.push(
      await kube.create(nodes, { metadata: { name: `${name}-${index}`, labels }, spec: { taints } }),
    );
  }
  const template = templateOf(name, 'v1', {
    nodeSelector: labels,
    tolerations: [{ operator: 'Exists' }],
    schedulerName: 'none',
    terminationGracePeriodSeconds: 0,
  });
  const manifest = {
    metadata: { namespace, name },
    spec: {
      ...spec,
      selector: { matchLabels: { app: name } },
      template,
      replicas: perNode ? undefined : replicas,
    },
  };
  const created = await kube.create<KruiseWorkload>(resource, manifest);
  try {
    await eventually(`${name} to have pods`, async () => {
      const { status } = await kube.get(resource, { namespace, name });
      const { replicas: made = 0, currentNumberScheduled } = (status ?? {}) as Record<
        string,
        number | undefined
      >;
      return perNode ? currentNumberScheduled === replicas : made > 0;
    });
    await body();
  } finally {
    await kube.delete(resource, refOf(created));
    // The garbage collector may not know this kind yet.
    const left = await kube.list(pods, { namespace, labels: { app: name } });
    for (const pod of left) await kube.delete(pods, refOf(pod));
    for (const node of hollow) await kube.delete(nodes, refOf(node));
  }
}
