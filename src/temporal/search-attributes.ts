import { status as grpc } from '@grpc/grpc-js';
import { type Connection, isGrpcServiceError } from '@temporalio/client';
import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import type { Logger } from 'pino';
import { cutToBytes, MAX_ID_BYTES, SearchAttribute } from '../api/request.js';
import { messageOf } from '../kube/errors.js';

/** `INDEXED_VALUE_TYPE_KEYWORD` */
const KEYWORD = 2;

/** Fewer may be a restart of Temporal, or two replicas that register at once. */
const FAILURES_OF_AN_OUTAGE = 3;

/** Answers that asking again would not change. */
const REFUSALS = [
  grpc.PERMISSION_DENIED,
  grpc.UNAUTHENTICATED,
  grpc.UNIMPLEMENTED,
  grpc.INVALID_ARGUMENT,
  grpc.FAILED_PRECONDITION,
];

function isRefusal(error: unknown): boolean {
  return isGrpcServiceError(error) && REFUSALS.includes(error.code);
}

/** Registers our search attributes on first use. Starting a workflow with an unregistered one fails. */
export class SearchAttributes {
  readonly #connection: Connection;
  readonly #namespace: string;
  readonly #log: Logger;
  #usable?: Promise<boolean>;
  #failedChecks = 0;

  constructor(connection: Connection, namespace: string, log: Logger) {
    this.#connection = connection;
    this.#namespace = namespace;
    this.#log = log;
  }

  /** None at all where they cannot be registered. */
  async pairs(values: { [K in keyof typeof SearchAttribute]?: string }): Promise<SearchAttributePair[]> {
    if (this.#failedChecks >= FAILURES_OF_AN_OUTAGE || !(await this.#registered())) return [];
    return Object.entries(SearchAttribute).flatMap(([field, name]) => {
      const value = values[field as keyof typeof SearchAttribute];
      return value
        ? [{ key: defineSearchAttributeKey(name, 'KEYWORD'), value: cutToBytes(value, MAX_ID_BYTES) }]
        : [];
    });
  }

  /** For when Temporal has just answered. Registering also needs its visibility store, which no request must wait for. */
  async check(): Promise<void> {
    try {
      await this.#registered();
      this.#failedChecks = 0;
    } catch (error) {
      if (++this.#failedChecks < FAILURES_OF_AN_OUTAGE) throw error;
      if (this.#failedChecks === FAILURES_OF_AN_OUTAGE)
        this.#log.warn(
          `starting runs without search attributes until they can be registered: ${messageOf(error)}`,
        );
    }
  }

  #registered(): Promise<boolean> {
    this.#usable ??= this.#register().catch((error: unknown) => {
      this.forget();
      throw error;
    });
    return this.#usable;
  }

  /** For when Temporal no longer knows them, as after the loss of its database. */
  forget(): void {
    this.#usable = undefined;
  }

  async #register(): Promise<boolean> {
    const names = Object.values(SearchAttribute);
    const { operatorService } = this.#connection;
    const namespace = this.#namespace;
    try {
      const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
      const missing = names.filter((name) => !(name in customAttributes));
      if (missing.length === 0) return true;
      const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
      await operatorService.addSearchAttributes({ namespace, searchAttributes });
      return true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (await this.#wereRegisteredForUs()) return true;
      this.#log.warn(
        `working without search attributes, which could not be registered (${messageOf(error)}). ` +
          `To have them, register these as Keyword and restart the operator: ${names.join(', ')}`,
      );
      return false;
    }
  }

  /** Temporal Cloud lets no client list search attributes, but a query on an unknown one fails. */
  async #wereRegisteredForUs(): Promise<boolean> {
    const query = Object.values(SearchAttribute)
      .map((name) => `${name} = 'x'`)
      .join(' AND ');
    return this.#connection.workflowService
      .countWorkflowExecutions({ namespace: this.#namespace, query })
      .then(
        () => true,
        (error: unknown) => {
          // An outage must not switch search attributes off until the next restart.
          if (!isRefusal(error)) throw error;
          return false;
        },
      );
  }
}
