import assert from 'node:assert/strict';
import { Client, Connection, type WorkflowExecutionInfo } from '@temporalio/client';
import type { ApiResource, KubeObject, ObjectRef } from '../../src/api/core/meta.js';
import { events, pods } from '../../src/api/core/objects.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

const jobs: ApiResource = { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs', namespaced: true };

export interface LeakSearch {
  /** Put it in every Secret. Keep it to letters, digits and dashes, which no JSON escapes. */
  marker: string;
  sandbox: Sandbox;
  namespace: string;
  /** Such as `TestRequest`s that have ended. */
  requests: { ref: ObjectRef; versions: (KubeObject & { status?: object })[] }[];
  /** The operator's output. */
  log: string;
}

type Place = [name: string, text: string];

/** Fails if the marker, plain or in base64, is anywhere that someone who may not read Secrets could look. */
export async function assertNoLeak({ marker, sandbox, namespace, requests, log }: LeakSearch): Promise<void> {
  assert.match(marker, /^[\w-]{8,}$/, 'the marker must be long and plain');
  assert.ok(requests.length > 0, 'there is no request to search');
  assert.ok(log, 'there is no log to search');
  const places: Place[] = [["the operator's log", log], ...(await histories(sandbox, requests))];
  for (const { ref, versions } of requests) {
    assert.ok(versions.length > 0, `no version of ${ref.name} was seen`);
    const written = versions.map(({ metadata, status }) => [metadata.annotations, status]);
    places.push([`request ${ref.name}`, textOf(written)]);
  }
  for (const resource of [events, jobs, pods] as ApiResource[]) {
    for (const object of await sandbox.kube.list(resource, { namespace })) {
      // A pod's status holds its termination message, which its container wrote.
      places.push([`${resource.kind} ${object.metadata.name}`, textOf({ ...object, status: undefined })]);
    }
  }
  const forms = [marker, ...base64Forms(marker)];
  const leaks = places.filter(([, text]) => forms.some((form) => text.includes(form))).map(([name]) => name);
  assert.deepEqual(leaks, [], `a Secret's value is in: ${leaks.join(', ')}`);
}

/** The part of its encoding that its neighbours do not affect, at each of the three alignments. */
function base64Forms(marker: string): string[] {
  return [0, 1, 2].map((offset) => {
    const encoded = Buffer.from(' '.repeat(offset) + marker).toString('base64');
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + marker.length) * 4) / 3));
  });
}

/** Every run of each request's workflow. */
async function histories({ temporal }: Sandbox, requests: LeakSearch['requests']): Promise<Place[]> {
  const connection = await Connection.connect({ address: temporal.address });
  try {
    const { workflow } = new Client({ connection });
    const listRuns = async () => {
      const runs: WorkflowExecutionInfo[] = [];
      for await (const run of workflow.list()) runs.push(run);
      const own = requests.map(({ ref }) => runs.filter(({ workflowId }) => workflowId.endsWith(ref.uid)));
      return own.every((each) => each.length > 0) && own.flat();
    };
    // Visibility lags behind the histories.
    const runs = await waitFor('a history to search for each request', listRuns);
    // With no run ID we get the latest, which may not be listed yet.
    const latest = [...new Set(runs.map(({ workflowId }) => workflowId))].map((id) => workflow.getHandle(id));
    const handles = [
      ...runs.map(({ workflowId, runId }) => workflow.getHandle(workflowId, runId)),
      ...latest,
    ];
    return await Promise.all(
      handles.map(async (handle): Promise<Place> => {
        const history = await handle.fetchHistory();
        assert.ok(history.events?.length, `the history of ${handle.workflowId} is empty`);
        return [`the history of ${handle.workflowId}`, textOf(history)];
      }),
    );
  } finally {
    await connection.close();
  }
}

/** Every key and string. Bytes are decoded, which covers payloads, summaries and search attributes. */
function textOf(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().map(textOf).join('\n');
  return typeof value === 'string' ? value : '';
}
