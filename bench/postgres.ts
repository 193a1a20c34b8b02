import { execFile } from 'node:child_process';
import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import proto from '@temporalio/proto';
import { stringify } from 'yaml';
import { freePort } from '../src/sandbox/free-port.js';
import { completion, failure } from '../src/sandbox/process/child.js';
import { withoutUserSettings } from '../src/sandbox/process/environment.js';
import { Workspace } from '../src/sandbox/process/workspace.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { pathOf } from '../test/support/kubeblocks.js';
import { withTemporal } from './histories.js';

export const POSTGRES_VARIABLES = ['BENCH_POSTGRES', 'BENCH_TEMPORAL_SERVER', 'BENCH_TEMPORAL_SCHEMA'];

const HOST = '127.0.0.1';
const HISTORY_SHARDS = 16;
/** Each is named after its folder in the schema, and has the name of its version's constant there. */
const DATABASES = { temporal: 'Version', visibility: 'VisibilityVersion' };

export interface PostgresTemporal {
  server: SandboxProcess;
  database: SandboxProcess;
  /** Of both databases, without the write-ahead log. */
  bytes(): Promise<number>;
  /** The same, after a `VACUUM FULL`. */
  compactedBytes(): Promise<number>;
  stop(): Promise<void>;
}

type Psql = (database: string, ...args: string[]) => Promise<string>;

/** Puts a Temporal server on PostgreSQL at the development server's address. Both have their default settings. */
export async function replaceTemporal({ temporal }: Sandbox): Promise<PostgresTemporal> {
  await temporal.stop();
  const workspace = new Workspace({ env: withoutUserSettings(process.env) });
  const port = await freePort();
  const psql: Psql = async (database, ...args) => {
    const url = `postgresql://postgres@${HOST}:${port}/${database}`;
    const program = join(pathOf('BENCH_POSTGRES'), 'psql');
    return (await promisify(execFile)(program, ['-XAtq', '-vON_ERROR_STOP=1', ...args, url])).stdout;
  };
  const bytes = async (): Promise<number> => {
    const sizes = Object.keys(DATABASES).map((name) => `pg_database_size('${name}')`);
    return Number(await psql('postgres', '-c', `SELECT ${sizes.join(' + ')}`));
  };
  try {
    const database = await startPostgres(workspace, port, psql);
    await createDatabases(psql);
    const server = await startServer(workspace, temporal.address, port);
    return {
      server,
      database,
      bytes,
      async compactedBytes() {
        for (const name of Object.keys(DATABASES)) await psql(name, '-c', 'VACUUM FULL');
        return bytes();
      },
      async stop() {
        await server.stop('SIGKILL');
        await database.stop('SIGQUIT');
        await workspace.close();
      },
    };
  } catch (error) {
    await workspace.close();
    throw error;
  }
}

async function startPostgres(
  { directory, spawn }: Workspace,
  port: number,
  psql: Psql,
): Promise<SandboxProcess> {
  const home = join(directory, 'postgres');
  await mkdir(home);
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) {
    await chmod(directory, 0o711);
    await promisify(execFile)('chown', ['nobody', home]);
  }
  const run = (name: string, ...flags: string[]): SandboxProcess => {
    const [program, args] = [join(pathOf('BENCH_POSTGRES'), name), ['-D', join(home, 'data'), ...flags]];
    return isRoot
      ? spawn(name, 'setpriv', ['--reuid=nobody', '--regid=65534', '--clear-groups', program, ...args])
      : spawn(name, program, args);
  };
  await completion(
    'initdb',
    run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-sync'),
  );
  const database = run('postgres', '-h', HOST, '-p', String(port), '-k', '');
  await untilUp('PostgreSQL', database, () => psql('postgres', '-c', 'SELECT 1'));
  return database;
}

/** What `temporal-sql-tool` would do. The server checks the version at its start. */
async function createDatabases(psql: Psql): Promise<void> {
  const schema = pathOf('BENCH_TEMPORAL_SCHEMA');
  const versions = await readFile(join(schema, 'version.go'), 'utf8');
  for (const [name, constant] of Object.entries(DATABASES)) {
    const version = new RegExp(`const ${constant} = "([\\d.]+)"`).exec(versions)?.[1] ?? '';
    await psql('postgres', '-c', `CREATE DATABASE ${name}`);
    await psql(name, '-f', join(schema, name, 'schema.sql'));
    const row = `0 AS version_partition, '${name}' AS db_name, '${version}' AS curr_version`;
    await psql(name, '-c', `CREATE TABLE schema_version AS SELECT ${row}`);
  }
}

async function startServer(
  { directory, spawn }: Workspace,
  address: string,
  sqlPort: number,
): Promise<SandboxProcess> {
  const store = (databaseName: string, maxConns: number): object => ({
    sql: {
      pluginName: 'postgres12',
      databaseName,
      connectAddr: `${HOST}:${sqlPort}`,
      connectProtocol: 'tcp',
      user: 'postgres',
      maxConns,
      maxIdleConns: maxConns,
    },
  });
  const service = async (grpcPort?: number): Promise<object> => ({
    rpc: {
      grpcPort: grpcPort ?? (await freePort()),
      membershipPort: await freePort(),
      bindOnLocalHost: true,
    },
  });
  const config = {
    log: { stdout: true, level: 'warn' },
    persistence: {
      defaultStore: 'temporal',
      visibilityStore: 'visibility',
      numHistoryShards: HISTORY_SHARDS,
      datastores: { temporal: store('temporal', 15), visibility: store('visibility', 4) },
    },
    global: { membership: { broadcastAddress: HOST } },
    services: {
      frontend: await service(Number(address.split(':')[1])),
      history: await service(),
      matching: await service(),
      worker: await service(),
    },
    clusterMetadata: {
      failoverVersionIncrement: 10,
      masterClusterName: 'active',
      currentClusterName: 'active',
      clusterInformation: { active: { enabled: true, initialFailoverVersion: 1, rpcAddress: address } },
    },
  };
  const file = join(directory, 'temporal.yaml');
  await writeFile(file, stringify(config));
  const args = ['--config-file', file, '--allow-no-auth', 'start'];
  const env = { TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  const server = spawn('temporal', pathOf('BENCH_TEMPORAL_SERVER'), args, { env });

  const aDay = proto.google.protobuf.Duration.fromObject({ seconds: 86_400 });
  const namespace = { namespace: 'default', workflowExecutionRetentionPeriod: aDay };
  await untilUp('Temporal', server, () =>
    withTemporal(address, ({ workflowService }) => workflowService.registerNamespace(namespace)),
  );
  await untilUp("Temporal's namespace", server, () =>
    withTemporal(address, ({ workflow }) => workflow.count()),
  );
  return server;
}

async function untilUp(name: string, program: SandboxProcess, probe: () => Promise<unknown>): Promise<void> {
  const exit = new AbortController();
  void program.exited.then(() => exit.abort(new Error('it exited')));
  await waitFor(name, probe, undefined, exit.signal).catch((error: unknown) => {
    throw failure(`${name} did not start: ${String(error)}`, program);
  });
}
