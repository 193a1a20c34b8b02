import assert from 'node:assert/strict';
import { staticPodMonitorSteps } from '../../src/activities/static-pods/index.js';
import { type BatchRelease, Control } from '../../src/api/batch-release/wire.js';
import type { Status } from '../../src/api/container-recreate/wire.js';
import type { EventSpec } from '../../src/api/core/objects.js';
import { gatesOf } from '../../src/domain/batch-release/approval.js';
import { isCondition } from '../../src/domain/batch-release/condition.js';
import { readControls } from '../../src/domain/batch-release/controls.js';
import { statedTarget } from '../../src/domain/batch-release/target.js';
import { writeCondition } from '../../src/domain/conditions.js';
import { refused } from '../../src/domain/container-recreate/lifecycle.js';
import { checkResources } from '../../src/domain/ops-request/operations/vertical-scaling.js';
import { aRequest } from '../container-recreate/rules/objects.js';

const LONG = 'x'.repeat(200_000);
const annotated = (annotations: Record<string, string>) => ({ metadata: { annotations } }) as BatchRelease;

function assertRefused(result: object, field: string): void {
  assert.ok(isCondition(result), 'it was accepted');
  assert.ok(result.message.startsWith(field) && result.message.length < 500, result.message.slice(0, 500));
}

describe('a BatchRelease is refused in a few words', () => {
  const cases: [string, string][] = [
    [Control.soak, '100000000d'],
    [Control.soak, '0,5h'],
    [Control.soak, '1s,'.repeat(50_000)],
    [Control.batchDeadline, '100000000d'],
    [Control.checks, 'a,'.repeat(21)],
    [Control.checks, LONG],
    [Control.checks, 'Error_Rate'],
  ];
  for (const [key, value] of cases) {
    it(`for ${key}: ${value.slice(0, 12)}`, () =>
      assertRefused(readControls(annotated({ [key]: value }), 3), `annotation ${key}`));
  }

  it('that name the longest duration, or both readings of a comma', () => {
    const said = (soak: string) => JSON.stringify(readControls(annotated({ [Control.soak]: soak }), 3));
    assert.match(said('100000000d'), /up to 9999d/);
    assert.match(said('0,5h'), /0\.5h for one duration, or 0s,5h for two/);
  });

  for (const field of ['apiVersion', 'kind', 'name']) {
    it(`for an endless workloadRef.${field}`, () => {
      const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a', [field]: LONG };
      const release = { ...annotated({}), spec: { workloadRef, releasePlan: {} } } as BatchRelease;
      assertRefused(statedTarget(release), `spec.workloadRef.${field}`);
    });
  }
});

describe('what a user repeats or pads does not grow', () => {
  it('the approvals of a release', () => {
    assert.equal(gatesOf(annotated({ [Control.approveAfter]: '1,'.repeat(130_000) }), 3)?.length, 1);
  });

  it('the conditions of our own kinds', () => {
    const { conditions = [] } = writeCondition(
      { metadata: {} },
      { type: 'Stalled', reason: 'Any', message: LONG },
      0,
    );
    assert.deepEqual(
      conditions.map(({ message }) => message.length),
      [4096, 4096, 4096],
    );
  });

  it('the refusal of a ContainerRecreateRequest', () => {
    const status: Status = { phase: 'Pending', containerRecreateStates: [{ name: 'a', phase: 'Pending' }] };
    const after = refused({ ...aRequest(), status }, LONG, 0);
    assert.deepEqual(
      [after.message?.length, after.containerRecreateStates?.[0]?.message?.length],
      [4096, 4096],
    );
  });
});

describe('a StaticPodMonitor', () => {
  it('is refused for more than 500 nodes', async () => {
    const said: string[] = [];
    const context = {
      now: 0,
      dismissed: new AbortController().signal,
      saw: () => undefined,
      read: () => Promise.resolve({ metadata: { uid: 'a' }, spec: {} }),
      kube: {
        list: () => Promise.resolve(Array(501).fill({})),
        setStatus: (_: unknown, monitor: object, status: object) => Promise.resolve({ ...monitor, status }),
      },
      recordEvent: ({ message }: EventSpec) => Promise.resolve(said.push(message)),
    };
    await staticPodMonitorSteps.check(context as never);
    assert.deepEqual(said, ['spec.nodeSelector selects 501 nodes, and a monitor takes 500']);
  });
});

describe('a VerticalScaling', () => {
  it('is refused for a memory limit that lacks its unit', () => {
    const refusalOf = (memory: string | number) =>
      checkResources({ limits: { memory } }, 'spec')?.condition.message;
    for (const memory of [128, '128m'])
      assert.match(refusalOf(memory) ?? 'accepted', /^spec\.limits\.memory: /);
    assert.deepEqual(['128Mi', 134_217_728, 0].map(refusalOf), [undefined, undefined, undefined]);
  });
});
