import { LIMITS } from './limits.js';
import type { KubeObject } from './meta.js';

// Who has steered a request, when and why. The log is on the object, so it needs no Temporal to be read.

/** One line for each action, oldest first: its verb, user, time, detail and reason, with tabs between them. */
export const ACTIONS = 'sandglass.dev/actions';
/** On a request of any kind: why it was made. */
export const REASON = 'sandglass.dev/reason';
/** On a request that the operator has made: the person behind its parent. */
export const ON_BEHALF_OF = 'sandglass.dev/on-behalf-of';
/** On a workload, from admission, and on its release: who changed the template, at which version, and why. */
export const CHANGED_BY = 'sandglass.dev/changed-by';
/** Begins an `ON_BEHALF_OF` where no person is known. */
export const FIELD_MANAGER = 'field manager ';

// The admission policies have the same three.
export const ACTIONS_KEPT = 50;
const LINE_CHARACTERS = 1000;
const NAME_CHARACTERS = 400;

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

export function actionsOf(object: KubeObject): Action[] {
  return linesOf(object).map((line) => {
    const [verb = '', by, at, detail, reason] = line.split('\t').map((field) => field || undefined);
    return { verb, by, at, detail, reason };
  });
}

/** The annotations to set in the very write that takes the action. A full log loses its oldest line. */
export function withAction(object: KubeObject, action: Action): Record<string, string> {
  const { verb, by = '', at, detail, reason } = action;
  const text = (field: string | undefined, length: number): string =>
    cut(field?.replace(/\s+/g, ' '), length);
  const line = [
    text(verb, 20),
    cut(by.replace(/[\t\n]/g, ' '), NAME_CHARACTERS),
    text(at, 40),
    text(detail, 200),
    text(reason, LIMITS.reasonCharacters),
  ].join('\t');
  return { [ACTIONS]: `${[...linesOf(object), line].slice(-ACTIONS_KEPT).join('\n')}\n` };
}

function linesOf({ metadata }: KubeObject): string[] {
  const lines = (metadata.annotations?.[ACTIONS] ?? '').split('\n');
  return lines.filter((line) => line !== '' && cut(line, LINE_CHARACTERS) === line);
}

/** In code points, as CEL counts. */
function cut(text: string | undefined, length: number): string {
  return Array.from(text ?? '')
    .slice(0, length)
    .join('');
}

/** "by alice: it drops orders", to follow a verb. */
export function attribution({ by, reason }: Pick<Action, 'by' | 'reason'> = {}): string {
  return `${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
}
