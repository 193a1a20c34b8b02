import assert from 'node:assert/strict';
import type { KubeObject } from '../../src/api/core/meta.js';
import { Reflector } from '../../src/kube/reflector.js';
import { Watches } from '../../src/kube/watches.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { concurrently } from '../support/concurrently.js';
import { configMaps, type Exchange, log, object, withMock } from './helpers.js';

type Answer = (exchange: Exchange) => void;

const page =
  (items: KubeObject[], token?: string): Answer =>
  ({ reply }) =>
    reply(200, { metadata: { resourceVersion: '10', continue: token }, items });
const stream =
  (...events: object[]): Answer =>
  ({ response }) =>
    void response.end(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
const silence: Answer = ({ response }) => response.flushHeaders();
const gone: Answer = ({ reply }) => reply(410, { reason: 'Expired' });

/** Plays the answers in order, and returns once the reflector has asked for one more. */
async function reflect(answers: Answer[], watchSeconds = 60) {
  const told: string[] = [];
  let requests: Exchange[] = [];
  await withMock(
    (exchange, index) => (answers[index] ?? silence)(exchange),
    async ({ kube, seen, signal }) => {
      const sink = {
        put({ metadata: { uid } }: KubeObject) {
          if (uid === 'unreadable') throw new Error('cannot project');
          told.push(`+${uid}`);
        },
        remove: (uid: string) => told.push(`-${uid}`),
      };
      const onGap = () => told.push('gap');
      void new Reflector({ kube, resource: configMaps, sink, log, onGap, watchSeconds }).run(signal);
      await waitFor('the last request', () => seen.length > answers.length);
      requests = seen;
    },
  );
  const asked = requests.map(({ query }) =>
    query.has('watch') ? `watch ${query.get('resourceVersion')!}` : 'list',
  );
  return { told, asked, requests };
}

describe('a reflector', () => {
  const test = concurrently(12);

  test('gives up a watch that has gone silent, and resumes without listing', async () => {
    assert.deepEqual((await reflect([page([]), silence], 1)).asked, ['list', 'watch 10', 'watch 10']);
  });

  test('asks for bookmarks, and resumes from the last one', async () => {
    const { asked, told, requests } = await reflect([
      page([]),
      stream({ type: 'BOOKMARK', object: object('', '', '42') }),
    ]);
    assert.equal(requests[1]!.query.get('allowWatchBookmarks'), 'true');
    assert.deepEqual([asked.at(-1), told], ['watch 42', []]);
  });

  const failures = {
    'an HTTP 410': gone,
    'a 410 inside the stream': stream({ type: 'ERROR', object: { code: 410, reason: 'Expired' } }),
    'any other ERROR event': stream({ type: 'ERROR', object: { code: 500, reason: 'InternalError' } }),
  };
  for (const [name, failure] of Object.entries(failures)) {
    test(`lists again after ${name}, and derives deletions from the difference`, async () => {
      const { told } = await reflect([page([object('a'), object('b')]), failure, page([object('b')])]);
      assert.deepEqual(told, ['+a', '+b', '+b', '-a', 'gap']);
    });
  }

  test('sees an object that was deleted and created again in a gap as two', async () => {
    const { told } = await reflect([page([object('a', 'old')]), gone, page([object('a', 'new')])]);
    assert.deepEqual(told, ['+old', '+new', '-old', 'gap']);
  });

  test('lists page by page, and starts over when the token expires', async () => {
    const { told, requests } = await reflect([
      page([object('a')], 'first'),
      gone,
      page([object('b')], 'second'),
      page([object('c')]),
    ]);
    assert.deepEqual(
      requests.map(({ query }) => query.get('continue')),
      [null, 'first', null, 'second', null],
    );
    assert.equal(requests[0]!.query.get('limit'), '500');
    assert.deepEqual(told, ['+a', '+b', '+c', '-a']);
  });

  test('backs off from watches that end at once', async () => {
    const { requests } = await reflect([page([]), stream(), stream(), stream()]);
    assert.ok(requests[4]!.at - requests[1]!.at > 500);
  });

  test('waits as long as Retry-After says', async () => {
    const { requests } = await reflect([
      page([]),
      ({ reply }) => reply(429, { reason: 'TooManyRequests' }, { 'retry-after': '2' }),
    ]);
    assert.ok(requests[2]!.at - requests[1]!.at > 1900);
  });

  test('lets no unreadable object hide the others', async () => {
    assert.deepEqual((await reflect([page([object('unreadable'), object('b')])])).told, ['+b']);
  });

  test('watches one resource while the list of another hangs', () =>
    withMock(
      (exchange) => {
        if (exchange.request.url!.includes('/hanging')) return;
        (exchange.query.has('watch') ? silence : page([]))(exchange);
      },
      async ({ kube, seen, signal }) => {
        const watches = new Watches({ kube, log });
        for (const resource of [configMaps, { ...configMaps, plural: 'hanging' }])
          watches.feed(resource, { put: () => undefined, remove: () => undefined });
        void watches.run(signal);
        await waitFor('the watch', () => seen.some(({ query }) => query.has('watch')));
        assert.equal(watches.reflectors[1]!.state, 'listing');
      },
    ));

  test('feeds every cache, though one of them cannot read an object', () =>
    withMock(
      (exchange, index) => (index === 0 ? page([object('a')]) : silence)(exchange),
      async ({ kube, seen, signal }) => {
        const watches = new Watches({ kube, log });
        const fed: KubeObject[] = [];
        watches.feed(configMaps, { put: () => assert.fail('cannot project'), remove: () => undefined });
        watches.feed(configMaps, { put: (each: KubeObject) => fed.push(each), remove: () => undefined });
        void watches.run(signal);
        await waitFor('the watch', () => seen.length === 2);
        assert.deepEqual(fed, [object('a')]);
      },
    ));
});
