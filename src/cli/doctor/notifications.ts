import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { formatDuration, SECOND } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import { deliveryIdOf, type Health, HEALTH_QUERY } from '../../api/notifications/delivery.js';
import { describeTemporalError } from '../../temporal/runs.js';
import { Archive } from '../temporal/archive.js';
import { type CheckResult, failed, ok, type Operator, unchecked, warning } from './check.js';

const QUERY_TIMEOUT_MS = 15 * SECOND;
const IDLE: Health = { queued: 0, dropped: 0 };

/** It has nothing to say of an operator with no file of receivers. */
export async function checkNotifications(operators: Operator[]): Promise<CheckResult[]> {
  const edits = operators.flatMap(({ name, notifications }) =>
    notifications?.problem
      ? failed(
          `${name} keeps its last good receivers, since ${notifications.problem}`,
          'Mend that before the operator restarts, or it will not start. It reads the files again by itself',
        )
      : [],
  );
  const receivers = operators.flatMap(({ name, notifications }) =>
    (notifications?.receivers ?? []).map((receiver) => ({ receiver, id: deliveryIdOf(name, receiver) })),
  );
  if (receivers.length === 0) return edits;
  const deliveries = await Archive.use(({ client }) =>
    Promise.all(
      receivers.map(({ receiver, id }) =>
        healthOf(client, id).then(
          (health) => checkReceiver(receiver, health, Date.now()),
          (error: unknown) =>
            failed(
              `the delivery to ${receiver} does not say how it stands: ${describeTemporalError(error)}`,
              `Read the operator's log, and look at workflow ${id} in Temporal`,
            ),
        ),
      ),
    ),
  ).catch(() => [unchecked('only Temporal knows how deliveries stand')]);
  return [...edits, ...deliveries];
}

async function healthOf(client: Client, workflowId: string): Promise<Health> {
  const handle = client.workflow.getHandle(workflowId);
  try {
    return await client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, async () =>
      (await handle.describe()).status.name === 'RUNNING' ? handle.query<Health>(HEALTH_QUERY) : IDLE,
    );
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return IDLE;
    throw error;
  }
}

export function checkReceiver(name: string, { queued, dropped, failing }: Health, now: number): CheckResult {
  const counts = `${counted(queued, 'message')} waiting${dropped > 0 ? `, and ${dropped} dropped` : ''}`;
  if (failing)
    return failed(
      `${name} has been failing for ${formatDuration(now - failing.since)}, with ${counts}: ${failing.problem}`,
      `Check the receiver, its URL and its secret, and then: sandglass notify test ${name}`,
    );
  return dropped > 0
    ? warning(`${name} has ${counts}`, 'sandglass list -A shows what needs a person now')
    : ok(`${name} has ${counts}`);
}
