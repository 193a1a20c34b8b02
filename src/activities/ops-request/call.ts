import { SECOND, timestamp } from '../../api/core/time.js';
import type { ProgressDetail } from '../../api/ops-request/wire.js';
import { isFinal, timesOutAt } from '../../domain/ops-request/lifecycle.js';
import type { Call } from '../../domain/ops-request/operations/operation.js';
import { ACCEPTED } from '../../domain/ops-request/operations/switchover.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { retryOnConflict } from '../../kube/errors.js';
import { type Answer, callAgent } from './kbagent.js';
import { during } from './step.js';
import type { Context, Subject } from './subject.js';

/** Within the time that Temporal allows one attempt of a step. */
const CALL_TIMEOUT_MS = 100 * SECOND;
const UNKNOWN = 'The outcome of the call to the agent is unknown, and it is not repeated';

/**
 * Makes the next call that is due. It cannot be repeated safely, so only the attempt whose guarded write has
 * turned the item from Pending to Processing makes it. After a crash in between, only the roles can tell.
 */
export function call(context: Context): Promise<Progress> {
  return during(context, ['Running'], async ({ subject, scene, operation }) => {
    const [due] = (await operation.calls?.(scene)) ?? [];
    const timeLeftMs = (timesOutAt(subject.request) ?? Infinity) - scene.now;
    if (!due || timeLeftMs <= 0) return { stage: 'Running' };

    // Upstream saves an item after its call, so one that it has left Pending may have been called.
    const isOurs = subject.record.memo !== undefined;
    const message = isOurs ? 'The agent has been called, and its answer is not known' : UNKNOWN;
    await saveItem(subject, due, { status: 'Processing', startTime: timestamp(scene.now), message });
    if (!isOurs) return { stage: 'Running' };

    const answer = await callAll(due, Date.now() + Math.min(timeLeftMs, CALL_TIMEOUT_MS));
    await retryOnConflict(async () => {
      const latest = await context.read();
      if (!latest || isFinal(latest)) return;
      subject.request = latest;
      await saveItem(subject, due, detailFor(answer, Math.max(scene.now, context.kube.now())));
    });
    return { stage: 'Running' };
  });
}

async function callAll({ requests }: Call, until: number): Promise<Answer> {
  for (const request of requests) {
    const answer = await callAgent(request, until - Date.now());
    if (answer.result !== 'accepted') return answer;
  }
  return { result: 'accepted' };
}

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

function saveItem(
  subject: Subject,
  { item: { component, objectKey, group } }: Call,
  changes: Partial<ProgressDetail>,
): Promise<void> {
  const { components } = subject.status;
  const details = components?.[component]?.progressDetails ?? [];
  const current = details.find((detail) => detail.objectKey === objectKey);
  const updated: ProgressDetail = { status: 'Pending', ...current, objectKey, group, ...changes };
  const progressDetails = [...details.filter((detail) => detail !== current), updated];
  return subject.save({
    ...subject.status,
    components: { ...components, [component]: { ...components?.[component], progressDetails } },
  });
}
