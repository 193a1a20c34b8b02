import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import type { ReleasePolicy, Status } from '../../src/api/release-policy/wire.js';
import { courseOf } from '../../src/cli/actions/undo-plan.js';
import { advanceTo, previousOf, returnTo } from '../../src/domain/release-policy/revisions.js';
import { refusalOf } from '../../src/domain/release-policy/steps/going-back.js';
import type { Workload } from '../../src/domain/workloads/workload.js';

/** It has kept every revision but v0. */
const workloadAt = (revision: string) =>
  ({
    revision,
    templateOf: (name: string) => (/^v[1-9]$/.test(name) ? {} : undefined),
    revisionNumbered: (number: number) => `v${number}`,
    revisionNamed: () => undefined,
  }) as unknown as Workload;

const entry = (revision: string, outcome: string) => ({ revision, outcome, message: '', time: '' });
const PROMOTED: Status = {
  stableRevision: 'v3',
  previousRevisions: ['v2', 'v1', 'v0'],
  history: [entry('v3', 'Promoted')],
};
const UNDONE: Status = {
  stableRevision: 'v2',
  previousRevisions: ['v1'],
  rejectedRevision: 'v3',
  undoneRevisions: ['v3'],
  history: [entry('v3', 'Rejected')],
};

describe('where undo goes', () => {
  for (const [what, status, applied, typed, expected] of [
    ['a promoted version', PROMOTED, 'v3', undefined, 'v3 → v2'],
    ['a version on its way', PROMOTED, 'v4', undefined, 'v4 → v3'],
    ['a number', PROMOTED, 'v3', '1', 'v3 → v1'],
    ['a number, past a version on its way', PROMOTED, 'v4', '1', 'v4 → v1'],
    ['a second time', UNDONE, 'v3', undefined, 'v3 → v2, already'],
    ['a second time, with its number', UNDONE, 'v3', '2', 'v3 → v2, already'],
    ['after Git has reverted too', UNDONE, 'v2', undefined, 'v3 → v2, already'],
    ['further, after an undo', UNDONE, 'v3', 'v1', 'v2 → v1'],
    ['after a rejection', { ...PROMOTED, rejectedRevision: 'v4' }, 'v4', undefined, 'v4 → v3, already'],
    ['a revert that goes in batches, by its number', PROMOTED, 'v2', '2', 'v3 → v2'],
    ['a revert that goes in batches', PROMOTED, 'v2', undefined, /on its way back already/],
    ['a first version', { stableRevision: 'v1' }, 'v1', undefined, /no earlier version/],
    ['a name that is none', PROMOTED, 'v3', 'latest', /--to-revision: it has no revision "latest"/],
  ] satisfies [string, Status, string, string | undefined, string | RegExp][]) {
    it(`${what}: ${String(expected)}`, () => {
      const find = () =>
        courseOf({ workload: workloadAt(applied) }, { metadata: {}, status } as ReleasePolicy, typed);
      if (typeof expected !== 'string') {
        assert.throws(find, expected);
        return;
      }
      const { from = '', to, isTaken } = find();
      assert.equal(`${from} → ${to}${isTaken ? ', already' : ''}`, expected);
    });
  }

  it('attaches to one that no operator has seen', () => {
    const policy = { metadata: { annotations: { [Control.undo]: 'v3:v1:0' } }, status: PROMOTED };
    const { to, isTaken } = courseOf({ workload: workloadAt('v3') }, policy as unknown as ReleasePolicy);
    assert.deepEqual([to, isTaken], ['v1', true]);
  });
});

describe('the undo that a policy refuses', () => {
  for (const [what, from, to, applied, expected] of [
    ['the version before', 'v3', 'v2', 'v3', undefined],
    ['the stable one', 'v4', 'v3', 'v4', undefined],
    ['one that was never promoted', 'v3', 'v5', 'v3', /none that this policy has promoted/],
    ['one that is no longer kept', 'v3', 'v0', 'v3', /no longer exists/],
    ['past a fix that came meanwhile', 'v3', 'v2', 'v4', /v4 has been applied since/],
  ] as const) {
    it(`to ${what}: ${String(expected ?? 'no')}`, () => {
      const refusal = refusalOf({ from, to }, PROMOTED, workloadAt(applied));
      if (expected) assert.match(refusal ?? '', expected);
      else assert.equal(refusal, undefined);
    });
  }
});

describe("a policy's earlier revisions", () => {
  it('come from the history of a status that does not list them', () => {
    const history = [entry('v4', 'Promoted'), entry('v3', 'Rejected'), entry('v2', 'Promoted')];
    assert.deepEqual(previousOf({ stableRevision: 'v4', history }), ['v2']);
  });

  it('leave out one that was superseded before its last approval', () => {
    const status: Status = {
      stableRevision: 'v2',
      previousRevisions: ['v1'],
      history: [entry('v2', 'Superseded')],
    };
    advanceTo(status, 'v3');
    assert.deepEqual(previousOf(status), ['v1']);
  });

  it('are the last ten, and lose those that it goes back past', () => {
    const status: Status = {};
    for (let version = 1; version <= 20; version++) advanceTo(status, `v${version}`);
    assert.deepEqual([previousOf(status).length, previousOf(status)[0]], [10, 'v19']);
    returnTo(status, 'v12');
    assert.deepEqual([status.stableRevision, previousOf(status)], ['v12', ['v11', 'v10']]);
  });
});
