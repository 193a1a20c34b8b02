import { status as grpc } from '@grpc/grpc-js';
import { Client, type Connection, isGrpcServiceError } from '@temporalio/client';
import type { Logger } from 'pino';
import { pause, stopped } from '../kube/backoff.js';
import { connectClient, describeAddress } from './client.js';
import type { TemporalConfig } from './config.js';
import type { TemporalRotation } from './rotation.js';
import { describeTemporalError } from './runs.js';
import { SearchAttributes } from './search-attributes.js';

const CHECK_EVERY_MS = { working: 5000, failing: 1000 };
const CHECK_TIMEOUT_MS = 5000;
const NO_ANSWER = [grpc.UNAVAILABLE, grpc.DEADLINE_EXCEEDED, grpc.CANCELLED];

interface Session {
  config: TemporalConfig;
  connection: Connection;
  client: Client;
  searchAttributes: SearchAttributes;
}

/** The client's connection to Temporal, and whether it works. Nothing waits for it at start-up. */
export class TemporalLink {
  problem: string | undefined = 'Temporal has not been reached yet';
  readonly #settings: Pick<TemporalRotation, 'current'>;
  readonly #log: Logger;
  #session: Session;

  constructor(settings: Pick<TemporalRotation, 'current'>, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#session = this.#open();
  }

  get client(): Client {
    return this.#session.client;
  }

  get searchAttributes(): SearchAttributes {
    return this.#session.searchAttributes;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.#session.config !== this.#settings.current) {
        const old = this.#session;
        this.#session = this.#open();
        await old.connection.close();
      }
      const problem = await this.#check();
      if (problem !== this.problem && !stopped(signal)) {
        if (problem) this.#log.warn(problem);
        else this.#log.info(`connected to Temporal at ${describeAddress(this.#session.config.connection)}`);
        this.problem = problem;
      }
      await pause(problem ? CHECK_EVERY_MS.failing : CHECK_EVERY_MS.working, signal);
    }
  }

  close(): Promise<void> {
    return this.#session.connection.close();
  }

  #open(): Session {
    const config = this.#settings.current;
    const { namespace } = config;
    const connection = connectClient(config.connection);
    const searchAttributes = new SearchAttributes(connection, namespace, this.#log);
    return { config, connection, client: new Client({ connection, namespace }), searchAttributes };
  }

  async #check(): Promise<string | undefined> {
    const { config, connection, searchAttributes } = this.#session;
    const { namespace } = config;
    try {
      await connection.withDeadline(Date.now() + CHECK_TIMEOUT_MS, async () => {
        await connection.workflowService.describeNamespace({ namespace });
        await searchAttributes.check();
      });
      return undefined;
    } catch (error) {
      const answered = isGrpcServiceError(error) && !NO_ANSWER.includes(error.code);
      const state = answered ? `refuses namespace ${namespace}` : 'is unreachable';
      // A server that rejects a certificate may just hang up.
      const { tls } = config.connection;
      const mayBeRejected = !answered && typeof tls === 'object' && tls?.clientCertPair;
      const hint = mayBeRejected ? '; if it is up, check that it accepts our client certificate' : '';
      return `Temporal at ${describeAddress(config.connection)} ${state}: ${describeTemporalError(error)}${hint}`;
    }
  }
}
