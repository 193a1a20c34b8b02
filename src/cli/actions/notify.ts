import { randomUUID } from 'node:crypto';
import { TimeoutFailure, WorkflowFailedError } from '@temporalio/client';
import { whatExists } from '../../api/core/names.js';
import { formatDuration, SECOND } from '../../api/core/time.js';
import { deliveryIdOf, TEST_WORKFLOW } from '../../api/notifications/delivery.js';
import type { Answer, Parcel } from '../../api/notifications/message.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import { describeTemporalError } from '../../temporal/runs.js';
import type { Operator } from '../doctor/check.js';
import { findOperators, ofInstallation } from '../doctor/cluster.js';
import { ExitCode } from '../exit-code.js';
import { Session, type UserOptions } from '../session.js';
import { Archive } from '../temporal/archive.js';
import { printData } from '../terminal/data.js';
import { print } from '../terminal/text.js';

/** The call itself takes up to 10 s. */
const PATIENCE_MS = 45 * SECOND;

interface NotifyOptions extends UserOptions {
  installation?: string;
}

export async function notifyTest(receiver: string, options: NotifyOptions): Promise<number> {
  const session = await Session.open(options);
  const operators = await findOperators(session.kube).catch((cause: unknown) => {
    if (!hasReason(cause, 'Forbidden')) throw cause;
    throw new Error(`only an administrator can test a receiver: ${messageOf(cause)}`, { cause });
  });
  const { name: taskQueue } = operatorWith(receiver, operators, options.installation);
  const parcel = { is: 'test', id: randomUUID(), at: Date.now(), by: await session.user() } satisfies Parcel;
  const answer = await Archive.use(({ client }) =>
    client
      .withDeadline(Date.now() + 2 * PATIENCE_MS, () =>
        client.workflow.execute<(receiver: string, parcel: Parcel) => Promise<Answer>>(TEST_WORKFLOW, {
          workflowId: `${deliveryIdOf(taskQueue, receiver)}/test/${parcel.id}`,
          taskQueue,
          args: [receiver, parcel],
          // So that nothing is sent long after this command has given up.
          workflowExecutionTimeout: PATIENCE_MS,
        }),
      )
      .catch((cause: unknown) => {
        const isLate = cause instanceof WorkflowFailedError && cause.cause instanceof TimeoutFailure;
        const why = isLate
          ? `it gave no answer within ${formatDuration(PATIENCE_MS)}`
          : describeTemporalError(cause);
        throw new Error(`the operator did not make the test: ${why}. Run sandglass doctor`, { cause });
      }),
  );

  const problem = answer.result === 'sent' ? undefined : answer.problem;
  if (options.output) printData({ receiver, result: answer.result, problem }, options.output);
  else if (answer.result === 'sent')
    print([[{ text: 'Sent', tone: 'good' }, `: ${receiver} has taken the message`]]);
  else print([[{ text: 'Not sent', tone: 'bad' }, ` to ${receiver}: ${answer.problem}`]]);
  return answer.result === 'sent' ? ExitCode.done : ExitCode.requestFailed;
}

export function operatorWith(receiver: string, operators: Operator[], installation?: string): Operator {
  const running = ofInstallation(operators, installation).filter(({ isAlive }) => isAlive);
  if (running.length === 0)
    throw new Error(
      `no operator${installation ? ` of installation ${installation}` : ''} is running. Run sandglass doctor`,
    );
  const [found, ...others] = running.filter(({ notifications }) =>
    notifications?.receivers.includes(receiver),
  );
  if (found && others.length === 0) return found;
  if (found) {
    const names = [found, ...others].map(({ name, clusterId }) => name.slice(0, -clusterId.length - 1));
    throw new Error(
      `several installations have the receiver ${receiver}; pass --installation ${names.join(' or ')}`,
    );
  }

  const files = running.flatMap(({ notifications }) => notifications ?? []);
  if (files.length === 0)
    throw new Error(
      "the operator has no receivers; list them in the chart's notifications, or give it --notifications-file",
    );
  const names = [...new Set(files.flatMap(({ receivers }) => receivers))];
  const refused = files.flatMap(({ problem }) => (problem ? `. An edit was refused: ${problem}` : []));
  throw new Error(
    `there is no receiver ${JSON.stringify(receiver)}; ${whatExists(names, receiver)}${refused.join('')}`,
  );
}
