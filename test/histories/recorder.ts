import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { type KubeObject, refOf } from '../../src/api/core/meta.js';
import { workflowIdOf } from '../../src/api/request.js';
import { startKubeBlocks } from '../../src/sandbox/kubeblocks/kubeblocks.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, packageFile, startAgent, startOperator } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

export interface Recipe {
  /** Creates a request, and returns it. The namespace is the recipe's own, and does not exist yet. */
  play: (sandbox: Sandbox, namespace: string) => Promise<KubeObject>;
  /** Record the run while it waits on the timer with this summary. Default: once it has closed. */
  openAt?: string;
}

/** Fields that name a host, a process or a path. Replay reads none of them. */
const PRIVATE_FIELDS = new Set(['identity', 'workerIdentity', 'stackTrace']);

/** Where the recipes play, and the operator's flags there. */
export interface Stage {
  sandbox: Sandbox;
  args: string[];
  stop(): Promise<void>;
}

export async function usualStage(): Promise<Stage> {
  const sandbox = await startSandbox({ simulatedNodes: 1 });
  const [kubeBlocks] = await Promise.all([startKubeBlocks(sandbox), installSandglass(sandbox)]);
  return { sandbox, args: ['--kubeblocks', 'current'], stop: () => kubeBlocks.stop().then(() => sandbox.stop()) };
}

/** Writes `<folder>/<name>.json` for each recipe that has no such file yet. */
export async function record(folder: string, recipes: Record<string, Recipe>, setUp = usualStage): Promise<void> {
  const stage = await setUp();
  const { sandbox } = stage;
  try {
    await Promise.all([
      startOperator(sandbox, { args: ['--cluster-id', 'recorded', ...stage.args] }),
      ...sandbox.nodes.map((node) => startAgent(sandbox, node)),
    ]);
    const connection = await Connection.connect({ address: sandbox.temporal.address });
    for (const [name, { play, openAt }] of Object.entries(recipes)) {
      if (isRecorded(`${folder}/${name}`)) continue;
      await save(`${folder}/${name}`, await historyOf(new Client({ connection }), await play(sandbox, name), openAt));
    }
    await connection.close();
  } finally {
    await stage.stop();
  }
  // The recipes' fixtures are still watching.
  process.exit();
}

const pathOf = (name: string) => packageFile(`test/histories/${name}.json`);

export function isRecorded(name: string): boolean {
  return existsSync(pathOf(name));
}

/** It never replaces a file. */
export async function save(name: string, json: string): Promise<void> {
  await mkdir(dirname(pathOf(name)), { recursive: true });
  await writeFile(pathOf(name), scrubbed(json), { flag: 'wx' });
  console.log(`recorded ${name}.json`);
}

function historyOf(client: Client, request: KubeObject, openAt: string | undefined): Promise<string> {
  const handle = client.workflow.getHandle(workflowIdOf({ kind: request.kind!, ...refOf(request) }));
  return waitFor(`the history of ${handle.workflowId}`, async () => {
    const { closeTime } = await handle.describe();
    const history = await handle.fetchHistory();
    const isAt = history.events?.some(
      ({ userMetadata }) => Buffer.from(userMetadata?.summary?.data ?? []).toString() === JSON.stringify(openAt),
    );
    return (openAt ? isAt : closeTime !== undefined) && historyToJSON(history);
  });
}

/** One event a line, which keeps the files short and their differences readable. */
function scrubbed(json: string): string {
  const { events } = JSON.parse(json, (key, value: unknown) => {
    if (PRIVATE_FIELDS.has(key)) return undefined;
    // A sticky queue is named after its worker.
    const isSticky = key === 'taskQueue' && JSON.stringify(value).includes('STICKY');
    return isSticky ? { ...(value as object), name: 'sticky' } : value;
  }) as { events: unknown[] };
  return `{"events":[\n${events.map((event) => JSON.stringify(event)).join(',\n')}\n]}\n`;
}
