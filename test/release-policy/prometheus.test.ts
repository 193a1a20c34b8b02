import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { askPrometheus } from '../../src/activities/metric-check/prometheus.js';
import type { PrometheusSettings } from '../../src/api/settings.js';
import { certify } from '../production/tls-proxy.js';

describe('the front door of a Prometheus', () => {
  const DATA = { resultType: 'scalar', result: [1, '2'] };
  const SCALAR = JSON.stringify({ data: DATA });
  let directory: string, server: https.Server, settings: PrometheusSettings;
  let requests: IncomingMessage[], answer: (response: ServerResponse) => unknown;
  const ask = (more: PrometheusSettings = {}) => askPrometheus({ ...settings, ...more }, 'shop', 'up');
  const says = async (pattern: RegExp, more?: PrometheusSettings) =>
    assert.match(JSON.stringify(await ask(more)), pattern);
  const asked = () => new URL(requests.at(-1)!.url!, settings.url);

  before(async () => {
    directory = await mkdtemp(join(tmpdir(), 'sandglass-test-'));
    const ca = certify(directory, 'ca');
    const { crt, key } = certify(directory, 'server', ca);
    server = https.createServer(
      { cert: await readFile(crt), key: await readFile(key) },
      (request, response) => {
        requests.push(request);
        answer(response);
      },
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    settings = { url: `https://localhost:${(server.address() as AddressInfo).port}/prom/`, caFile: ca.crt };
  });
  beforeEach(() => {
    requests = [];
    answer = (response) => response.end(SCALAR);
  });
  after(async () => {
    server.close().closeAllConnections();
    await rm(directory, { recursive: true });
  });

  it('gets the token as it is now, and is told the namespace', async () => {
    const tokenFile = join(directory, 'token');
    for (const token of ['first', 'second']) {
      await writeFile(tokenFile, `${token}\n`);
      const result = await ask({
        tokenFile,
        namespaceParameter: 'namespace',
        namespaceHeader: 'X-Scope-OrgID',
      });
      assert.deepEqual(result, [{ labels: {}, value: 2 }]);
      const { headers } = requests.at(-1)!;
      assert.deepEqual(
        [
          asked().pathname,
          asked().searchParams.get('namespace'),
          headers.authorization,
          headers['x-scope-orgid'],
        ],
        ['/prom/api/v1/query', 'shop', `Bearer ${token}`, 'shop'],
      );
    }
  });

  it('is told a fixed tenant', async () => {
    await ask({ tenant: 'team-a|team-b' });
    assert.equal(requests[0]!.headers['x-scope-orgid'], 'team-a|team-b');
  });

  it('is asked with GET for a whole, fresh answer', async () => {
    await ask({ url: `${settings.url!}?partial_response=true&dedup=true` });
    assert.deepEqual([requests[0]!.method, requests[0]!.headers['cache-control']], ['GET', 'no-store']);
    assert.deepEqual(Object.fromEntries(asked().searchParams), {
      query: 'up',
      timeout: '10s',
      partial_response: 'false',
      deny_partial_response: '1',
      dedup: 'true',
    });
  });

  it('is sent a query that is too long for a URL in a POST', async () => {
    const query = `up{a="${'{'.repeat(9000)}"}`;
    let body = '';
    answer = async (response) => {
      body = await text(response.req);
      response.end(SCALAR);
    };
    assert.deepEqual(await askPrometheus(settings, 'shop', query), [{ labels: {}, value: 2 }]);
    assert.deepEqual([requests[0]!.method, new URLSearchParams(body).get('query')], ['POST', query]);
    assert.equal(asked().searchParams.get('partial_response'), 'false');
  });

  const VALUE = /^\[\{"labels":\{\},"value":2\}\]$/;
  const OWN = ['PromQL info: perhaps no counter', 'PromQL warning: a bad quantile'];
  const failure = (errorType: string) => ({ status: 'error', errorType, error: 'the cause' });
  const answers: [title: string, status: number, body: object | string, expected: RegExp][] = [
    ['a whole answer', 200, { data: DATA, isPartial: false, warnings: null }, VALUE],
    ["PromQL's own notes", 200, { data: DATA, warnings: OWN, infos: ['any'] }, VALUE],
    ['isPartial', 200, { data: DATA, isPartial: true }, /Unreachable.*answer is partial/],
    [
      'a warning of a store',
      200,
      { data: DATA, warnings: [...OWN, 'store a is down'] },
      /Unreachable.*partial: store a is down/,
    ],
    ['an empty warning', 200, { data: DATA, warnings: [''] }, /Unreachable.*partial/],
    [
      'warnings that were left out',
      200,
      { data: DATA, warnings: [...OWN, '2 more warning annotations omitted'] },
      /Unreachable.*partial/,
    ],
    ['an error beside data', 200, { data: DATA, ...failure('internal') }, /Unreachable.*the cause/],
    ['bad_data', 400, failure('bad_data'), /InvalidCheck.*rejects spec.query: the cause/],
    ["Thanos's outage", 422, failure('execution'), /Unreachable.*422: the cause/],
    ["VictoriaMetrics's error", 422, failure('422'), /Unreachable.*422: the cause/],
    ["a proxy's error", 400, failure('proxy'), /Unreachable.*400: the cause/],
    ['a refusal in plain text', 401, 'no org id\n', /Unreachable.*401: no org id"/],
    ['a long refusal', 403, 'no\n'.repeat(1000), /Unreachable.*403: [no ]{1,500}"/],
    ['a page of HTML', 502, '\n<html>Bad Gateway</html>', /Unreachable.*502"/],
    ['a huge error', 500, ' '.repeat(3_000_000), /Unreachable.*500"/],
  ];
  for (const [title, status, body, expected] of answers) {
    it(`is understood when it gives ${title}`, async () => {
      answer = (response) =>
        response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
      await says(expected);
    });
  }

  it('is not quoted where it repeats the token', async () => {
    const tokenFile = join(directory, 'token');
    await writeFile(tokenFile, 's3cret');
    answer = (response) => response.writeHead(401).end(`${response.req.headers.authorization!} has expired`);
    await says(/401: Bearer \[token\] has expired/, { tokenFile });
  });

  it('is not asked without trust, without an address, or for a namespace that is left out', async () => {
    await says(/PrometheusUnreachable.*certificate/, { caFile: undefined });
    await says(/InvalidCheck.*--prometheus-url/, { url: undefined });
    await says(/InvalidCheck.*--prometheus-namespaces/, { namespaces: ['other'] });
    assert.equal(requests.length, 0);
  });

  it('gives no result with a redirect, a refusal, a login page or too much', async () => {
    answer = (response) => response.writeHead(307, { location: '/elsewhere' }).end();
    await says(/PrometheusUnreachable.*307/);
    assert.equal(requests.length, 1);
    answer = (response) => response.writeHead(403).end(SCALAR);
    await says(/PrometheusUnreachable.*403/);
    answer = (response) => response.end('<html>');
    await says(/PrometheusUnreachable.*not one of/);
    answer = (response) => response.end(' '.repeat(3_000_000));
    await says(/InvalidCheck.*too many series/);
  });
});
