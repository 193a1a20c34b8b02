import assert from 'node:assert/strict';
import { query } from 'jsonpath-rfc9535';
import { batchReleaseCrd } from '../../src/api/batch-release/crd.js';
import type { BatchRelease } from '../../src/api/batch-release/wire.js';
import { containerRecreateCrd } from '../../src/api/container-recreate/crd.js';
import type { ContainerState } from '../../src/api/container-recreate/wire.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import type { CrdManifest } from '../../src/api/crd.js';
import type { Phase } from '../../src/api/ops-request/wire.js';
import type { Outcome, RequestKind } from '../../src/api/request.js';
import { workloadRestartCrd } from '../../src/api/workload-restart/crd.js';
import { layOut, Screen } from '../../src/cli/terminal/screen.js';
import { paint } from '../../src/cli/terminal/text.js';
import type { View } from '../../src/cli/views/view.js';
import type { Reason } from '../../src/domain/batch-release/condition.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { readState, writeState } from '../../src/domain/batch-release/status.js';
import { ifCompleted } from '../../src/domain/batch-release/steps/at-stage.js';
import { completed, containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { resultOver } from '../../src/domain/container-recreate/result.js';
import { opsRequest, resultOfEnded } from '../../src/domain/ops-request/lifecycle.js';
import { workloadRestart } from '../../src/domain/workload-restart/lifecycle.js';
import { type Context, fail, succeed } from '../../src/domain/workload-restart/steps/context.js';

const metadata = { name: 'a', uid: 'a', resourceVersion: '1', creationTimestamp: '2030-01-01T00:00:00Z' };
const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };

function columnOf(crd: CrdManifest, object: KubeObject): unknown {
  const [version] = crd.spec.versions as {
    additionalPrinterColumns?: { name: string; jsonPath: string }[];
  }[];
  const { jsonPath } = version!.additionalPrinterColumns!.find(({ name }) => name === 'OUTCOME')!;
  return query(JSON.parse(JSON.stringify(object)) as Parameters<typeof query>[0], `$${jsonPath}`)[0];
}

/** The metrics count the summary's outcome, and the search attribute is that of the last step. */
function assertOutcome<T extends KubeObject>(
  expected: Outcome,
  kind: RequestKind<T>,
  object: T,
  { ofStep, crd }: { ofStep?: Outcome; crd?: CrdManifest },
): void {
  const { outcome, title } = kind.summarise(object);
  assert.deepEqual([outcome, ofStep, crd ? columnOf(crd, object) : expected], [expected, expected, expected]);

  const view: View = {
    ...kind.summarise(object),
    name: 'kind/a',
    target: title,
    createdAt: metadata.creationTimestamp,
    rows: [],
    notes: [{ label: 'Remedy', text: 'None' }],
    timer: { what: 'its TTL deletes it', at: 0 },
  };
  const piped: string[] = [];
  new Screen({ write: (line: string) => piped.push(line) } as unknown as NodeJS.WriteStream).show(view, 0);
  assert.match(piped.at(-1)!, new RegExp(`^kind/a: ${expected}\\b`));
  assert.match(paint(layOut(view, 0, Infinity).at(-1)!, false), new RegExp(`^Result +${expected}\\b`));
}

describe('one request has one outcome, on the object, in kubectl, in Temporal and on the last line', () => {
  const release: BatchRelease = { metadata, spec: { workloadRef, releasePlan: { batches: [] } } };
  const releaseIn = (from: BatchRelease, phase: string, reason: Reason, record: object): BatchRelease => {
    const state = {
      ...readState(from),
      phase,
      condition: { reason, message: 'why' },
      record: { version: 1, ...record },
    };
    return { ...from, status: writeState(from, state as Parameters<typeof writeState>[1], 0) };
  };
  const abort = { cause: 'it is bad' };
  const RELEASES: [Reason, object, Outcome][] = [
    ['Promoted', {}, 'Succeeded'],
    ['RolledBack', {}, 'Aborted'],
    ['RolledBack', { ending: 'Promoted' }, 'Aborted'],
    ['Superseded', {}, 'Cancelled'],
    ['WorkloadGone', {}, 'Failed'],
    ['WorkloadGone', { ending: 'Promoted' }, 'Failed'],
    ['Deleted', {}, 'Deleted'],
    ['RolledBack', { abort }, 'Aborted'],
    ['Superseded', { abort }, 'Aborted'],
    ['WorkloadGone', { abort }, 'Aborted'],
    ['Deleted', { abort }, 'Aborted'],
  ];
  for (const [reason, record, outcome] of RELEASES)
    it(`a release that is ${reason}, with ${JSON.stringify(record)}: ${outcome}`, () => {
      const ended = releaseIn(release, 'Completed', reason, { ending: reason, ...record });
      assertOutcome(outcome, batchRelease, ended, {
        ofStep: ifCompleted(ended)?.result.outcome,
        crd: batchReleaseCrd,
      });
    });

  it('an aborted release has none once it is tried again', () => {
    const aborted = releaseIn(release, 'Progressing', 'Aborted', { abort });
    const again = releaseIn(aborted, 'Preparing', 'Claiming', {});
    assert.deepEqual(
      [aborted, again].map((each) => columnOf(batchReleaseCrd, each)),
      ['Aborted', undefined],
    );
  });

  const RESTARTS: [string | undefined, ContainerState['phase'], Outcome][] = [
    [undefined, 'Succeeded', 'Succeeded'],
    [undefined, 'Failed', 'Failed'],
    ['pod has gone', 'Succeeded', 'Failed'],
  ];
  for (const [message, phase, outcome] of RESTARTS)
    it(`a container restart with ${message ?? 'no message'}, whose container is ${phase}: ${outcome}`, () => {
      const spec = { podName: 'web', containers: [{ name: 'app' }] };
      const request = { metadata, spec, status: completed(0, message, [{ name: 'app', phase }]) };
      assertOutcome(outcome, containerRecreate, request, {
        ofStep: resultOver(request).outcome,
        crd: containerRecreateCrd,
      });
      assert.equal(containerRecreate.summarise(request).change, 'app in pod web');
    });

  for (const outcome of ['Succeeded', 'Failed'] as const)
    it(`a workload's restart: ${outcome}`, () => {
      const object = { metadata, spec: { workloadRef, containers: ['proxy'] } };
      const step = { object, state: { total: 1 }, now: 0 } as Context;
      const { state, result } = outcome === 'Failed' ? fail(step, 'PodFailed', 'why') : succeed(step, 'done');
      const ended = { ...object, status: state };
      assertOutcome(outcome, workloadRestart, ended, { ofStep: result.outcome, crd: workloadRestartCrd });
      assert.equal(workloadRestart.summarise(ended).change, 'proxy in 1 pod');
    });

  const OPERATIONS: [Phase, Outcome][] = [
    ['Succeed', 'Succeeded'],
    ['Failed', 'Failed'],
    ['Aborted', 'Aborted'],
    ['Cancelled', 'Cancelled'],
  ];
  for (const [phase, outcome] of OPERATIONS)
    it(`an operation that is ${phase}: ${outcome}`, () => {
      const request = { metadata, spec: { type: 'Restart' }, status: { phase, progress: '1/1' } };
      assertOutcome(outcome, opsRequest, request, { ofStep: resultOfEnded(request).outcome });
    });
});
