import { Client, type WorkflowExecutionInfo } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { namespaces } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { cutToBytes, MAX_ID_BYTES, SearchAttribute } from '../../api/request.js';
import { messageOf } from '../../kube/errors.js';
import { connectClient, describeAddress } from '../../temporal/client.js';
import { loadTemporalConfig } from '../../temporal/config.js';
import { describeTemporalError, isInvalidArgument } from '../../temporal/runs.js';
import type { Session, UserOptions } from '../session.js';

const CONNECT_TIMEOUT_MS = 5 * SECOND;
const MAX_RUNS = 1000;

export interface ArchiveOptions extends UserOptions {
  clusterId?: string;
}

export type RunInfo = Omit<WorkflowExecutionInfo, 'raw'>;

type Attributes = { [K in keyof typeof SearchAttribute]?: string };

/** What Temporal remembers of requests. */
export class Archive {
  private constructor(
    readonly client: Client,
    readonly namespace: string,
    readonly retentionMs: number,
  ) {}

  static async use<T>(work: (archive: Archive) => Promise<T>, patienceMs = CONNECT_TIMEOUT_MS): Promise<T> {
    const { namespace, connection: settings } = await loadTemporalConfig();
    const connection = connectClient(settings);
    try {
      const { config } = await connection
        .withDeadline(Date.now() + patienceMs, () =>
          connection.workflowService.describeNamespace({ namespace }),
        )
        .catch((cause: unknown) => {
          const problem = `cannot use Temporal at ${describeAddress(settings)}: ${describeTemporalError(cause)}`;
          throw new Error(`${problem}. Check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE`, { cause });
        });
      const retentionMs = Number(config?.workflowExecutionRetentionTtl?.seconds ?? 0) * SECOND;
      return await work(new Archive(new Client({ connection, namespace }), namespace, retentionMs));
    } finally {
      await connection.close();
    }
  }

  /** Oldest first. */
  async search(attributes: Attributes): Promise<RunInfo[]> {
    const terms = Object.entries(attributes).flatMap(([field, value]) =>
      value ? `${SearchAttribute[field as keyof Attributes]} = ${literal(value)}` : [],
    );
    try {
      return await this.#list(terms.join(' AND '));
    } catch (cause) {
      const why = isInvalidArgument(cause)
        ? ", which needs the operator's search attributes"
        : ': its visibility store gave no list';
      throw new Error(`cannot search Temporal${why}: ${describeTemporalError(cause)}`, { cause });
    }
  }

  runsOf(workflowId: string): Promise<RunInfo[]> {
    return this.#list(`WorkflowId = ${literal(workflowId)}`);
  }

  async #list(query: string): Promise<RunInfo[]> {
    const runs: RunInfo[] = [];
    for await (const run of this.client.workflow.list({ query })) if (runs.push(run) >= MAX_RUNS) break;
    return runs.sort((a, b) => a.startTime.getTime() - b.startTime.getTime());
  }
}

export function attributeOf(run: RunInfo, field: keyof Attributes): string | undefined {
  return run.typedSearchAttributes.get(defineSearchAttributeKey(SearchAttribute[field], 'KEYWORD'));
}

export async function clusterIdOf({ kube }: Session, { clusterId }: ArchiveOptions): Promise<string> {
  try {
    return clusterId ?? (await kube.get(namespaces, { name: 'kube-system' })).metadata.uid;
  } catch (cause) {
    throw new Error(`cannot tell which cluster this is, so pass --cluster-id: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** No name has a quote or a backslash, so one that does is refused and not escaped. */
function literal(value: string): string {
  if (!/^[\w./:-]+$/.test(value)) throw new Error(`no object can be named ${JSON.stringify(value)}`);
  return `"${cutToBytes(value, MAX_ID_BYTES)}"`;
}
