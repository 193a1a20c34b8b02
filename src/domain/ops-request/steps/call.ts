import { SECOND, timestamp } from '../../../api/core/time.js';
import type { OpsRequest, ProgressDetail } from '../../../api/ops-request/wire.js';
import { isFinal, timesOutAt } from '../lifecycle.js';
import type { Call } from '../operations/operation.js';
import { ACCEPTED } from '../operations/switchover.js';
import { statusOf } from '../status.js';
import { type Answer, recordOf } from './context.js';
import { inPhase } from './in-phase.js';

/** Within the time that Temporal allows one attempt of a step. */
const CALL_TIMEOUT_MS = 100 * SECOND;
const UNKNOWN = 'The outcome of the call to the agent is unknown, and it is not repeated';

/**
 * Makes the next call that is due. It cannot be repeated safely, so only the attempt whose guarded write has
 * turned the item from Pending to Processing makes it. After a crash in between, only the roles can tell.
 */
export const call = inPhase(['Running'], async (step) => {
  const { state, observed, operation, now } = step;
  const result = { stage: 'Running' } as const;
  const [due] = (await operation.calls?.(observed)) ?? [];
  const timeLeftMs = (timesOutAt(state) ?? Infinity) - now;
  if (!due || timeLeftMs <= 0) return { result };

  // Upstream saves an item after its call, so one that it has left Pending may have been called.
  const isOurs = recordOf(step).memo !== undefined;
  const message = isOurs ? 'The agent has been called, and its answer is not known' : UNKNOWN;
  setItem(state, due, { status: 'Processing', startTime: timestamp(now), message });
  if (!isOurs) return { state, result };
  return {
    intent: state,
    async once(): Promise<(latest: OpsRequest) => void> {
      const answer = await observed.callAgents(due.requests, Math.min(timeLeftMs, CALL_TIMEOUT_MS));
      return (latest) => {
        if (!isFinal(latest)) setItem(latest, due, detailFor(answer, Math.max(now, answer.at)));
      };
    },
    result,
  };
});

function detailFor(answer: Answer, now: number): Partial<ProgressDetail> {
  switch (answer.result) {
    case 'accepted':
      return { message: ACCEPTED };
    case 'unknown':
      return { message: `${UNKNOWN}: ${answer.detail}` };
    case 'refused':
      return {
        status: 'Failed',
        endTime: timestamp(now),
        message: `The call to the agent failed: ${answer.detail}`,
      };
  }
}

function setItem(request: OpsRequest, { item }: Call, changes: Partial<ProgressDetail>): void {
  const { component, objectKey, group } = item;
  const { components } = statusOf(request);
  const details = components?.[component]?.progressDetails ?? [];
  const current = details.find((detail) => detail.objectKey === objectKey);
  const updated: ProgressDetail = { status: 'Pending', ...current, objectKey, group, ...changes };
  const progressDetails = [...details.filter((detail) => detail !== current), updated];
  request.status = {
    ...statusOf(request),
    components: { ...components, [component]: { ...components?.[component], progressDetails } },
  };
}
