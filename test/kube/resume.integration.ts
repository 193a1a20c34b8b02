import assert from 'node:assert/strict';
import { type KubeObject, refOf } from '../../src/api/core/meta.js';
import { type Position, Reflector } from '../../src/kube/reflector.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { configMaps, log } from './helpers.js';

const labels = { resumed: 'yes' };

async function resume({ kube, namespace }: Fixture, from?: Position) {
  const [told, names] = [[] as string[], new Map<string, string>()];
  const sink = {
    put({ metadata: { uid, name }, data }: KubeObject & { data?: Record<string, string> }) {
      names.set(uid, name);
      told.push(`${name}=${data!.value!}`);
    },
    remove: (uid: string) => told.push(`-${names.get(uid)!}`),
  };
  const reflector = new Reflector({
    kube,
    resource: configMaps,
    selection: { namespace, labels },
    sink,
    log,
  });
  const catchUp = await reflector.resume(from, new AbortController().signal);
  const filled = told.splice(0);
  const isWhole = catchUp();
  return { position: reflector.position, outcome: { filled, changes: told, isWhole } };
}

function add({ kube, namespace }: Fixture, name: string) {
  return kube.create(configMaps, { metadata: { namespace, name, labels }, data: { value: '1' } });
}

const edit = (fixture: Fixture) => fixture.patch(configMaps, 'b', { data: { value: '2' } });
const remove = async (fixture: Fixture) =>
  fixture.kube.delete(configMaps, refOf(await fixture.get(configMaps, 'b')));

const ROWS: [
  title: string,
  act: (fixture: Fixture) => Promise<unknown>,
  filled: string[],
  changes: string[],
][] = [
  ['has no change to tell if there was none', () => Promise.resolve(), ['a=1', 'b=1'], []],
  ['tells of an object that is new', (fixture) => add(fixture, 'c'), ['a=1', 'b=1'], ['c=1']],
  ['tells of an edited object as it was and as it is', edit, ['a=1'], ['b=1', 'b=2']],
  ['tells of an object that was deleted', remove, ['a=1'], ['b=1', '-b']],
  [
    'tells of a deletion that a creation hides from the count',
    (fixture) => remove(fixture).then(() => add(fixture, 'c')),
    ['a=1'],
    ['b=1', 'c=1', '-b'],
  ],
];

describe("a reflector that resumes from another's position", () => {
  const test = concurrently(8);
  const withTwo = (title: string, body: (fixture: Fixture, from: Position) => Promise<void>) =>
    test(title, async () =>
      new Fixture(await simulatedCluster()).use(async (fixture) => {
        for (const name of ['a', 'b']) await add(fixture, name);
        await body(fixture, (await resume(fixture)).position);
      }),
    );

  for (const [title, act, filled, changes] of ROWS) {
    withTwo(title, async (fixture, from) => {
      await act(fixture);
      assert.deepEqual((await resume(fixture, from)).outcome, { filled, changes, isWhole: true });
    });
  }

  withTwo('says so where it cannot know every change', async (fixture, from) => {
    const doubtful = [
      undefined,
      { ...from, version: 0 },
      { ...from, count: 3 },
      { ...from, version: 2 ** 50 },
    ];
    for (const position of doubtful)
      assert.equal((await resume(fixture, position)).outcome.isWhole, false, JSON.stringify(position));
  });
});
