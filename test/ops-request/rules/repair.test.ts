import assert from 'node:assert/strict';
import { pods } from '../../../src/api/core/objects.js';
import { instanceSets } from '../../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { assess } from '../../../src/domain/ops-request/assessment.js';
import { diagnose } from '../../../src/domain/ops-request/cause.js';
import { refusalOf } from '../../../src/domain/ops-request/operations/refused-service.js';
import { isHeldUp, trackRolling } from '../../../src/domain/ops-request/rollout.js';
import { observedOf, START, stored, type Stored } from './observed.js';

const at = (seconds: number) => new Date(Date.parse(START) + seconds * 1000).toISOString();
const RUNNING = { running: {} };
const CRASHING = { waiting: { reason: 'CrashLoopBackOff', message: 'back-off' } };
const REQUEST = { status: { phase: 'Running', startTimestamp: START } };

interface Member {
  db?: object;
  exporter?: object;
  /** In seconds from the request's start. Without it, the pod is ready. */
  downSince?: number;
  hasChange?: boolean;
}

function member({ db = RUNNING, exporter = RUNNING, downSince, hasChange }: Member, ordinal: number): Stored {
  const status = {
    conditions: ['Ready', 'ContainersReady'].map((type) => ({
      type,
      status: downSince === undefined ? 'True' : 'False',
      lastTransitionTime: at(downSince ?? -3600),
    })),
    containerStatuses: Object.entries({ db, exporter }).map(([name, state]) => ({ name, state })),
  };
  const labels = { [Label.component]: 'main', changed: String(hasChange) };
  const spec = { containers: [{ name: 'db' }, { name: 'exporter' }] };
  return stored(pods, `db-main-${ordinal}`, { spec, status }, { labels, creationTimestamp: at(-3600) });
}

/** A minute into the request. */
function observed(members: Member[], workload: object = {}, status: object = {}) {
  const cluster = {
    spec: { componentSpecs: [{ name: 'main', replicas: members.length }] },
    status: { components: { main: { upToDate: true } }, ...status },
  };
  const set = stored(instanceSets, 'db-main', { spec: { replicas: members.length, ...workload } });
  return observedOf(REQUEST, cluster, [set, ...members.map(member)], 60);
}

const BROKEN = { db: CRASHING, downSince: -600 };
const BROKEN_SINCE = { db: CRASHING, downSince: 20 };
const CHANGED_AND_DOWN = { db: CRASHING, downSince: 5, hasChange: true };

describe('a pod that lacks the change, and holds it up', () => {
  const strategy = (instanceUpdateStrategy: object) => ({ instanceUpdateStrategy });
  const cases: [string, boolean, Member[], object?][] = [
    ['its database keeps crashing', true, [BROKEN, {}]],
    ['it has crashed since, and the change works elsewhere', true, [BROKEN_SINCE, { hasChange: true }]],
    ['it was broken before, and a changed pod waits for it', true, [BROKEN, CHANGED_AND_DOWN]],
    ['it has crashed since, and so has a changed pod', false, [BROKEN_SINCE, CHANGED_AND_DOWN]],
    ['it has failed for 5 s', false, [{ db: CRASHING, downSince: 55 }]],
    [
      'its database is recovering, and its exporter crashes',
      false,
      [{ exporter: CRASHING, downSince: -600 }],
    ],
    ['its workload is OnDelete', false, [BROKEN], strategy({ type: 'OnDelete' })],
    ['its workload is StrictInPlace', false, [BROKEN], { podUpdatePolicy: 'StrictInPlace' }],
    ['only some pods may be updated', false, [BROKEN, {}], strategy({ rollingUpdate: { replicas: '50%' } })],
    ['every pod may be updated', true, [BROKEN, {}], strategy({ rollingUpdate: { replicas: 2 } })],
  ];
  for (const [title, isDeleted, members, workload] of cases) {
    it(`is ${isDeleted ? 'deleted' : 'left alone'} if ${title}`, async () => {
      const seen = observed(members, workload);
      const target = seen.target('main');
      const [item] = await trackRolling(seen, target, await seen.instances(target), {
        done: 'changed',
        isApplied: ({ metadata }) => metadata.labels?.changed === 'true',
      });
      assert.equal(item!.repair !== undefined, isDeleted);
      assert.match(item!.advice!, /kubectl -n shop delete pod db-main-0$/);
    });
  }

  it('lets a repair start on a Cluster that is Updating only if it is failing', async () => {
    const isAllowed = (first: Member) => isHeldUp(observed([first, {}], {}, { phase: 'Updating' }));
    assert.deepEqual([await isAllowed(BROKEN), await isAllowed({ downSince: -600 })], [true, false]);
  });
});

describe('the cause of a wait', () => {
  it('says so if it cannot be read, and holds nothing up', async () => {
    const seen = observed([{}]);
    seen.reader.list = () => Promise.reject(new Error('events is forbidden'));
    const tracking = { waitingFor: 'Service db-lb to exist', awaitedObject: 'Service/db-lb' };
    const { cause } = await diagnose(seen, tracking, assess(seen, tracking));
    assert.match(cause!, /cannot be read: .*events is forbidden/);
  });

  const messages: [string, boolean][] = [
    ['Service "db-lb" is invalid: spec.ports[0].nodePort', true],
    ['Service "db-other" is invalid: spec.ports[0].nodePort', false],
    ['admission webhook "lb.example.com" denied the request', true],
    ['Internal error occurred: failed to allocate a nodePort: range is full', true],
    ['the object has been modified', false],
  ];
  for (const [message, isRefusal] of messages) {
    it(`is ${isRefusal ? 'a' : 'no'} refusal of Service db-lb if it is: ${message}`, () => {
      const conditions = [{ type: 'ApplyResources', status: 'False', message, lastTransitionTime: at(1) }];
      assert.equal(refusalOf(observed([], {}, { conditions }), ['db-lb']), isRefusal ? message : undefined);
    });
  }
});
