import type { V1Status } from '@kubernetes/client-node';
import type { Wire } from '../api/core/meta.js';

/** What the API server sends with a refusal. */
export type Status = Wire<V1Status>;

/** Any failed request to the API server. */
export class KubeError extends Error {
  override readonly name = 'KubeError';

  private constructor(
    message: string,
    /** The HTTP status, or 0 when no answer came. */
    readonly code: number,
    readonly reason: string,
    readonly retryAfterMs?: number,
    cause?: unknown,
  ) {
    super(message, { cause });
  }

  static fromStatus(code: number, status: Status, request: string, retryAfterMs?: number): KubeError {
    // A 404 that names no object is about the path: the CRD is absent, and nothing was deleted.
    if (code === 404 && !status.details?.name) {
      return new KubeError(`the API server does not serve ${request}`, code, 'ResourceAbsent');
    }
    const message = status.message ?? `the API server answered ${code} to ${request}`;
    return new KubeError(message, code, status.reason ?? 'Unknown', retryAfterMs);
  }

  static unreachable(server: string, cause: unknown): KubeError {
    const message = `the API server at ${server} is unreachable: ${messageOf(cause)}`;
    return new KubeError(message, 0, 'Unreachable', undefined, cause);
  }

  /** No request was sent, so to callers it is one that got no answer. */
  static noCredentials(server: string, cause: unknown): KubeError {
    const message = `there are no credentials for the API server at ${server}: ${messageOf(cause)}`;
    return new KubeError(message, 0, 'Unreachable', undefined, cause);
  }

  /** For names that cannot be one segment of a path, so that no object can have them. */
  static impossibleName(kind: string, name: string): KubeError {
    return new KubeError(`no ${kind} can be named ${JSON.stringify(name)}`, 404, 'NotFound');
  }
}

/**
 * - `conflict`: someone else wrote first. Read again and redo the step at once.
 * - `passing`: likely to heal by itself. Retry with back-off.
 * - `lasting`: needs a person, as a missing permission does. Say so on the object, and retry slowly.
 */
export type ErrorClass = 'conflict' | 'passing' | 'lasting';

export function classify(error: unknown): ErrorClass {
  if (!(error instanceof KubeError)) return 'lasting';
  // An object that vanished between a read and a write is one more lost race.
  if (error.code === 409 || error.reason === 'NotFound') return 'conflict';
  if ([0, 401, 408, 410, 429].includes(error.code) || error.code >= 500) return 'passing';
  return 'lasting';
}

export function hasReason(error: unknown, ...reasons: string[]): boolean {
  return error instanceof KubeError && reasons.includes(error.reason);
}

/** Resolves to `undefined` where the request fails for one of these reasons. */
export async function ignoring<T>(request: Promise<T>, ...reasons: string[]): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasReason(error, ...reasons)) return undefined;
    throw error;
  }
}

const CONFLICT_ATTEMPTS = 8;

/** Runs a read-check-write step again for as long as it loses races, within reason. */
export async function retryOnConflict<T>(step: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await step();
    } catch (error) {
      if (classify(error) !== 'conflict' || attempt === CONFLICT_ATTEMPTS) throw error;
    }
  }
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses this way, with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
