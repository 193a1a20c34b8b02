import { isDeleting } from '../../api/core/meta.js';
import type { OpsRequest } from '../../api/ops-request/wire.js';
import type { Standing } from '../../api/notifications/standing.js';
import { CRASH_LOOP, heldUp, namesPodTrouble } from '../core/trouble.js';
import { dialectOf } from './dialect.js';
import { configurationsBefore, editsOf, type Order } from './edits.js';
import { outcomeMessage, SUPERSEDED } from './status.js';
import { summariseOperation, undoneBy } from './summary.js';

/** How the operations and `diagnose` word what will not pass by itself. */
const TROUBLE = [
  / is failing: | is held up: (?!it has no pod yet)|has no role after /,
  /KubeBlocks (?:cannot apply|has not passed the change on|changes its claims when it starts)/,
  /To replace it|rollingUpdate\.replicas is 0|The change is no longer in the Cluster/,
  // A cause, or an object's warning, after what it waits for.
  /^Waiting for (?:Backup|Restore) \S+: |^Waiting for [^:]+: [A-Z]\w+ \S+: /,
];
const POD_IS_OUT = / is not (?:available yet|ready)|has no role/;

export function standingOf(request: OpsRequest, order: Order): Standing {
  const { phase = 'Pending', conditions = [], components = {} } = request.status ?? {};
  const isUndo = undoneBy(request) !== undefined;
  const ending = withoutOutput(outcomeMessage(request));
  if (phase === 'Succeed') return { state: 'succeeded', message: ending, mendsTarget: isUndo };
  const reason = conditions.findLast(({ type }) => type === phase)?.reason;
  if (phase === 'Cancelled')
    return reason === 'CancelFailed' ? { state: 'failed', reason, message: ending } : { state: 'over' };
  if (phase === 'Aborted' && ending?.startsWith(SUPERSEDED)) return { state: 'over' };
  if (phase === 'Failed' || phase === 'Aborted') {
    const refusal = conditions.find(({ type, status }) => type === 'Validated' && status === 'False');
    const next =
      !isUndo && canUndo(request, order) ? `sandglass undo ops/${request.metadata.name}` : undefined;
    return { state: 'failed', reason: reason ?? refusal?.reason, message: ending, next };
  }
  if (isDeleting(request)) return { state: 'over' };

  const texts = [
    conditions.find(({ type }) => type === dialectOf(request).waiting.type),
    ...Object.values(components)
      .flatMap(({ progressDetails = [] }) => progressDetails)
      .filter(({ status }) => status === 'Processing' || status === 'Pending'),
  ].flatMap((each) => withoutOutput(each?.message) ?? []);
  const trouble = texts.find((text) => namesPodTrouble(text) || TROUBLE.some((words) => words.test(text)));
  if (trouble) return heldUp(trouble);
  return {
    state: phase === 'Pending' ? 'waiting' : 'running',
    message: withoutOutput(summariseOperation(request).message),
    yieldsTo: texts.some((text) => POD_IS_OUT.test(text)) ? [CRASH_LOOP] : [],
  };
}

/** As far as the request alone tells. A volume cannot shrink. */
function canUndo(request: OpsRequest, order: Order): boolean {
  const before = configurationsBefore(request);
  return before !== undefined && order.type !== 'VolumeExpansion' && editsOf(order) !== undefined;
}

/** What a task has printed may quote its script or its environment. */
function withoutOutput(message: string | undefined): string | undefined {
  return message?.replace(/(exited with -?\d+): .*/s, '$1');
}
