import type { WorkflowHandle } from '@temporalio/client';
import { type BatchRelease, batchReleases } from '../../../src/api/batch-release/wire.js';
import { workflowIdOf } from '../../../src/api/request.js';
import type { Fixture } from '../../support/fixture.js';
import { conditionOf, type ReleaseOptions, TestRelease } from '../fixture/release.js';
import { type Driver, TestWorkload, type Workload } from '../fixture/workload.js';

export const BATCHES = [1, 2, 3];

/** Three pods at v1, held, with `version` in their template. */
export async function pending<T extends Workload>(fixture: Fixture, driver: Driver<T>, version = 'v2') {
  const workload = await TestWorkload.create(fixture, driver, { replicas: 3 });
  await workload.holdAndChange(version);
  return workload;
}

/** One more pod in each batch. */
export function releaseWith(
  workload: Parameters<typeof TestRelease.create>[0],
  annotations: Record<string, string>,
  { metadata, ...plan }: ReleaseOptions = {},
): Promise<TestRelease> {
  return TestRelease.create(workload, { batches: BATCHES, ...plan, metadata: { ...metadata, annotations } });
}

/** Those of kstatus's three conditions that are true. */
export function kstatusOf(release: BatchRelease): string[] {
  return ['Ready', 'Reconciling', 'Stalled'].filter((type) => conditionOf(release, type)?.status === 'True');
}

export function messageOf({ status }: BatchRelease): string {
  return status?.message ?? '';
}

export function workflowOf({ fixture, ref }: TestRelease): WorkflowHandle {
  return fixture.temporal.workflow.getHandle(workflowIdOf({ kind: batchReleases.kind, ...ref }));
}

/** Resolves once the release has looked at its workload again, by making it answer a harmless edit. */
export async function looksAgain(release: TestRelease): Promise<BatchRelease> {
  const { metadata } = await release.read();
  await release.editPlan({ failureThreshold: (metadata.generation ?? 0) % 2 ? '0%' : 0 });
  return release.until('to look again', () => true);
}
