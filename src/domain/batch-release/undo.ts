import { Control } from '../../api/batch-release/wire.js';
import { type Action, actionsOf } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';

/** It names both revisions, so that one which is seen late cannot take back a fix that came meanwhile. */
export interface Undo {
  /** The annotation's whole value. */
  request: string;
  from: string;
  to: string;
  action?: Action;
}

/** `at` is the time of its line in the action log. */
export function undoRequest(from: string, to: string, at: string): string {
  return [from, to, at].join(':');
}

/** Of a policy, or of a release that the policy has passed it on to. */
export function undoOf(object: KubeObject): Undo | undefined {
  const request = object.metadata.annotations?.[Control.undo];
  if (request === undefined) return undefined;
  const [from = '', to = ''] = request.split(':').map((revision) => revision.trim());
  const last = actionsOf(object).findLast(({ verb }) => verb === 'undo');
  // The command line's has a detail, and is left from an earlier undo unless it has this time. Admission's has none.
  const isIts = last?.detail === undefined || request.endsWith(last.at ?? '');
  return { request, from, to, action: isIts ? last : undefined };
}
