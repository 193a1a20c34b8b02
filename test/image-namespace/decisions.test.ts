import assert from 'node:assert/strict';
import {
  FINALIZER,
  type ImageNamespace,
  PROJECT,
  type RegistryNamespace,
  registryNamespaces,
  SPEC_FINALIZER,
} from '../../src/api/image-namespace/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { type Context, type Decision, eventsOf } from '../../src/domain/image-namespace/steps/context.js';
import { finalize, remove } from '../../src/domain/image-namespace/steps/deletion.js';
import { check, create } from '../../src/domain/image-namespace/steps/upkeep.js';

const at = (phase: string, finalizers = [FINALIZER], spec = {}) =>
  ({ metadata: { namespace: 'a', name: 'web', finalizers }, spec, status: { phase } }) as ImageNamespace;

const recordOf = (project: string, status = {}, spec = {}) =>
  ({
    metadata: { name: 'rns', annotations: { [PROJECT]: project } },
    spec,
    status,
  }) as unknown as RegistryNamespace;

function stepOf(object: ImageNamespace, matches: RegistryNamespace[] = [], isAggregated = false): Context {
  const registry = {
    resource: registryNamespaces,
    name: 'rns',
    matches: () => Promise.resolve(matches),
    seemsFree: () => Promise.resolve(matches.length === 0),
  };
  return {
    object,
    state: structuredClone(object),
    observed: {
      registry: () => Promise.resolve(registry),
      isAggregated: () => Promise.resolve(isAggregated),
    },
    now: 0,
    settings: DEFAULT_SETTINGS,
    isQuiet: false,
    needs: (changes) => changes.length > 0,
  };
}

const following = ({ next }: Decision, step: Context) => (next as typeof check)(step);
const errorOf = (reason: string) => ({ reason, message: 'no', isLasting: false, cause: new Error('no') });

describe("an ImageNamespace's decisions", () => {
  const OURS = recordOf('a');
  const IN_SPEC = at('Terminating', [], { finalizers: [SPEC_FINALIZER] });

  for (const [what, rule, step, writes, stage, phase] of [
    ['a new one', check, stepOf(at('')), [], 'ToCreate', 'Pending'],
    ['a lock', check, stepOf(at('Available'), [recordOf('a', { locked: true })]), [], 'Watching', 'Locked'],
    ['a removed record', check, stepOf(at('Available')), [], 'Watching', 'Failed'],
    [
      'an old display name',
      check,
      stepOf(at('Available'), [recordOf('a', {}, { displayName: 'Old' })]),
      ['update'],
      'Watching',
      'Available',
    ],
    ['a free name', create, stepOf(at('Pending')), ['create'], 'Watching', 'Available'],
    ['a record of its own', create, stepOf(at('Pending'), [OURS]), [], 'Watching', 'Available'],
    ["another project's record", create, stepOf(at('Pending'), [recordOf('b')]), [], 'Watching', 'Failed'],
    ['an empty record', remove, stepOf(at('Terminating'), [OURS]), ['delete'], 'ToDelete', 'Terminating'],
    [
      "another project's record",
      remove,
      stepOf(at('Terminating'), [recordOf('b')]),
      [],
      'ToDelete',
      'Terminating',
    ],
    ["TKEStack's finalizer", finalize, stepOf(IN_SPEC, [], true), ['finalize'], 'ToFinalize', 'Terminating'],
    ['the same on our CRD', finalize, stepOf(IN_SPEC), ['update'], 'ToFinalize', 'Terminating'],
    ['no finalizer left', finalize, stepOf(at('Terminating', [])), ['delete'], 'Gone', undefined],
    ["another's finalizer", finalize, stepOf(at('Terminating', ['other'])), [], 'Gone', undefined],
  ] as const) {
    it(`${rule.name}, with ${what}: ${[...writes, stage].join(', ')}`, async () => {
      const { changes = [], result } = await rule(step);
      assert.deepEqual(
        [changes.map((change) => change.do), result.stage, result.phase],
        [writes, stage, phase],
      );
    });
  }

  it('saves its finalizer before a create, and Available only after it', async () => {
    const { intent } = await create(stepOf(at('Pending', [])));
    assert.deepEqual([intent?.metadata.finalizers, intent?.status?.phase], [[FINALIZER], 'Pending']);
  });

  it('fails for a refused create, and waits after any other error', async () => {
    const { onError } = await create(stepOf(at('Pending')));
    const refused = await following(onError!(errorOf('Invalid'))!, stepOf(at('Pending')));
    assert.deepEqual([refused.result.phase, refused.result.message], ['Failed', 'no']);
    const { state, events, error } = onError!(errorOf('ServiceUnavailable'))!;
    assert.deepEqual([state, events?.[0]?.reason, error?.message], [undefined, 'Waiting', 'no']);
  });

  it('waits for repositories to go, and retries a delete that had no effect', async () => {
    for (const [repoCount, isRetried] of [
      [1, false],
      [0, true],
    ] as const) {
      const step = stepOf(at('Terminating'), [recordOf('a', { repoCount })]);
      const { result, error } = await following(await remove(step), step);
      assert.deepEqual([result.stage, error !== undefined], ['NotDeletable', isRetried]);
    }
  });

  it('has the same Event on a retry, and none for a status that it did not write', async () => {
    const { state } = await create(stepOf(at('Pending')));
    assert.equal(eventsOf(at('Pending'), state!).length, 1);
    assert.deepEqual(eventsOf(undefined, state!), eventsOf(at('Pending'), state!));
    assert.deepEqual(eventsOf(undefined, at('Pending')), []);
  });
});
