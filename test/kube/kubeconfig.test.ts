import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { KubeClient } from '../../src/kube/client.js';
import { withoutUserSettings } from '../../src/sandbox/process/environment.js';
import { PROGRAM } from '../../src/sandbox/sandglass.js';
import { NOT_LOOPBACK } from '../support/connect-proxy.js';
import { withVariables } from '../support/environment.js';
import { eventually } from '../support/eventually.js';
import { SAVED_AS } from '../support/saved-as.js';
import { type Caller, Desk } from './desk.js';
import { withMock } from './helpers.js';
import { testKubeconfigs } from './kubeconfigs.js';

const call = (kube: KubeClient, timeoutMs?: number) =>
  kube.request<Caller>({ method: 'GET', path: '/', timeoutMs });

describe('a kubeconfig works with', () => {
  testKubeconfigs((variables) => withVariables(variables, async () => call(await KubeClient.connect({}))));
});

describe('a kubeconfig', () => {
  let desk: Desk;
  before(async () => (desk = await new Desk().open()));
  after(() => desk.close());
  const use = (text: string) =>
    withVariables({ KUBECONFIG: desk.write('config', text) }, () => KubeClient.connect({}));

  for (const [form, save] of Object.entries(SAVED_AS)) {
    it(`may name files in ${form}`, async () => {
      const { cert, key } = desk.pem(desk.alice);
      const user = {
        tokenFile: desk.write('saved.token', save('t\n')),
        'client-certificate': desk.write('saved.crt', save(cert)),
        'client-key-data': save(key).toString('base64'),
      };
      const cluster = { 'certificate-authority': desk.write('saved-ca.crt', save(desk.pem(desk.ca).cert)) };
      const caller = await call(await use(desk.config(user, cluster)));
      assert.deepEqual(caller, { authorization: 'Bearer t', certificate: 'CN=alice' });
    });
  }

  it('trusts its authority in a context with no user', async () => {
    assert.deepEqual(await call(await use(desk.config().replace(/ +user: u\n/, ''))), {});
  });

  it('sends no credentials in the clear, except to loopback', () =>
    withMock(
      ({ request, reply }) => reply(200, { authorization: request.headers.authorization }),
      async ({ url }) => {
        const callerAt = async (server: string) => call(await use(desk.config(undefined, { server })));
        assert.deepEqual(await callerAt(url), { authorization: 'Bearer t' });
        assert.deepEqual(await callerAt(url.replace('127.0.0.1', NOT_LOOPBACK)), {});
        assert.deepEqual(await callerAt(url.replace('http://127.0.0.1', NOT_LOOPBACK)), {});
      },
    ));

  const REFUSALS: [string, () => string, RegExp][] = [
    ['bad YAML', () => 'users:\n- token: "s3cret\\q"\n', /cannot be read: .*line 2/],
    ['a list of the wrong type', () => 'users: s3cret\n', /cannot be read: users: .*array/],
    ['a field of the wrong type', () => desk.config({ token: ['s3cret'] }), /user "u": token: .*string/],
    ['a token of two lines', () => desk.config({ token: 's3cret\nmore' }), /token .*control characters/],
    ['a certificate with no key', () => desk.config({ 'client-certificate': 'alice.crt' }), /client-key/],
    [
      'an authority that is none',
      () => desk.config({}, { 'certificate-authority-data': 'AAAA' }),
      /certificate-authority/,
    ],
    [
      'an unknown proxy',
      () => desk.config({}, { 'proxy-url': 'ftp://me:s3cret@127.0.0.1' }),
      /proxy-url .*socks5/,
    ],
    [
      'an OIDC token that has expired',
      () => {
        const token = ['{}', '{"exp":1}', '']
          .map((part) => Buffer.from(part).toString('base64url'))
          .join('.');
        const config = {
          'idp-issuer-url': `https://127.0.0.1:${desk.port}`,
          'client-id': 'c',
          'id-token': token,
          'refresh-token': 's3cret',
        };
        return desk.config({ 'auth-provider': { name: 'oidc', config } });
      },
      /cannot renew the token.*kubectl/,
    ],
    ['a plugin that fails', () => desk.config(desk.plugin('exit 3')), /no credentials .*login.* code 3/],
    ['a plugin that prints text', () => desk.config(desk.plugin('echo s3cret')), /login.* no ExecCredential/],
    ['a plugin that gives nothing', () => desk.config(desk.plugin('status {}')), /login.* neither a token/],
    [
      'a plugin that is absent',
      () => desk.config(desk.plugin('', { command: './absent', installHint: 'Install it' })),
      /absent.* was not found.*Install it/,
    ],
    [
      'a wrong password for the proxy',
      () => desk.config({}, { 'proxy-url': `http://me:s3cret@${desk.proxy.address}` }),
      /through the proxy .*407/,
    ],
    [
      'a server of another name behind a proxy',
      () => desk.config({}, { 'proxy-url': desk.proxyUrl, 'tls-server-name': 'other.test' }),
      /other\.test.* is not in the cert/,
    ],
  ];
  for (const [title, text, says] of REFUSALS) {
    it(`is refused for ${title}, and no secret is quoted`, () =>
      assert.rejects(use(text()).then(call), ({ message }: Error) => {
        assert.match(message, says);
        assert.doesNotMatch(message, /s3cret/);
        return true;
      }));
  }

  /** Each run gives the next of these. */
  const giving = (...runs: string[]) => {
    const queue = desk.write('queue', runs.map((run) => `${run}\n`).join(''));
    return use(
      desk.config(
        desk.plugin(`token $(head -n 1 ${queue}); tail -n +2 ${queue} > "$0.rest"; mv "$0.rest" ${queue}`),
      ),
    );
  };

  it("keeps a plugin's token until it expires or is refused", async () => {
    const kube = await giving('expired 2000-01-01T00:00:00Z', 'revoked', 'good', 'needless');
    assert.deepEqual(await call(kube), { authorization: 'Bearer expired' });
    await assert.rejects(call(kube), { code: 401 });
    for (const caller of [...(await Promise.all([call(kube), call(kube)])), await call(kube)])
      assert.deepEqual(caller, { authorization: 'Bearer good' });
  });

  it('may name a SOCKS proxy, which looks the server up', async () => {
    const asked: string[] = [];
    const socks = createServer((client) => {
      client.once('data', () => {
        client.write(Buffer.from([5, 0]));
        client.once('data', (request) => {
          asked.push(request.subarray(5, -2).toString());
          client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          pipeline(client, connect(desk.port, '127.0.0.1'), client, () => undefined);
        });
      });
    });
    await once(socks.listen(0, '127.0.0.1').unref(), 'listening');
    const proxy = { 'proxy-url': `socks5://127.0.0.1:${(socks.address() as AddressInfo).port}` };
    const byName = { server: `https://localhost:${desk.port}`, 'tls-server-name': 'api.test' };
    for (const cluster of [byName, {}]) {
      const kube = await use(desk.config(undefined, { ...proxy, ...cluster }));
      assert.deepEqual(await call(kube), { authorization: 'Bearer t' });
      kube.close();
    }
    socks.close();
    assert.equal(asked[0], 'localhost');
  });

  it('gives up on a proxy that says nothing', async () => {
    const sockets: Socket[] = [];
    const silent = createServer((socket) => sockets.push(socket));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    const kube = await use(
      desk.config({}, { 'proxy-url': `http://127.0.0.1:${(silent.address() as AddressInfo).port}` }),
    );
    // This one loads the credentials, so that the next spends its time on the proxy.
    call(kube).catch(() => undefined);
    await eventually('a connection', () => sockets[0]);
    await assert.rejects(call(kube, 100), /no answer in 100 ms/);
    await eventually('a second connection', () => sockets[1]);
    for (const socket of sockets) socket.destroy();
    silent.close();
  });

  it("lets a plugin ask at the command line's terminal, and the command outlasts a 429", () =>
    withMock(
      ({ reply }, index) =>
        index === 0 ? reply(429, {}, { 'retry-after': '0' }) : reply(200, { metadata: {}, items: [] }),
      async ({ url, seen }) => {
        const user = desk.plugin('printf "Code: " >&2; read code; token "$code"');
        const KUBECONFIG = desk.write('config', desk.config(user, { server: url }));
        const command = `exec '${process.execPath}' '${PROGRAM}' list`;
        const env = { ...withoutUserSettings(process.env), KUBECONFIG };
        const child = spawn('script', ['-qec', command, '/dev/null'], { env, timeout: 60_000 });
        const closed = once(child, 'close');
        let output = '';
        child.stdout.on('data', (chunk: Buffer) => (output += chunk.toString()));
        await eventually('the question', () => output.includes('Code: ') || child.exitCode !== null);
        child.stdin.on('error', () => undefined).write('1234\n');
        await closed;
        assert.equal(child.exitCode, 0, output);
        assert.deepEqual(
          new Set(seen.map(({ request }) => request.headers.authorization)),
          new Set(['Bearer 1234']),
        );
      },
    ));
});
