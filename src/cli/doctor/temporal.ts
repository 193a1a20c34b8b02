import proto from '@temporalio/proto';
import { DAY, formatDuration, SECOND } from '../../api/core/time.js';
import { SearchAttribute } from '../../api/request.js';
import { messageOf } from '../../kube/errors.js';
import { describeTemporalError, isInvalidArgument } from '../../temporal/runs.js';
import { Archive } from '../temporal/archive.js';
import { msOf } from '../temporal/spans.js';
import { type CheckResult, failed, ok, type Operator, unchecked, warning } from './check.js';

/** A poll is answered within a minute, and Temporal lists a poller for five. */
const POLLS_WITHIN_MS = 90 * SECOND;
const ENOUGH_RETENTION_MS = 7 * DAY;
const { TASK_QUEUE_TYPE_WORKFLOW, TASK_QUEUE_TYPE_ACTIVITY } = proto.temporal.api.enums.v1.TaskQueueType;

/** `operators` is `undefined` for a user who may not see them. Such a user needs no Temporal. */
export function checkTemporal(operators: Operator[] | undefined): Promise<CheckResult[]> {
  const examine = async (archive: Archive): Promise<CheckResult[]> => {
    const { client, namespace, retentionMs } = archive;
    const results = [checkRetention(namespace, retentionMs)];
    await archive.search({ cluster: 'none' }).catch((error: unknown) => {
      const names = Object.values(SearchAttribute).join(', ');
      results.push(
        warning(
          'workflows cannot be searched, so history shows no deleted request',
          isInvalidArgument(error)
            ? `Register these Keyword search attributes: ${names}`
            : `Check Temporal's visibility store, and your right to list workflows: ${describeTemporalError(error)}`,
        ),
      );
    });
    for (const { name } of operators ?? []) {
      const counts = [TASK_QUEUE_TYPE_WORKFLOW, TASK_QUEUE_TYPE_ACTIVITY].map(async (taskQueueType) => {
        const { pollers } = await client.workflowService.describeTaskQueue({
          namespace,
          taskQueue: { name },
          taskQueueType,
        });
        return pollers.filter(({ lastAccessTime }) => Date.now() - msOf(lastAccessTime) < POLLS_WITHIN_MS)
          .length;
      });
      const count = Math.min(...(await Promise.all(counts)));
      const fix =
        "Read the operator's log, and check that you and it use the same Temporal address and namespace";
      results.push(
        count > 0
          ? ok(`task queue ${name} has ${count} ${count > 1 ? 'pollers' : 'poller'}`)
          : failed(`nothing polls task queue ${name}`, fix),
      );
    }
    return results;
  };
  return Archive.use(examine).catch((error: unknown) => [
    operators
      ? failed(messageOf(error), 'Give this command the same TEMPORAL_ variables as the operator')
      : unchecked(`you have no access, which only timeline needs: ${messageOf(error)}`),
  ]);
}

export function checkRetention(namespace: string, retentionMs: number): CheckResult {
  const kept = `namespace ${namespace} keeps timelines for ${formatDuration(retentionMs)}`;
  return retentionMs >= ENOUGH_RETENTION_MS
    ? ok(kept)
    : warning(
        `${kept}, which may not last until an incident's review`,
        `temporal operator namespace update --namespace ${namespace} --retention 30d`,
      );
}
