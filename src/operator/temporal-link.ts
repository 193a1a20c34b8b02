import { status as grpc } from '@grpc/grpc-js';
import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import type { Logger } from 'pino';
import { pause, stopped } from '../kube/backoff.js';
import { describeTemporalError } from '../watchers/runs.js';
import { SearchAttributes } from '../watchers/search-attributes.js';
import type { TemporalConfig } from './config.js';

const CHECK_EVERY_MS = 2000;
const CHECK_TIMEOUT_MS = 5000;
const NO_ANSWER = [grpc.UNAVAILABLE, grpc.DEADLINE_EXCEEDED, grpc.CANCELLED];

/** The client's connection to Temporal, and whether it works. Nothing waits for it at start-up. */
export class TemporalLink {
  readonly client: Client;
  readonly searchAttributes: SearchAttributes;
  problem: string | undefined = 'Temporal has not been reached yet';
  readonly #config: TemporalConfig;
  readonly #connection: Connection;
  readonly #log: Logger;

  constructor(config: TemporalConfig, log: Logger) {
    this.#config = config;
    this.#log = log;
    this.#connection = Connection.lazy({
      ...config.connection,
      // Our queues do the retrying, and gRPC's default would wait up to two minutes to reconnect.
      interceptors: [],
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
    });
    this.client = new Client({ connection: this.#connection, namespace: config.namespace });
    this.searchAttributes = new SearchAttributes(this.#connection, config.namespace, log);
  }

  async run(signal: AbortSignal, onReturn: (downMs: number) => void): Promise<void> {
    let reachedAt = Date.now();
    while (!signal.aborted) {
      const problem = await this.#check();
      if (!problem && this.problem) onReturn(Date.now() - reachedAt);
      if (!problem) reachedAt = Date.now();
      if (problem !== this.problem && !stopped(signal)) {
        if (problem) this.#log.warn(problem);
        else this.#log.info(`connected to Temporal at ${this.#config.connection.address}`);
        this.problem = problem;
      }
      await pause(CHECK_EVERY_MS, signal);
    }
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #check(): Promise<string | undefined> {
    const { namespace, connection } = this.#config;
    try {
      await this.#connection.withDeadline(Date.now() + CHECK_TIMEOUT_MS, async () => {
        await this.#connection.workflowService.describeNamespace({ namespace });
        await this.searchAttributes.register();
      });
      return undefined;
    } catch (error) {
      // gRPC appends the time to some errors, which would make each one look new.
      const cause = describeTemporalError(error).replace(/ \(\d{4}-.*?Z\)|\. Resolution note:.*/g, '');
      const answered = isGrpcServiceError(error) && !NO_ANSWER.includes(error.code);
      const state = answered ? `refuses namespace ${namespace}` : 'is unreachable';
      return `Temporal at ${connection.address} ${state}: ${cause}`;
    }
  }
}
