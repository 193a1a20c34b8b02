import assert from 'node:assert/strict';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import {
  type Action,
  ACTIONS,
  ACTIONS_KEPT,
  actionsOf,
  CHANGED_BY,
  ON_BEHALF_OF,
  REASON,
  withAction,
} from '../../src/api/core/audit.js';
import type { KubeObject, ObjectMeta } from '../../src/api/core/meta.js';
import { DAY, SECOND, timestamp } from '../../src/api/core/time.js';
import { type Memo, type RequestKind, requestRefOf, workflowIdOf } from '../../src/api/request.js';
import { problemOf } from '../../src/cli/doctor/requests.js';
import { checkRetention } from '../../src/cli/doctor/temporal.js';
import { entriesOf, type Kept, type Proofs, type Remembered } from '../../src/cli/history/entries.js';
import { findRequest, targetName } from '../../src/cli/references.js';
import type { Session } from '../../src/cli/session.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { authorMarks } from '../../src/domain/release-policy/access.js';
import { releasePolicy } from '../../src/domain/release-policy/lifecycle.js';
import { workloadRestart } from '../../src/domain/workload-restart/lifecycle.js';

type Marks = Record<string, string>;

const CAUSE = 'kubernetes.io/change-cause';
const at = (second: number): string => timestamp(second * SECOND);

function objectOf(name: string, second: number, annotations: Marks = {}, more: Partial<ObjectMeta> = {}) {
  const metadata = {
    namespace: 'shop',
    name,
    uid: name,
    resourceVersion: '1',
    creationTimestamp: at(second),
    annotations,
    ...more,
  };
  const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  return { metadata, spec: { workloadRef, batches: [1], releasePlan: {}, containers: [] } };
}

function logOf(...actions: Action[]): Marks {
  return actions.reduce((marks, action) => withAction(objectOf('any', 0, marks), action), {});
}

describe('the action log', () => {
  it('keeps what a user writes within one field of one line', () => {
    const log = logOf({ verb: 'abort', by: 'a\tb  c', reason: 'x\npromote\tboss' });
    assert.deepEqual(actionsOf(objectOf('a', 0, log)), [
      { verb: 'abort', by: 'a b  c', at: undefined, detail: undefined, reason: 'x promote boss' },
    ]);
  });

  it('stays small, whatever it held and whatever is added', () => {
    const long = 'x'.repeat(100_000);
    const action = { verb: long, by: long, at: long, detail: long, reason: long };
    const full = logOf(...Array<Action>(ACTIONS_KEPT + 5).fill(action));
    assert.equal(actionsOf(objectOf('a', 0, full)).length, ACTIONS_KEPT);
    assert.ok(full[ACTIONS]!.length < 50_000);
    assert.deepEqual(
      withAction(objectOf('a', 0, { [ACTIONS]: long }), { verb: 'abort' }),
      logOf({ verb: 'abort' }),
    );
  });
});

describe("the author of a policy's release", () => {
  const template = (manager: string, second: number) => ({
    manager,
    time: at(second),
    fieldsV1: { 'f:spec': { 'f:template': {} } },
  });
  const cause = (second: number) => ({
    manager: 'annotate',
    time: at(second),
    fieldsV1: { 'f:metadata': { 'f:annotations': { [`f:${CAUSE}`]: {} } } },
  });
  const stamp = { [CHANGED_BY]: 'alice\t7\tfaster', [CAUSE]: 'faster' };
  const cases: [
    title: string,
    now: Marks,
    writers: object[],
    earlier: Marks | undefined,
    expected: (string | undefined)[],
  ][] = [
    ['is in the stamp', stamp, [template('helm', 1)], { [CHANGED_BY]: 'alice\t6\t' }, ['alice', 'faster']],
    [
      'has no cause that the stamp lacks',
      { ...stamp, [CHANGED_BY]: 'alice\t7\t' },
      [cause(2)],
      undefined,
      ['alice', undefined],
    ],
    [
      'is not in a stamp that an earlier template had',
      stamp,
      [template('helm', 1), cause(1)],
      stamp,
      ['field manager helm', undefined],
    ],
    [
      'is not in a name that admission would not write',
      { [CHANGED_BY]: 'boss' },
      [],
      undefined,
      [undefined, undefined],
    ],
    [
      'is else the last to write the template, but for us',
      {},
      [template('helm', 1), template('flux', 2), template('sandglass', 3)],
      undefined,
      ['field manager flux', undefined],
    ],
    [
      'has a cause that is as new as the template',
      { [CAUSE]: 'a fix' },
      [template('helm', 2), cause(2)],
      { [CAUSE]: 'faster' },
      ['field manager helm', 'a fix'],
    ],
    [
      'has none that is older',
      { [CAUSE]: 'a fix' },
      [template('helm', 2), cause(1)],
      undefined,
      ['field manager helm', undefined],
    ],
  ];
  for (const [title, now, managedFields, earlier, expected] of cases)
    it(title, () => {
      const others = earlier ? [objectOf('web-1', 0, authorMarks(objectOf('web', 0, earlier)) as Marks)] : [];
      const marks = authorMarks(objectOf('web', 0, now, { managedFields }), others);
      assert.deepEqual([marks[ON_BEHALF_OF], marks[REASON]], expected);
    });
});

describe('the rows of history', () => {
  const PROVED: Proofs = { author: 10 * SECOND, log: 10 * SECOND, template: 10 * SECOND };
  const kept = (kind: RequestKind, ...rest: Parameters<typeof objectOf>): Kept => ({
    name: rest[0],
    kind,
    object: objectOf(...rest),
  });
  const childOf = (uid: string) => ({
    ownerReferences: [{ apiVersion: '', kind: '', name: uid, uid, controller: true }],
  });
  const run = (name: string, second: number, memo: Memo): Remembered => ({
    name,
    workflowId: workflowIdOf(requestRefOf(batchRelease, objectOf(name, 0))),
    startedAt: second * SECOND,
    outcome: 'Succeeded',
    memo,
  });
  const alice = { [REQUESTED_BY]: 'alice' };
  const forAlice = { [REQUESTED_BY]: 'operator', [ON_BEHALF_OF]: 'alice' };
  const stamped = { ...forAlice, [CHANGED_BY]: 'alice\t7' };
  const undo = { verb: 'undo', by: 'alice', at: at(30) };
  const lastWritten = { managedFields: [{ time: at(30) }] };

  const cases: [
    title: string,
    objects: Kept[],
    expected: string[],
    runs?: Remembered[],
    proofs?: Partial<Proofs>,
  ][] = [
    [
      'trust what came after admission',
      [kept(batchRelease, 'old', 5, alice), kept(batchRelease, 'new', 20, alice)],
      ['old start alice?', 'new start alice'],
    ],
    [
      'put actions between the requests, and one with no time after the one before',
      [
        kept(batchRelease, 'a', 20, {
          ...alice,
          ...logOf(
            { verb: 'pause', by: 'bob', at: at(40) },
            { verb: 'resume', by: 'bob', at: 'soon' },
            { verb: 'abort', at: at(1) },
          ),
        }),
        kept(batchRelease, 'b', 30, alice),
      ],
      ['a start alice', 'b start alice', 'a pause bob', 'a resume bob', 'a abort unknown?'],
    ],
    [
      'trust a line on an older object only if its time lies between admission and the last write',
      [
        kept(
          releasePolicy,
          'policy',
          1,
          logOf(...[5, 20, 99].map((second) => ({ ...undo, at: at(second) }))),
          lastWritten,
        ),
      ],
      ['policy undo alice?', 'policy undo alice', 'policy undo alice?'],
    ],
    ['name the stamped author of a template', [kept(batchRelease, 'a', 20, stamped)], ['a start alice']],
    [
      'doubt a stamp that admission did not keep',
      [kept(batchRelease, 'a', 20, stamped)],
      ['a start alice?'],
      [],
      { template: Infinity },
    ],
    [
      'doubt a person whom anyone could have named',
      [kept(batchRelease, 'a', 20, stamped)],
      ['a start alice?'],
      [],
      { log: Infinity },
    ],
    [
      'doubt a field manager',
      [kept(batchRelease, 'a', 20, { [ON_BEHALF_OF]: 'field manager helm' })],
      ['a start field manager helm?'],
    ],
    [
      'trust a child as far as its parent',
      [
        kept(workloadRestart, 'old', 5, alice),
        kept(workloadRestart, 'new', 15, alice),
        kept(containerRecreate, 'a', 20, forAlice, childOf('old')),
        kept(containerRecreate, 'b', 20, forAlice, childOf('new')),
      ],
      ['old start alice?', 'new start alice', 'a start alice?', 'b start alice'],
    ],
    [
      "show a policy's undo once, before the release that carries it out",
      [
        kept(releasePolicy, 'policy', 15, logOf(undo)),
        kept(batchRelease, 'a', 30, { ...forAlice, ...logOf(undo) }, childOf('policy')),
      ],
      ['policy undo alice', 'a start alice'],
    ],
    [
      'join a request with its runs, and add those that are deleted',
      [kept(batchRelease, 'a', 5, { [REQUESTED_BY]: 'mallory' })],
      ['gone start bob?', 'a start alice', 'pruned start carol'],
      [
        run('gone', 1, { requestedBy: 'bob' }),
        run('a', 6, { requestedBy: 'alice', isVerified: true }),
        run('pruned', 20, { requestedBy: 'operator', isVerified: true, onBehalfOf: 'carol' }),
      ],
    ],
  ];
  for (const [title, objects, expected, runs = [], proofs] of cases)
    it(title, () => {
      const rows = entriesOf(objects, objects, runs, { ...PROVED, ...proofs }).map(
        ({ request, action, requestedBy = 'unknown', isVerified }) =>
          `${request} ${action} ${requestedBy}${isVerified ? '' : '?'}`,
      );
      assert.deepEqual(rows, expected);
    });
});

describe('doctor', () => {
  const serving = (kind: string, ...namespaces: string[]) => [{ kinds: [kind], namespaces }];
  const taken = { status: { phase: 'Progressing' } };
  const cases: [
    kind: RequestKind,
    more: object,
    age: number,
    operators: Parameters<typeof problemOf>[2],
    expected?: RegExp,
  ][] = [
    [batchRelease, {}, 10, serving('BatchRelease', 'shop')],
    [batchRelease, {}, 60, serving('BatchRelease', 'shop'), /^warning it is served/],
    [batchRelease, {}, 10, serving('BatchRelease', 'other'), /^failed .* its namespace$/],
    [batchRelease, {}, 10, serving('WorkloadRestart', 'shop'), /^failed .* its kind$/],
    // Upstream's controller may be about to take it, or have it.
    [batchRelease, {}, 1, []],
    [batchRelease, taken, 60, []],
    [releasePolicy, taken, 1, [], /^failed .* its kind$/],
    [batchRelease, {}, 10, undefined],
    [batchRelease, {}, 60, undefined, /^failed nothing has taken it/],
  ];
  for (const [kind, more, age, operators, expected] of cases)
    it(`finds ${expected?.source ?? 'nothing'} for a ${kind.resource.kind} ${JSON.stringify(more)} of ${age} s, given ${JSON.stringify(operators)}`, () => {
      const object: KubeObject = { ...objectOf('a', 0), ...more };
      const problem = problemOf(kind, object, operators, age * SECOND);
      assert.match(problem ? `${problem.result} ${problem.message}` : '', expected ?? /^$/);
    });

  it('warns of a retention under a week', () => {
    assert.deepEqual(
      [3, 7].map((days) => checkRetention('default', days * DAY).result),
      ['warning', 'ok'],
    );
  });
});

describe('a mistyped kind', () => {
  it('gets the nearest as a suggestion', async () => {
    assert.throws(() => targetName({ kind: 'deploymnet', name: 'web' }), /did you mean deployment\?/);
    for (const [kind, nearest] of Object.entries({ relase: 'release', deploymnet: 'deployment' }))
      await assert.rejects(
        findRequest({} as unknown as Session, { kind, name: 'web' }),
        new RegExp(`did you mean ${nearest}\\?`),
      );
  });
});
