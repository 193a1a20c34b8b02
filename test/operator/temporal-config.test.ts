import assert from 'node:assert/strict';
import { loadTemporalConfig } from '../../src/temporal/config.js';
import { Desk } from '../kube/desk.js';
import { withVariables } from '../support/environment.js';
import { SAVED_AS } from '../support/saved-as.js';

describe("Temporal's settings", () => {
  let desk: Desk;
  before(async () => (desk = await new Desk().open()));
  after(() => desk.close());
  const load = (variables: Record<string, string>, apiKeyFile?: string) =>
    withVariables({ HOME: desk.directory, XDG_CONFIG_HOME: '', ...variables }, () =>
      loadTemporalConfig(apiKeyFile),
    );

  for (const [form, save] of Object.entries(SAVED_AS)) {
    it(`may be files in ${form}`, async () => {
      const { cert, key } = desk.pem(desk.alice);
      const variables = {
        TEMPORAL_CONFIG_FILE: desk.write('temporal.toml', save('[profile.default]\nnamespace = "shop"\n')),
        TEMPORAL_TLS_SERVER_CA_CERT_PATH: desk.write('saved.crt', save(cert)),
        TEMPORAL_TLS_CLIENT_CERT_PATH: desk.write('saved.crt', save(cert)),
        TEMPORAL_TLS_CLIENT_KEY_PATH: desk.write('saved.key', save(key)),
      };
      const { namespace, connection } = await load(variables, desk.write('api-key', save('k\n')));
      assert.deepEqual([namespace, connection.apiKey], ['shop', 'k']);
      assert.deepEqual(connection.tls, {
        serverNameOverride: undefined,
        serverRootCACertificate: Buffer.from(cert),
        clientCertPair: { crt: Buffer.from(cert), key: Buffer.from(key) },
      });
    });
  }

  it('may be in UTF-16 at their usual place', async () => {
    const folder = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
    const text = '\uFEFF[profile.default]\nnamespace = "shop"\n';
    desk.write(`home/${folder}/temporalio/temporal.toml`, Buffer.from(text, 'utf16le'));
    assert.equal((await load({ HOME: `${desk.directory}/home` })).namespace, 'shop');
  });

  const proxy = 'http://proxy.test:3128';
  const PROXIES: [Record<string, string>, string | undefined][] = [
    [{ HTTPS_PROXY: proxy }, 'proxy.test:3128'],
    [{ https_proxy: 'proxy.test' }, 'proxy.test:80'],
    [{ http_proxy: proxy }, 'proxy.test:3128'],
    [{ grpc_proxy: proxy, HTTPS_PROXY: 'socks5://other.test' }, 'proxy.test:3128'],
    [{ HTTPS_PROXY: proxy, no_proxy: 'temporal.test:7233' }, undefined],
    [{ HTTPS_PROXY: proxy, no_grpc_proxy: '.test' }, undefined],
    [{ HTTPS_PROXY: proxy, TEMPORAL_ADDRESS: 'localhost:7233' }, undefined],
  ];
  for (const [variables, expected] of PROXIES) {
    it(`have proxy ${expected ?? 'none'} with ${JSON.stringify(variables)}`, async () => {
      const { connection } = await load({ TEMPORAL_ADDRESS: 'temporal.test', ...variables });
      assert.equal(connection.proxy?.targetHost, expected);
    });
  }

  it('refuse a proxy that gRPC cannot use, and do not go around it', () =>
    assert.rejects(
      load({ TEMPORAL_ADDRESS: 'temporal.test', HTTPS_PROXY: 'socks5://me:s3cret@proxy.test' }),
      /^(?!.*s3cret).*HTTPS_PROXY .*NO_PROXY.*http:/,
    ));
});
