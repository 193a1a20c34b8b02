import assert from 'node:assert/strict';
import type { Amount } from '../../../src/api/core/amount.js';
import type { KubeObject } from '../../../src/api/core/meta.js';
import { findWorkloadType } from '../../../src/api/workloads.js';
import { currentBatch } from '../../../src/domain/batch-release/batch.js';
import type { State } from '../../../src/domain/batch-release/state.js';
import { loadWorkload } from '../../../src/domain/workloads/index.js';
import { statefulSet } from '../fixture/drivers.js';
import { templateOf } from '../fixture/template.js';
import type { Driver } from '../fixture/workload.js';
import { cloneSet, KINDS, type KruiseWorkload, partitionOf } from '../kruise/drivers.js';
import { BIG, SMALL } from '../kruise/partitions.js';

/** The workload as the first batch writes it. It is held, with a new template and no updated pod. */
async function afterBatch({ resource, spec, hold }: Driver, replicas: number, batch: Amount) {
  const object = {
    metadata: { namespace: 'shop', name: 'web', uid: 'web' },
    spec: { ...spec, ...hold, replicas, selector: {}, template: templateOf('web', 'v2') },
    status: { replicas, desiredNumberScheduled: replicas, currentRevision: 'old', updateRevision: 'new' },
  };
  const reader = { find: () => Promise.resolve(undefined), list: () => Promise.resolve([]) };
  const setting = { reader, claimant: { name: 'release', uid: 'release' }, now: 0 };
  const type = findWorkloadType(resource.apiVersion, resource.kind)!;
  const workload = await loadWorkload(type, 'Partition', object as unknown as KubeObject, setting);
  const counts = { updated: 0, updatedReady: 0 };
  const state: State = { phase: 'Progressing', batch: 0, counts, replicas, record: { version: 1 } };
  const [change] = workload.hold(
    currentBatch(state, { batches: [batch], failureThreshold: 0 }, workload).allowance,
  );
  assert.equal(change?.do, 'update');
  return change.to as KruiseWorkload;
}

describe('the partition of a batch', () => {
  for (const driver of [{ ...statefulSet, title: 'StatefulSet' }, ...KINDS]) {
    for (const [replicas, batch, old, ofCloneSet] of [...SMALL, ...BIG]) {
      const partition = driver === cloneSet ? ofCloneSet : old;
      it(`${driver.title}: a batch of ${batch} in ${replicas} sets it to ${partition}`, async () => {
        assert.equal(partitionOf(await afterBatch(driver, replicas, batch as Amount)), partition);
      });
    }
  }
});
