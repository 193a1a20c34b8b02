import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../src/sandbox/free-port.js';
import { concurrently } from '../support/concurrently.js';
import { sandglass } from './run.js';

/** The arguments, what the line must say, and variables. `@name` is a file in the test's directory. */
const CASES: [string, RegExp, Record<string, string>?][] = [
  ['opertor', /unknown command 'opertor'.*Did you mean operator/],
  ['operator --namespace-s a', /unknown option '--namespace-s'/],
  ['operator --kinds Nope', /--kinds: unknown kind "Nope"; choose from .*ContainerRecreateRequest/],
  ['operator --namespaces a,B_', /--namespaces.*lower-case/],
  ['operator --installation a/b', /--installation.*lower-case/],
  ['operator --lease-duration 10', /--lease-duration.*such as 15s/],
  ['operator --http-address 127.0.0.1:70000', /--http-address.*HOST:PORT/],
  ['operator --prometheus-namespace-label a"b', /--prometheus-namespace-label.*name of a label/],
  ['operator --prometheus-shared-metrics envoy_.*', /--prometheus-shared-metrics.*whole names of metrics/],
  ['operator --prometheus-tenant é', /--prometheus-tenant.*ID of a tenant/],
  [
    'operator --prometheus-tenant a --prometheus-namespace-header x-scope-orgid',
    /--prometheus-tenant.*both set/,
  ],
  ['operator --temporal-ui-url nope', /--temporal-ui-url.*URL/],
  ['operator', /SANDGLASS_LOG_LEVEL.*one of debug/, { SANDGLASS_LOG_LEVEL: 'loud' }],
  ['operator', /SANDGLASS_RESYNC_INTERVAL.*from 1s/, { SANDGLASS_RESYNC_INTERVAL: '0' }],
  ['operator --kubeconfig @absent', /kubeconfig .*absent: no such file/],
  ['operator --kubeconfig @empty', /kubeconfig .*empty has no current-context/],
  ['operator --kubeconfig @broken', /kubeconfig .*broken cannot be read(?!.*s3cret)/],
  ['operator --context absent', /no context named "absent"/],
  ['operator --context no-cluster', /no valid cluster\.server/],
  ['operator --context no-user', /names user "absent", which is not defined/],
  ['operator --context no-token', /has no tokenFile at .*absent/],
  ['operator --context impersonating', /as-groups.* need.* as\b/],
  ['operator --context no-certificate', /unusable certificate or key.*absent\.crt/],
  ['operator', /TEMPORAL_ADDRESS.*expected HOST:PORT/, { TEMPORAL_ADDRESS: 'not an address' }],
  [
    'operator',
    /Temporal settings.*absent/,
    { TEMPORAL_PROFILE: 'absent', TEMPORAL_CONFIG_FILE: '@temporal.toml' },
  ],
  ['operator', /Temporal settings(?!.*s3cret).*line 1/, { TEMPORAL_CONFIG_FILE: '@broken' }],
  [
    'operator',
    /Temporal settings.*certificate/,
    { TEMPORAL_TLS_CLIENT_CERT_PATH: '@broken', TEMPORAL_TLS_CLIENT_KEY_PATH: '@broken' },
  ],
  ['operator', /Temporal settings.*absent/, { TEMPORAL_TLS_SERVER_CA_CERT_PATH: '@absent' }],
  ['agent --cri-endpoint @absent', /--node-name/],
  ['agent --node-name a --cri-endpoint relative.sock', /--cri-endpoint.*unix:\/\/\//],
  ['agent --node-name a --cri-endpoint @absent', /no container runtime answers.*absent \(no such socket\)/],
  ['agent --node-name a --cri-endpoint @empty', /no container runtime answers.*empty/],
  ['restart pod/a --deadline 2s', /--deadline must be at least 3s/],
  ['restart pod/a --drain 1m --deadline 1m', /--deadline must be longer than --drain/],
  ['crds --apply', /the API server at .* is unreachable/],
];

describe('bad input gives one clear line and exit code 2', () => {
  const test = concurrently(3);
  let directory: string;
  let settings: Record<string, string>;
  const resolve = (text: string) => (text.startsWith('@') ? join(directory, text.slice(1)) : text);

  before(async () => {
    directory = await mkdtemp(join(tmpdir(), 'sandglass-test-'));
    settings = { KUBECONFIG: resolve('@config'), TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };
    const context = (name: string, cluster: string, user: string) => ({ name, context: { cluster, user } });
    const config = {
      clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
      users: [
        { name: 'u', user: { token: 't' } },
        { name: 'tokenless', user: { tokenFile: 'absent' } },
        { name: 'impostor', user: { token: 't', 'as-groups': ['viewers'] } },
        { name: 'certified', user: { 'client-certificate': 'absent.crt' } },
      ],
      contexts: [
        context('good', 'c', 'u'),
        context('no-cluster', 'absent', 'u'),
        context('no-user', 'c', 'absent'),
        context('no-token', 'c', 'tokenless'),
        context('impersonating', 'c', 'impostor'),
        context('no-certificate', 'c', 'certified'),
      ],
      'current-context': 'good',
    };
    await writeFile(resolve('@config'), JSON.stringify(config));
    await writeFile(resolve('@empty'), '');
    await writeFile(resolve('@broken'), 'users: [\n  token: s3cret\n }');
    await writeFile(resolve('@temporal.toml'), '[profile.default]\nnamespace = "default"\n');
  });
  after(() => rm(directory, { recursive: true }));

  async function assertRefused(args: string[], says: RegExp, variables: Record<string, string> = {}) {
    const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, resolve(value)]));
    const { code, stdout, stderr } = await sandglass(args.map(resolve), { ...settings, ...env }, 30_000);
    assert.deepEqual({ code, stdout }, { code: 2, stdout: '' });
    assert.match(stderr, /^sandglass: .+\n$/);
    assert.match(stderr, says);
  }

  for (const [command, says, variables = {}] of CASES) {
    const title = [...Object.entries(variables).map((pair) => pair.join('=')), command].join(' ');
    test(title, () => assertRefused(command.split(' '), says, variables));
  }

  test('a port that is taken', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    await assertRefused(['operator', '--http-address', address], /--http-address.*already in use/).finally(
      () => server.close(),
    );
  });
});
