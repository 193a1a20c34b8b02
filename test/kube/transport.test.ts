import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KubeClient } from '../../src/kube/client.js';
import { classify, KubeError } from '../../src/kube/errors.js';
import { HttpTransport } from '../../src/kube/transport.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { configMaps, type Exchange, withMock } from './helpers.js';

const root = { method: 'GET', path: '/' } as const;
const ok = ({ reply }: Exchange) => reply(200, {});

describe('a request', () => {
  it('fails with the reason, the message and a Retry-After that is past its deadline', () =>
    withMock(
      ({ reply }) => reply(429, { reason: 'TooManyRequests', message: 'slow down' }, { 'retry-after': '70' }),
      ({ kube }) =>
        assert.rejects(kube.request(root), {
          code: 429,
          reason: 'TooManyRequests',
          message: 'slow down',
          retryAfterMs: 70_000,
        }),
    ));

  const again = { 'retry-after': '0' };
  const RETRIES = [
    ['GET', 429, again, 11],
    ['POST', 429, again, 11],
    ['GET', 503, again, 11],
    // It may have been carried out.
    ['POST', 504, again, 1],
    ['GET', 429, {}, 1],
    ['GET', 429, { 'retry-after': '-1' }, 1],
    ['GET', 403, again, 1],
  ] as const;
  for (const [method, code, headers, times] of RETRIES) {
    it(`is sent ${times} times if each ${method} gets ${code} ${JSON.stringify(headers)}`, () =>
      withMock(
        ({ reply }) => reply(code, {}, headers),
        async ({ kube, seen }) => {
          await assert.rejects(kube.request({ ...root, method }), { code });
          assert.equal(seen.length, times);
        },
      ));
  }

  it('waits for Retry-After past its deadline when a person is waiting', () =>
    withMock(
      (exchange, index) => (index === 0 ? exchange.reply(429, {}, { 'retry-after': '2' }) : ok(exchange)),
      async ({ url }) => {
        const cluster = { server: url, credentials: () => Promise.resolve({ tls: {} }) };
        const transport = new HttpTransport(cluster, 'test', { isPatient: true });
        assert.deepEqual(await transport.json({ ...root, timeoutMs: 2000 }), {});
      },
    ));

  it('waits for a login past its deadline when a person is waiting', () =>
    withMock(ok, async ({ url }) => {
      const login = new EventEmitter();
      const cluster = { server: url, credentials: () => once(login, 'done').then(() => ({ tls: {} })) };
      const request = { ...root, timeoutMs: 1000 };
      const patient = new HttpTransport(cluster, 'test', { isPatient: true }).json(request);
      await assert.rejects(new HttpTransport(cluster, 'test').json(request), /no answer/);
      login.emit('done');
      assert.deepEqual(await patient, {});
    }));

  it('is classified by what would mend it', () => {
    const classes = (...codes: number[]) =>
      new Set(codes.map((code) => classify(KubeError.fromStatus(code, {}, ''))));
    assert.deepEqual(classes(409), new Set(['conflict']));
    assert.deepEqual(classes(0, 401, 429, 500, 503), new Set(['passing']));
    assert.deepEqual(classes(400, 403, 404, 422), new Set(['lasting']));
  });

  const late = { reason: 'Unreachable', message: /no answer in 100 ms/ };
  const hasty = ({ kube }: { kube: KubeClient }) =>
    assert.rejects(kube.request({ ...root, timeoutMs: 100 }), late);
  it('has a deadline for its answer', () => withMock(() => undefined, hasty));
  it('has a deadline for its body', () => withMock(({ response }) => response.write('{'), hasty));
  it('has a deadline for its credentials', () => withMock(ok, hasty, () => new Promise(() => undefined)));

  it('ends when its signal aborts', async () => {
    const cancel = new AbortController();
    await withMock(
      () => cancel.abort(new Error('cancelled')),
      ({ kube }) => assert.rejects(kube.withSignal(cancel.signal).request(root), /cancelled/),
    );
  });

  it('reuses the connection of the one before', () =>
    withMock(ok, async ({ kube, seen }) => {
      for (let count = 0; count < 5; count++) await kube.request(root);
      assert.equal(new Set(seen.map(({ request }) => request.socket)).size, 1);
    }));

  it('keeps a name inside its segment of the path', () =>
    withMock(ok, async ({ kube, seen }) => {
      for (const name of ['', '.', '..', '../secrets/a', '%2e%2e', 'x'.repeat(254)]) {
        assert.equal(await kube.find(configMaps, { namespace: 'ns', name }), undefined);
        assert.equal(await kube.find(configMaps, { namespace: name, name: 'a' }), undefined);
      }
      await kube.get(configMaps, { namespace: 'ns', name: 'a?watch#' });
      assert.deepEqual(
        seen.map(({ request }) => request.url),
        ['/api/v1/namespaces/ns/configmaps/a%3Fwatch%23'],
      );
    }));

  it('shares one refresh of credentials, however late the other refusals arrive', async () => {
    const refreshes: boolean[] = [];
    await withMock(
      (exchange, index) => index >= 3 && ok(exchange),
      async ({ kube, seen }) => {
        let refused = 0;
        for (let count = 0; count < 3; count++) kube.request(root).catch(() => refused++);
        await waitFor('three requests', () => seen.length === 3);
        for (const [index, { reply }] of seen.slice(0, 3).entries()) {
          reply(401, {});
          await waitFor('the refusal', () => refused > index);
          await kube.request(root);
        }
      },
      (fresh) => Promise.resolve({ authorization: `Bearer ${refreshes.push(fresh)}`, tls: {} }),
    );
    assert.deepEqual(refreshes, [false, true]);
  });

  for (const field of ['token', 'tokenFile']) {
    it(`reads the kubeconfig's ${field} again after a 401`, () =>
      withMock(
        ({ request, reply }) => reply(request.headers.authorization === 'Bearer new' ? 200 : 401, {}),
        async ({ url }) => {
          const directory = await mkdtemp(join(tmpdir(), 'sandglass-test-'));
          const kubeconfig = join(directory, 'config');
          const write = async (token: string) => {
            await writeFile(join(directory, 'token'), `${token}\n`);
            await writeFile(
              kubeconfig,
              JSON.stringify({
                clusters: [{ name: 'c', cluster: { server: url } }],
                users: [{ name: 'u', user: field === 'token' ? { token } : { tokenFile: 'token' } }],
                contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
              }),
            );
          };
          try {
            await write('old');
            const kube = await KubeClient.connect({ kubeconfig, context: 'x' });
            await assert.rejects(kube.request(root), { code: 401 });
            await write('new');
            assert.deepEqual(await kube.request(root), {});
          } finally {
            await rm(directory, { recursive: true });
          }
        },
      ));
  }
});
