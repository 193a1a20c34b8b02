import assert from 'node:assert/strict';
import { copyFile, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { freePort } from '../../src/sandbox/free-port.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, spawnOperator, startOperator } from '../../src/sandbox/sandglass.js';
import { sandglass } from '../cli/run.js';
import { type Replica, spawnReplica, submit } from '../operator/helpers.js';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { standInOn } from '../ops-request/fixture/stand-in.js';
import { behave, switchOver } from '../ops-request/scenarios/helpers.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { connectProxy, NOT_LOOPBACK } from '../support/connect-proxy.js';
import { eventually } from '../support/eventually.js';
import { certify, type Pair, tlsProxy, type TlsProxy } from './tls-proxy.js';

const KINDS = ['--kinds', 'ContainerRecreateRequest'];

describe('Temporal as it is run in production', () => {
  const test = concurrently(3);
  const replicas: Replica[] = [];
  const proxies: Pick<TlsProxy, 'close'>[] = [];
  let sandbox: Sandbox;
  let connection: Connection;
  let directory: string;
  let ca: Pair;
  let otherCa: Pair;
  let server: Pair;

  before(async () => {
    sandbox = await simulatedCluster();
    connection = await Connection.connect({ address: sandbox.temporal.address });
    await connection.workflowService.registerNamespace({
      namespace: 'production',
      workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
    });
    directory = await mkdtemp(join(sandbox.directory, 'credentials-'));
    [ca, otherCa] = [certify(directory, 'ca'), certify(directory, 'other-ca')];
    server = certify(directory, 'server', ca);
  });

  after(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    for (const proxy of proxies) proxy.close();
    await connection.close();
  });

  async function frontDoor(options?: Parameters<typeof tlsProxy>[2]) {
    const proxy = await tlsProxy(sandbox.temporal.address, server, options);
    proxies.push(proxy);
    return proxy;
  }

  async function start(name: string, env: Record<string, string>) {
    await sandbox.createNamespace(name);
    const replica = await spawnReplica(sandbox, name, { args: [...KINDS, '--log-level', 'debug'], env });
    replicas.push(replica);
    return replica;
  }

  async function file(name: string, content: string | Buffer) {
    await writeFile(join(directory, name), content);
    return join(directory, name);
  }

  const serves = async (namespace: string, name: string) =>
    (await submit(sandbox, namespace, name)).finished();
  const logs = (replica: Replica, pattern: RegExp) =>
    eventually(`the log to say ${pattern}`, () => pattern.test(replica.output()));

  async function endsWithoutLogging(replica: Replica, secrets: string[]) {
    await replica.stop();
    const log = replica.output();
    assert.equal(await replica.exited, 0, log.slice(-2000));
    for (const secret of secrets) {
      // A buffer would be logged as a list of numbers.
      for (const form of [secret, Buffer.from(secret).join(',')]) assert.ok(!log.includes(form), secret);
    }
  }

  test('refuses a wrong API key, and then follows the key file, which alone switches TLS on', async () => {
    const proxy = await frontDoor({ apiKey: 'first-secret' });
    const operator = await start('api-key', {
      TEMPORAL_ADDRESS: proxy.address,
      TEMPORAL_NAMESPACE: 'production',
      SANDGLASS_TEMPORAL_API_KEY_FILE: await file('api-key', 'wrong-secret\n'),
      // As if the authority were a public one, for the client and for the SDK's core.
      GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: ca.crt,
      SSL_CERT_FILE: ca.crt,
    });
    await operator.reports(503, /refuses namespace production: .*bad credentials/, /not polling: /);
    await file('api-key', 'first-secret\n');
    await operator.reports(200);
    const { workflowId, finished } = await submit(sandbox, 'api-key', 'first');
    await finished();
    await new Client({ connection, namespace: 'production' }).workflow.getHandle(workflowId).describe();

    await file('api-key', '');
    await logs(operator, /keeping the old credentials: .*API key/);
    await serves('api-key', 'meanwhile');

    proxy.accepts.apiKey = 'second-secret';
    const rotated = serves('api-key', 'rotated');
    await operator.reports(503, /bad credentials/);
    await file('api-key', 'second-secret\n');
    await rotated;
    await operator.reports(200);
    await endsWithoutLogging(operator, ['wrong-secret', 'first-secret', 'second-secret']);
  });

  test('keeps the answer to a call that is under way while its key rotates', async () => {
    const proxy = await frontDoor();
    const fixture = new OpsFixture(await standInOn(sandbox, ['rotating']), 'rotating');
    fixture.defer(() => fixture.backend.stop());
    await fixture.use(async () => {
      const operator = await fixture.startOperator({
        env: {
          TEMPORAL_ADDRESS: proxy.address,
          TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca.crt,
          SANDGLASS_TEMPORAL_API_KEY_FILE: await file('rotating-key', 'first-secret'),
        },
      });
      const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
      await behave(db, { switchover: 'hold' });
      const request = await db.request(switchOver(db));
      await eventually(
        'the call',
        async () => (await fixture.backend.switchoverCalls('rotating', db.name))[0],
      );

      await file('rotating-key', 'second-secret');
      await eventually('the worker to follow', () =>
        /has the new credentials|"polling"[^]*"polling"/.test(operator.output()),
      );
      proxy.accepts.apiKey = 'second-secret';
      await behave(db, { switchover: 'fail' });
      assert.match(await request.ends('Failed', 'OpsRequestFailed'), /too far behind/);
    });
  });

  test('refuses a wrong client certificate, and then follows the pair, but not half of it', async () => {
    const stranger = certify(directory, 'stranger', otherCa);
    const [first, second] = [certify(directory, 'first', ca), certify(directory, 'second', ca)];
    const mounted = { crt: join(directory, 'tls.crt'), key: join(directory, 'tls.key') };
    const mount = ({ crt, key }: Pair) =>
      Promise.all([copyFile(crt, mounted.crt), copyFile(key, mounted.key)]);
    const proxy = await frontDoor({ clientCa: ca, client: 'first' });
    await mount(stranger);
    const operator = await start('mutual-tls', {
      TEMPORAL_ADDRESS: proxy.address.replace('localhost', '127.0.0.1'),
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca.crt,
      TEMPORAL_TLS_CLIENT_CERT_PATH: mounted.crt,
      TEMPORAL_TLS_CLIENT_KEY_PATH: mounted.key,
    });
    await operator.reports(503, /is unreachable: .*client certificate/, /not polling: /);
    await mount(first);
    await operator.reports(200);
    await serves('mutual-tls', 'first');

    await mount({ crt: second.crt, key: first.key });
    await logs(operator, /keeping the old credentials: .*certificate or its key/);
    await serves('mutual-tls', 'meanwhile');

    await mount(second);
    proxy.accepts.client = 'second';
    await serves('mutual-tls', 'rotated');
    await operator.reports(200);
    const keys = await Promise.all([stranger, first, second].map(({ key }) => readFile(key, 'utf8')));
    await endsWithoutLogging(
      operator,
      keys.map((pem) => pem.split('\n')[2]!),
    );
  });

  test('distrusts a server of another authority, and needs only the right authority for TLS', async () => {
    const operator = await start('private-ca', {
      TEMPORAL_ADDRESS: (await frontDoor()).address,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: await file('trusted.crt', await readFile(otherCa.crt)),
    });
    await operator.reports(503, /is unreachable: .*unable to verify the first certificate/, /not polling: /);
    await file('trusted.crt', await readFile(ca.crt));
    await operator.reports(200);
    await file('trusted.crt', '');
    await logs(operator, /keeping the old credentials: .*authority/);
    await serves('private-ca', 'first');
    await operator.stop();
  });

  test('is reached through a proxy by the client, the worker and the command line, also with a new key', async () => {
    const own = certify(directory, 'proxied', ca, 'DNS:temporal.test');
    const door = await tlsProxy(sandbox.temporal.address, own, { apiKey: 'first-secret' });
    const proxy = await connectProxy(door.address, 'me:proxy/secret');
    proxies.push(door, proxy);
    const env = {
      // Nothing listens there, so only the proxy leads to Temporal.
      TEMPORAL_ADDRESS: `${NOT_LOOPBACK}:${await freePort()}`,
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca.crt,
      HTTPS_PROXY: `http://me:proxy%2Fsecret@${proxy.address}`,
    };
    const operator = await start('proxied', {
      ...env,
      SANDGLASS_TEMPORAL_API_KEY_FILE: await file('proxied-key', 'first-secret'),
    });
    await operator.reports(200);
    await serves('proxied', 'first');

    door.accepts.apiKey = 'second-secret';
    await file('proxied-key', 'second-secret');
    await serves('proxied', 'rotated');
    const user = { ...env, KUBECONFIG: sandbox.kubeconfig, TEMPORAL_API_KEY: 'second-secret' };
    const { code, stderr } = await sandglass(['timeline', 'crr/rotated', '-n', 'proxied'], user);
    assert.equal(code, 0, stderr);
    assert.deepEqual(new Set(proxy.targets), new Set([env.TEMPORAL_ADDRESS]));
    await endsWithoutLogging(operator, ['proxy/secret', 'proxy%2Fsecret']);
  });

  test('is reached past a proxy where NO_PROXY names it', async () => {
    const proxy = await connectProxy(sandbox.temporal.address);
    proxies.push(proxy);
    const operator = await start('unproxied', {
      TEMPORAL_ADDRESS: sandbox.temporal.address.replace(/.*:/, `${NOT_LOOPBACK}:`),
      https_proxy: `http://${proxy.address}`,
      NO_PROXY: `example.test,${NOT_LOOPBACK}/8`,
    });
    await serves('unproxied', 'first');
    await operator.stop();
    assert.deepEqual(proxy.targets, []);
  });

  test('leaves TLS off when told to, even with an API key', async () => {
    const operator = await start('plain', {
      TEMPORAL_TLS: 'false',
      SANDGLASS_TEMPORAL_API_KEY_FILE: await file('plain-key', 'plain-secret'),
    });
    await serves('plain', 'first');
    await endsWithoutLogging(operator, ['plain-secret']);
  });

  test('does not start with a client certificate that has no key', async () => {
    for (const key of [{}, { TEMPORAL_TLS_CLIENT_KEY_PATH: await file('empty.key', '') }] as const) {
      const env = { TEMPORAL_TLS_CLIENT_CERT_PATH: server.crt, ...key } as Record<string, string>;
      const operator = await spawnOperator(sandbox, { args: ['--namespaces', 'none'], env });
      assert.equal(await operator.exited, 2);
      assert.match(operator.output(), /bad Temporal settings: the TLS client certificate/);
    }
  });

  test('keeps apart two clusters that share a namespace, and requests of the same name', async () => {
    const name = 'twins';
    const other = await startSandbox({ simulatedNodes: 0 });
    const operators = [];
    try {
      await installSandglass(other);
      const args = [...KINDS, '--installation', name, '--namespaces', name];
      const env = { TEMPORAL_ADDRESS: sandbox.temporal.address };
      for (const cluster of [sandbox, other]) {
        await cluster.createNamespace(name);
        operators.push(await startOperator(cluster, { args, env }));
      }
      const queues = await Promise.all(
        [sandbox, other].map(async (cluster) => {
          const { workflowId, finished } = await submit(cluster, name, name, {
            ttlSecondsAfterFinished: 3600,
          });
          await finished();
          const run = await new Client({ connection }).workflow.getHandle(workflowId).describe();
          assert.equal(run.status.name, 'RUNNING');
          return run.taskQueue;
        }),
      );
      assert.notEqual(queues[0], queues[1]);
    } finally {
      await Promise.all(operators.map((operator) => operator.stop()));
      await other.stop();
    }
  });
});
