import { isDeleting, type KubeObject } from '../../api/core/meta.js';
import type { RequestKind } from '../../api/request.js';

/** It had ended, with nothing left to do, when it was deleted. The kind's janitor takes its finalizer off. */
export function isDeletedAfterEnd<T extends KubeObject>(kind: RequestKind<T>, request: T): boolean {
  if (!isDeleting(request) || !kind.summarise(request).outcome) return false;
  return !kind.hasWork({ ...request, metadata: { ...request.metadata, deletionTimestamp: undefined } });
}

/** A run that only saw an old request off would look like a new request. */
export function needsRun<T extends KubeObject>(kind: RequestKind<T>, request: T): boolean {
  return kind.hasWork(request) && !isDeletedAfterEnd(kind, request);
}
