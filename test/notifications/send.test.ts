import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { addressOf, send } from '../../src/activities/notifications/send.js';
import { type Receiver, RECEIVER_TYPES, type ReceiverType } from '../../src/api/notifications/delivery.js';
import type { Answer, Parcel } from '../../src/api/notifications/message.js';
import { answerOf } from '../../src/domain/notifications/formats/answers.js';
import { connectProxy } from '../support/connect-proxy.js';
import { eventually } from '../support/eventually.js';
import { SAVED_AS } from '../support/saved-as.js';
import { PLACE, ROLLBACK, scratchFiles } from './samples.js';

const PARCEL: Parcel = { is: 'message', message: ROLLBACK };
const keyOf = (seed: string) => `whsec_${Buffer.alloc(32, seed).toString('base64')}`;
const failed = (problem: string): Answer => ({ result: 'failed', problem });

describe('the answer of a receiver', () => {
  const STATUSES = [200, 202, 302, 400, 401, 403, 404, 410, 413, 429, 500];
  const REFUSALS: Record<ReceiverType, number[]> = {
    slack: [400, 403, 404, 410],
    teams: [410, 413],
    pagerduty: [400, 410],
    webhook: [410],
  };
  for (const type of RECEIVER_TYPES) {
    it(`is final for ${type} at ${REFUSALS[type].join(', ')}`, () => {
      const withResult = (result: string) =>
        STATUSES.filter((status) => answerOf(type, { status }, 0).result === result);
      assert.deepEqual(withResult('sent'), [200, 202]);
      assert.deepEqual(withResult('refused'), REFUSALS[type]);
      assert.deepEqual(
        STATUSES.filter((status) => 'isGone' in answerOf(type, { status }, 0)),
        type === 'webhook' ? [410] : [],
      );
    });
  }

  const WAITS = {
    '30': 30_000,
    '0.5': 500,
    'Thu, 01 Jan 1970 00:02:00 GMT': 60_000,
    'Thu, 01 Jan 1970 00:00:00 GMT': undefined,
    '99999999999': 3_600_000,
    '-1': undefined,
    'soon GMT': undefined,
  };
  for (const [retryAfter, ms] of Object.entries(WAITS)) {
    it(`asks with Retry-After: ${retryAfter} for ${ms ?? 'no'} ms`, () =>
      assert.deepEqual(answerOf('webhook', { status: 429, retryAfter }, 60_000), {
        ...failed('it answered HTTP 429'),
        ...(ms && { retryAfterMs: ms }),
      }));
  }
});

describe('a call to a receiver', () => {
  const write = scratchFiles();
  let server: Server;
  let host: string;
  let calls: (Pick<IncomingMessage, 'url' | 'headers'> & { body: string })[];
  let respond: (response: ServerResponse, socket: Socket) => unknown;
  const open = new Set<Socket>();

  beforeEach(async () => {
    calls = [];
    respond = (response) => response.end();
    server = createServer((request, response) => {
      void text(request).then(
        (body) => {
          calls.push({ url: request.url, headers: request.headers, body });
          respond(response, request.socket);
        },
        () => undefined,
      );
    }).on('connection', (socket) => open.add(socket.on('close', () => open.delete(socket))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterEach(() => {
    server.close();
    for (const socket of open) socket.destroy();
  });

  const receiver = (
    type: ReceiverType,
    secret?: string | Buffer,
    url: string | Buffer = `http://${host}/v2/enqueue`,
  ): Receiver => ({
    name: 'r',
    type,
    urlFile: write('url', url),
    secretFile: secret && write('secret', secret),
    subscribe: 'all',
    events: [],
    forMs: 0,
  });
  const hungUp = () => eventually('the connection to close', () => open.size === 0);

  it('is signed so that the standardwebhooks package verifies it, with either of two keys', async () => {
    const hook = receiver('webhook', `${keyOf('a')}\n${keyOf('b').replace('whsec_', '')}\n`);
    for (let tries = 0; tries < 2; tries++)
      assert.deepEqual(await send(hook, PARCEL, PLACE), { result: 'sent' });
    assert.deepEqual(
      calls.map(({ headers }) => headers['webhook-id']),
      ['u1-3', 'u1-3'],
    );
    const { body, headers } = calls[0]!;
    const verify = (key: string, payload = body) =>
      new Webhook(key).verify(payload, headers as Record<string, string>);
    for (const seed of ['a', 'b'])
      assert.equal((verify(keyOf(seed)) as { type: string }).type, 'dev.sandglass.rolled-back');
    assert.throws(() => verify(keyOf('c')), /No matching signature/);
    assert.throws(() => verify(keyOf('a'), body.replace('alice', 'carol')), /No matching signature/);
    assert.equal(headers['content-type'], 'application/cloudevents+json; charset=utf-8');
  });

  it("has the format of the receiver's type", async () => {
    for (const type of RECEIVER_TYPES)
      await send(receiver(type, type === 'pagerduty' ? 'key' : undefined), PARCEL, PLACE);
    assert.deepEqual(
      calls.map(({ body }) => Object.keys(JSON.parse(body) as object)[0]),
      ['text', 'type', 'routing_key', 'specversion'],
    );
  });

  it('reads its files each time, however they were saved', async () => {
    const addresses = new Set<string>();
    for (const [index, save] of Object.values(SAVED_AS).entries()) {
      const pager = receiver('pagerduty', save(`key${index}\n`), save(` http://${host}/${index}\n\n`));
      await send(pager, PARCEL, PLACE);
      assert.equal(calls[index]?.url, `/${index}`);
      assert.match(calls[index].body, new RegExp(`"routing_key":"key${index}"`));
      addresses.add(await addressOf(pager)).add(await addressOf(pager));
    }
    assert.equal(addresses.size, calls.length);
  });

  it('is tried again if a file is missing', async () => {
    const chat = receiver('slack');
    assert.deepEqual(
      await send({ ...chat, urlFile: `${chat.urlFile}-gone` }, PARCEL, PLACE),
      failed('urlFile names a file that does not exist'),
    );
  });

  it('follows no redirect', async () => {
    respond = (response) => response.writeHead(307, { location: '/elsewhere' }).end();
    assert.deepEqual(
      await send(receiver('slack'), PARCEL, PLACE),
      failed('it answered HTTP 307, and redirects are not followed'),
    );
    assert.equal(calls.length, 1);
  });

  it('takes the status and Retry-After, and hangs up on an endless body', async () => {
    respond = (response) => {
      const pour = () => response.write(Buffer.alloc(1 << 20));
      response.writeHead(503, 'a secret', { 'retry-after': '7' }).on('drain', pour);
      pour();
    };
    assert.deepEqual(await send(receiver('webhook'), PARCEL, PLACE), {
      ...failed('it answered HTTP 503'),
      retryAfterMs: 7000,
    });
    await hungUp();
  });

  const STALLS: Record<string, typeof respond> = {
    hangs: () => undefined,
    drips(_, socket) {
      socket.write('HTTP/1.1 200 OK\r\nx-slow: ');
      const timer = setInterval(() => socket.write('a'), 20);
      socket.on('close', () => clearInterval(timer));
    },
  };
  for (const [what, stall] of Object.entries(STALLS)) {
    it(`ends at its deadline if the receiver ${what}`, async () => {
      respond = stall;
      assert.deepEqual(await send(receiver('teams'), PARCEL, PLACE, 500), failed('no answer within 1s'));
      await hungUp();
    });
  }

  it('says why it failed, and names no address', async () => {
    const problemAt = async (url: string) =>
      ((await send(receiver('slack', undefined, url), PARCEL, PLACE)) as { problem?: string }).problem;
    respond = (_, socket) => socket.end('a secret\r\n\r\n');
    assert.equal(await problemAt(`http://${host}`), 'the answer was not valid HTTP (HPE_INVALID_CONSTANT)');
    respond = (_, socket) => socket.destroy();
    assert.equal(
      await problemAt(`http://${host}`),
      'the connection was closed before an answer (ECONNRESET)',
    );
    assert.match((await problemAt(`https://${host}`)) ?? '', /^TLS could not be set up \(\w+\)$/);
    assert.equal(await problemAt(`http://a:%zz@${host}`), 'the call could not be made (URIError)');
  });

  describe('with a proxy', () => {
    const environment = process.env;
    const through = (HTTP_PROXY: string, deadlineMs?: number) => {
      const chat = receiver('slack', undefined, 'http://chat.invalid/hook');
      Object.assign(process.env, { HTTP_PROXY, NO_PROXY: 'other.invalid' });
      return send(chat, PARCEL, PLACE, deadlineMs);
    };
    let saved: NodeJS.ProcessEnv;
    beforeEach(() => {
      saved = { ...environment };
    });
    afterEach(() => {
      delete environment.HTTP_PROXY;
      delete environment.NO_PROXY;
      Object.assign(environment, saved);
    });

    it('goes through it', async () => {
      const proxy = await connectProxy(host, 'me:pw');
      try {
        assert.deepEqual(await through(`me:pw@${proxy.address}`), { result: 'sent' });
        assert.deepEqual(proxy.targets, ['chat.invalid:80']);
        assert.deepEqual(
          await through(proxy.address),
          failed('the tunnel was refused with HTTP 407, through the proxy'),
        );
      } finally {
        proxy.close();
      }
    });

    it('ends at its deadline if the proxy hangs', async () => {
      server.on('connect', (_, socket) => socket.resume().on('end', () => socket.destroy()));
      assert.deepEqual(await through(host, 500), failed('no answer within 1s, through the proxy'));
      await hungUp();
    });

    it('names the variable that is wrong, and not the host', async () =>
      assert.deepEqual(
        await through(`ftp://${host}`),
        failed('HTTP_PROXY is not the URL of an HTTP or SOCKS5 proxy'),
      ));
  });
});
