import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import { type ApiResource, type KubeObject, refOf } from '../src/api/core/meta.js';
import { workflowIdOf } from '../src/api/request.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { type Figure, inLanes, median } from './measure.js';

/** The events in the history of a request's latest run. */
export function historyLength(
  sandbox: Sandbox,
  { kind }: ApiResource,
  request: KubeObject,
  when: 'closed' | 'now',
): Promise<number> {
  return withTemporal(sandbox.temporal.address, async ({ workflow }) => {
    const handle = workflow.getHandle(workflowIdOf({ kind, ...refOf(request) }));
    const length = await waitFor('the workflow to close', async () => {
      const { status, historyLength } = await handle.describe();
      return (when === 'now' || status.name !== 'RUNNING') && historyLength;
    });
    if (process.env.BENCH_HISTORY) await save(handle, process.env.BENCH_HISTORY);
    return length;
  });
}

export function historyFigures(noun: string, lengths: number[], atMost: number): Figure[] {
  return [
    { name: `Median history of a ${noun}`, value: median(lengths), unit: 'events', atMost },
    { name: '  the longest', value: Math.max(...lengths), unit: 'events' },
  ];
}

/** The events in the latest runs of all these workflows. */
export async function totalEvents({ workflow }: Client, workflowIds: string[]): Promise<number> {
  let total = 0;
  await inLanes(
    workflowIds,
    async (id) => {
      const { historyLength } = await workflow.getHandle(id).describe();
      total += historyLength;
    },
    8,
  );
  return total;
}

export function workflowIdsOf({ kind }: ApiResource, objects: KubeObject[]): string[] {
  return objects.map((object) => workflowIdOf({ kind, ...refOf(object) }));
}

export async function withTemporal<T>(address: string, use: (client: Client) => Promise<T>): Promise<T> {
  const connection = await Connection.connect({ address });
  try {
    return await use(new Client({ connection }));
  } finally {
    await connection.close();
  }
}

/** One line for each event: milliseconds since the first, its type, and what it says. */
async function save(handle: WorkflowHandle, folder: string): Promise<void> {
  let start: number | undefined;
  const lines = ((await handle.fetchHistory()).events ?? []).map((event) => {
    const time = Number(event.eventTime?.seconds) * 1000 + (event.eventTime?.nanos ?? 0) / 1e6;
    start ??= time;
    const payloads = [
      event.userMetadata?.summary,
      event.activityTaskCompletedEventAttributes?.result?.payloads?.[0],
      event.workflowExecutionSignaledEventAttributes?.input?.payloads?.[0],
    ];
    const words = [
      (time - start).toFixed(0).padStart(6),
      Object.keys(event)
        .find((key) => key.endsWith('EventAttributes'))
        ?.replace('EventAttributes', ''),
      event.activityTaskScheduledEventAttributes?.activityType?.name,
      ...payloads.map((payload) => Buffer.from(payload?.data ?? []).toString()),
    ];
    return `${words.filter(Boolean).join(' ')}\n`;
  });
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, `${handle.workflowId.replaceAll('/', '_')}.txt`), lines.join(''));
}
