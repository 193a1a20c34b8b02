import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { freePort } from '../../src/sandbox/free-port.js';
import { completion } from '../../src/sandbox/process/child.js';
import { Workspace } from '../../src/sandbox/process/workspace.js';
import { cacheDirectory, installAtomically } from '../../src/sandbox/programs/cache.js';
import { findOnPath } from '../../src/sandbox/programs/search-path.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

const MAVEN_VERSION = '1.38.0';
const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.sandglass</groupId>
  <artifactId>time-skipping-server</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.temporal</groupId>
      <artifactId>temporal-test-server</artifactId>
      <version>${MAVEN_VERSION}</version>
    </dependency>
    <!-- Without a logger, the server warns of that at every start. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
`;

function launcher(command: string): string {
  return `#!/bin/sh
here=$(dirname "$0")
exec ${command} "$@"
`;
}

/** The SDK's public way starts the server itself, and gives it a fixed 5 s, which Java misses on a busy machine. */
const sdk = TestWorkflowEnvironment as unknown as {
  create(options: object): Promise<TestWorkflowEnvironment>;
};

let installation: Promise<string> | undefined;

/** A fresh server, whose clock starts at the real time. The first call on a machine downloads it. */
export async function startTimeSkipping(): Promise<TestWorkflowEnvironment> {
  const [path, port] = [await (installation ??= install()), await freePort()];
  const workspace = new Workspace();
  workspace.spawn('time-skipping', path, [String(port)]);
  const options = { server: { type: 'existing' }, address: `127.0.0.1:${port}`, supportsTimeSkipping: true };
  const environment = await waitFor('the time-skipping server to start', () => sdk.create(options)).catch(
    async (error: unknown) => {
      await workspace.close();
      throw error;
    },
  );
  const disconnect = environment.teardown.bind(environment);
  environment.teardown = () => disconnect().finally(() => workspace.close());
  return environment;
}

async function install(): Promise<string> {
  const useMaven = findOnPath('mvn') && findOnPath('java');
  const home = join(cacheDirectory(), `temporal-test-server-${useMaven ? MAVEN_VERSION : 'native'}`);
  if (!existsSync(home)) {
    await installAtomically(home, async (staged, workspace) => {
      await mkdir(staged);
      const command = await (useMaven ? fromMaven(staged, workspace) : fromSdk(staged));
      await writeFile(join(staged, 'launch'), launcher(command), { mode: 0o755 });
    });
  }
  return join(home, 'launch');
}

async function fromMaven(directory: string, workspace: Workspace): Promise<string> {
  const pom = join(workspace.directory, 'pom.xml');
  await writeFile(pom, POM);
  const args = [
    '--batch-mode',
    '--quiet',
    '--file',
    pom,
    COPY_DEPENDENCIES,
    `-DoutputDirectory=${directory}`,
  ];
  await completion('mvn', workspace.spawn('mvn', 'mvn', args));
  // The server lives for seconds, so these trade peak speed for a quick start.
  const tuning = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData';
  return `java ${tuning} -cp "$here/*" io.temporal.testserver.TestServer`;
}

/** The SDK downloads its server only in order to run it. */
async function fromSdk(directory: string): Promise<string> {
  const environment = await TestWorkflowEnvironment.createTimeSkipping({
    server: { executable: { type: 'cached-download', downloadDir: directory } },
  });
  await environment.teardown();
  const [executable] = await readdir(directory);
  if (!executable) throw new Error(`the Temporal SDK left no test server in ${directory}`);
  return `"$here/${executable}"`;
}
