import assert from 'node:assert/strict';
import { cp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as lasting } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Fault } from '../support/api-proxy.js';
import type { SweepFixture } from './fixture.js';

const OUTAGE_MS = 8000;

/** Strikes while each trial waits for the answer to a write. `goOn` gives them their answers. */
export type Outage = (
  fixture: SweepFixture,
  goOn: () => void,
  expectService: () => Promise<unknown>,
) => Promise<void>;

export const kill: Outage = async (fixture, goOn) => {
  await fixture.kill();
  goOn();
  await fixture.start();
};

export const OUTAGES: Record<string, Outage> = {
  async 'temporal-down'({ sandbox }, goOn, expectService) {
    await sandbox.temporal.stop();
    goOn();
    await lasting(OUTAGE_MS);
    await expectService();
    await sandbox.temporal.start();
  },

  async 'temporal-lost'({ sandbox }, goOn) {
    await sandbox.temporal.stop();
    goOn();
    for (const suffix of ['', '-wal', '-shm'])
      await rm(join(sandbox.directory, `temporal.db${suffix}`), { force: true });
    await sandbox.temporal.start();
  },

  async terminated({ sandbox }, goOn) {
    const connection = await Connection.connect({ address: sandbox.temporal.address });
    const { workflow } = new Client({ connection });
    const terminations = [];
    for await (const { workflowId } of workflow.list({ query: 'ExecutionStatus = "Running"' }))
      terminations.push(workflow.getHandle(workflowId).terminate());
    const results = await Promise.allSettled(terminations);
    await connection.close();
    goOn();
    assert.ok(
      results.some(({ status }) => status === 'fulfilled'),
      'no run was terminated',
    );
  },

  async 'api-restart'({ sandbox }, goOn) {
    await sandbox.apiServer.stop();
    goOn();
    await sandbox.apiServer.start();
  },

  'watches-expire': (fixture, goOn) =>
    during(
      fixture,
      (_, { isWatch }) => (isWatch ? 410 : undefined),
      () => {
        for (const proxy of fixture.proxies) proxy.breakWatches('cut');
        goOn();
      },
    ),

  'watches-silent'({ proxies }, goOn) {
    for (const proxy of proxies) proxy.breakWatches('silence');
    goOn();
    return Promise.resolve();
  },

  throttled(fixture, goOn) {
    let calls = 0;
    return during(fixture, () => (++calls % 4 === 0 ? undefined : 429), goOn);
  },

  async downgraded(fixture, goOn) {
    const program = await buildThatCannotReplay(fixture);
    await fixture.kill();
    goOn();
    await fixture.start(program);
    await waitFor('a run to be replaced', () => fixture.operatorLog().includes('replacing a run'), 120_000);
  },
};

async function during({ proxies }: SweepFixture, fault: Fault, begin: () => void) {
  for (const { faults } of proxies) faults.add(fault);
  begin();
  await lasting(OUTAGE_MS);
  for (const { faults } of proxies) faults.delete(fault);
}

let otherBuilds = 0;

/** A copy of the program whose workflows all begin with one timer more than those of the build before it. */
async function buildThatCannotReplay({ sandbox }: SweepFixture): Promise<string> {
  const root = join(sandbox.directory, 'other-build');
  await rm(root, { recursive: true, force: true });
  await cp(packageFile('dist'), join(root, 'dist'), { recursive: true });
  for (const name of ['package.json', 'node_modules']) await symlink(packageFile(name), join(root, name));
  const bundle = join(root, 'dist/workflow-bundle.js');
  const [code, start] = [await readFile(bundle, 'utf8'), 'await procedure(run);'];
  assert.ok(code.includes(start));
  await writeFile(
    bundle,
    code.replace(
      start,
      'await new Promise((resolve) => setTimeout(resolve, 1));'.repeat(++otherBuilds) + start,
    ),
  );
  return join(root, 'dist/cli/main.js');
}
