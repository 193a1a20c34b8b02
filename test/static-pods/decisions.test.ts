import assert from 'node:assert/strict';
import { pino } from 'pino';
import type { Pod } from '../../src/api/core/objects.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import {
  DEGRADED,
  RECORD,
  type StaticPodMonitor,
  staticPodMonitors,
} from '../../src/api/static-pods/wire.js';
import type { NodeStatus } from '../../src/domain/static-pods/assessment.js';
import { OPENSHIFT_TARGETS } from '../../src/domain/static-pods/kinds.js';
import { checkMonitor, eventsOf, type MonitorContext } from '../../src/domain/static-pods/steps/monitor.js';
import { checkOpenShift, type OpenShiftContext } from '../../src/domain/static-pods/steps/openshift.js';
import { EventRecorder } from '../../src/kube/events.js';
import { CRASHING, failing, HEALTHY } from './fixture.js';

function nodeWith(container: object): NodeStatus {
  const pod = {
    metadata: { name: 'p' },
    spec: { containers: [{ name: 'c', image: 'etcd:3.6' }] },
    status: {
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [{ name: 'c', ...container }],
    },
  };
  return { node: 'n', podName: 'p', pod: pod as Pod };
}

const READY = nodeWith({ ready: true });
const MISSING = { node: 'n', podName: 'p' };

describe("a StaticPodMonitor's decisions", () => {
  for (const [what, nodes, phase, version, hasRecord] of [
    ['a ready pod', [READY], 'Healthy', '3.6', false],
    ['a crash loop', [nodeWith({ state: CRASHING })], 'Degraded', undefined, false],
    ['a missing pod', [MISSING], 'Pending', undefined, true],
    ['a failed read', [{ ...MISSING, error: 'no' }], 'Unknown', undefined, true],
    ['a bad selector', 'no', 'Unknown', undefined, false],
  ] as const) {
    it(`${what} is ${phase}`, () => {
      const object = { metadata: { uid: 'u' }, spec: {} };
      const step = { object, state: structuredClone(object), observed: { nodes }, now: 0 };
      const { intent, state, result } = checkMonitor(step as unknown as MonitorContext);
      assert.deepEqual(
        [
          result.phase,
          state?.status?.versions?.[0]?.version,
          intent?.metadata.annotations?.[RECORD] !== undefined,
        ],
        [phase, version, hasRecord],
      );
    });
  }

  it('has one Event for each time that it is degraded, even if a retry finds another message', async () => {
    const names = new Set<string>();
    const create = (_: unknown, { metadata }: StaticPodMonitor) => Promise.resolve(names.add(metadata.name));
    const recorder = new EventRecorder({ now: () => 0, create } as never, {}, pino({ level: 'silent' }));
    const counts = [];
    for (const [transition, line] of [
      [undefined, 'a'],
      [1, 'a'],
      [1, 'b'],
      [3, 'a'],
    ] as const) {
      const status = { transition, conditions: [{ type: DEGRADED, ...failing(line) }] };
      for (const event of eventsOf(undefined, { status } as StaticPodMonitor))
        await recorder.record(staticPodMonitors, { name: 'm', uid: 'u' }, event);
      counts.push(names.size);
    }
    assert.deepEqual(counts, [0, 1, 1, 2]);
  });
});

describe("an OpenShift target's decisions", () => {
  const OTHER = { type: 'Available', status: 'True' };
  const SAVED = { type: DEGRADED, ...HEALTHY, lastTransitionTime: '2020-01-01T00:00:00Z' };
  const KEYED = { 'f:status': { 'f:conditions': { 'k:{"type":"Available"}': {} } } };
  const ANOTHER_KEYED = { 'f:status': { 'f:conditions': {}, 'f:others': { 'k:{"type":"A"}': {} } } };

  for (const [what, node, conditions, fieldsV1, image, writes] of [
    ['no condition', READY, [], {}, '', ['applyStatus']],
    ['others in a keyed list', READY, [OTHER], KEYED, '', ['applyStatus']],
    ['others in an atomic list, beside a keyed one', READY, [OTHER], ANOTHER_KEYED, '', ['patchStatus']],
    ['nothing new', READY, [OTHER, SAVED], KEYED, '', []],
    ['the expected image', READY, [SAVED], KEYED, 'etcd:3.6', ['create']],
    ['a record to save first', MISSING, [], {}, '', []],
  ] as const) {
    it(`${what}: ${writes.join() || 'no change'}`, async () => {
      const object = { metadata: { uid: 'u', managedFields: [{ fieldsV1 }] }, status: { conditions } };
      const observed = {
        target: OPENSHIFT_TARGETS.find(({ operand }) => operand === 'etcd'),
        reader: { find: () => Promise.resolve(undefined) },
        nodes: () => Promise.resolve([node]),
      };
      const settings = { ...DEFAULT_SETTINGS, openshift: { Etcd: { image, operandVersion: '3.6' } } };
      const step = { object, state: structuredClone(object), observed, settings, now: 0 };
      const { intent, changes = [] } = await checkOpenShift(step as unknown as OpenShiftContext);
      assert.deepEqual(
        [changes.map((change) => change.do), intent !== undefined],
        [writes, node === MISSING],
      );
    });
  }
});
