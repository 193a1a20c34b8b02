import type { KubeObject } from './meta.js';

// Who has steered a request, when and why. The log is on the object, so it needs no Temporal to be read.

/** One line for each action, oldest first: its verb, user, time, detail and reason, with tabs between them. */
export const ACTIONS = 'sandglass.dev/actions';
/** On a request of any kind: why it was made. */
export const REASON = 'sandglass.dev/reason';
/** On a request that the operator has made: the person behind its parent. */
export const ON_BEHALF_OF = 'sandglass.dev/on-behalf-of';

export interface Action {
  /** As the command line has it, or `override` for `promote --now`. */
  verb: string;
  by?: string;
  /** RFC 3339. */
  at?: string;
  /** What it was done to, such as "batch 1". */
  detail?: string;
  reason?: string;
}

export function actionsOf({ metadata }: KubeObject): Action[] {
  const lines = (metadata.annotations?.[ACTIONS] ?? '').split('\n').filter(Boolean);
  return lines.map((line) => {
    const [verb = '', by, at, detail, reason] = line.split('\t').map((field) => field || undefined);
    return { verb, by, at, detail, reason };
  });
}

/** The annotations to set in the very write that takes the action. */
export function withAction({ metadata }: KubeObject, action: Action): Record<string, string> {
  const { verb, by, at, detail, reason } = action;
  const line = [verb, by, at, detail, reason].map((field = '') => field.replace(/\s+/g, ' ')).join('\t');
  return { [ACTIONS]: `${metadata.annotations?.[ACTIONS] ?? ''}${line}\n` };
}

/** "by alice: it drops orders", to follow a verb. */
export function attribution({ by, reason }: Pick<Action, 'by' | 'reason'> = {}): string {
  return `${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
}
