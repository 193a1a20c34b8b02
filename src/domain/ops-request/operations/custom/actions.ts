import type { Change } from '../../../../api/core/change.js';
import { jobs, type Pod, pods } from '../../../../api/core/objects.js';
import { SECOND } from '../../../../api/core/time.js';
import type { Action } from '../../../../api/ops-definition/wire.js';
import type { ActionTask } from '../../../../api/ops-request/wire.js';
import { stateOfJob, stateOfPod, type TaskState } from '../../tasks.js';
import type { Item } from '../../tracking.js';
import type { Tracking } from '../operation.js';
import { type Assignment, Blocker, targetPods } from './assignment.js';
import { createTask, planTask } from './task.js';

/** With `--namespaces`, no watch need cover the namespace of an exec pod. */
const RECHECK_ABROAD_EVERY_MS = 30 * SECOND;

/** How the actions of one component stand. With no `waitingFor`, it is over. */
export interface Run extends Pick<Tracking, 'move' | 'waitingFor' | 'recheckAt'> {
  items: Item[];
  failure?: string;
}

interface ActionStatus extends Pick<Item, 'status' | 'message' | 'actionTasks'> {
  changes?: Change[];
}

export async function runActions(assignment: Assignment): Promise<Run> {
  const { observed, definition, target } = assignment;
  const run: Run = { items: [] };
  for (const action of definition.spec.actions) {
    const item = { component: target.name, actionName: action.name };
    const title = `action ${action.name} of ${target.name}`;
    if (run.waitingFor ?? run.failure) {
      run.items.push({ ...item, status: 'Pending', message: `Action ${action.name} has not started` });
      continue;
    }
    const { changes = [], ...actionStatus } = await actionStatusOf(assignment, action);
    run.items.push({ ...item, ...actionStatus });
    if (actionStatus.status === 'Failed' && action.failurePolicy !== 'Ignore')
      run.failure = `The ${title} has failed: ${actionStatus.message}`;
    if (actionStatus.status === 'Failed' || actionStatus.status === 'Succeed') continue;

    run.waitingFor = title;
    if (changes.length > 0)
      run.move = { summary: `${actionStatus.actionTasks ? 'Retry' : 'Start'} ${title}`, changes };
    if (actionStatus.actionTasks?.some(({ namespace }) => namespace !== observed.namespace))
      run.recheckAt = observed.now + RECHECK_ABROAD_EVERY_MS;
  }
  return run;
}

async function actionStatusOf(assignment: Assignment, action: Action): Promise<ActionStatus> {
  const { observed, target } = assignment;
  const reported = observed.reported(target.name).find((each) => each.actionName === action.name);
  const { status, message = '', actionTasks } = reported ?? {};
  if (status === 'Succeed' || status === 'Failed') return { status, message, actionTasks };
  try {
    return await (actionTasks?.length ? follow(assignment, action, actionTasks) : start(assignment, action));
  } catch (error) {
    if (error instanceof Blocker) return { status: 'Failed', message: error.message, actionTasks };
    throw error;
  }
}

/** Tasks are reported only once they exist, so one that is reported and missing has run, and is not run again. */
async function start(assignment: Assignment, action: Action): Promise<ActionStatus> {
  if (!action.workload && !action.exec) throw new Blocker('a resourceModifier action is not supported');
  const tasks: ActionTask[] = [];
  const changes: Change[] = [];
  for (const [index, pod] of (await targetPods(assignment, action)).entries()) {
    const task = planTask(assignment, action, { index, retries: 0, targetPodName: pod?.metadata.name });
    tasks.push(task);
    if (!(await stateOf(assignment, task))) changes.push(await createTask(assignment, action, task, pod));
  }
  if (changes.length === 0) return follow(assignment, action, tasks);
  return { status: 'Pending', message: `Action ${action.name} is starting`, changes };
}

async function follow(assignment: Assignment, action: Action, reported: ActionTask[]): Promise<ActionStatus> {
  const followed = await Promise.all(
    reported.map((task, index) => followTask(assignment, action, task, index)),
  );
  const having = (status: ActionTask['status']): typeof followed =>
    followed.filter(({ task }) => task.status === status);
  const [telling = []] = [having('Processing'), having('Failed'), followed].filter(
    ({ length }) => length > 0,
  );
  return {
    status: telling[0]?.task.status ?? 'Succeed',
    message: telling
      .slice(0, 3)
      .map(({ message }) => message)
      .join('; '),
    actionTasks: followed.map(({ task }) => task),
    changes: followed.flatMap(({ change }) => change ?? []),
  };
}

async function followTask(
  assignment: Assignment,
  action: Action,
  task: ActionTask,
  index: number,
): Promise<{ task: ActionTask; message: string; change?: Change }> {
  if (task.status === 'Succeed') return { task, message: `${task.objectKey} has completed` };
  const state = await stateOf(assignment, task);
  if (!state)
    return { task: { ...task, status: 'Failed' }, message: `${task.objectKey} was deleted before its end` };

  // A Job retries by itself.
  const { retries = 0, targetPodName } = task;
  const limit = action.workload?.type === 'Job' ? 0 : ((action.workload ?? action.exec)?.backoffLimit ?? 0);
  if (state.status !== 'Failed' || retries >= limit)
    return { task: { ...task, status: state.status }, message: state.message };

  const next = planTask(assignment, action, { index, retries: retries + 1, targetPodName });
  if (await stateOf(assignment, next)) return followTask(assignment, action, next, index);
  const pod: Pod | undefined = targetPodName ? await assignment.observed.pod(targetPodName) : undefined;
  if (targetPodName && !pod)
    return {
      task: { ...task, status: 'Failed' },
      message: `${state.message}, and pod ${targetPodName} is gone`,
    };
  return { task, message: state.message, change: await createTask(assignment, action, next, pod) };
}

/** `undefined` if it does not exist. */
async function stateOf(
  { observed }: Assignment,
  { objectKey, namespace }: ActionTask,
): Promise<TaskState | undefined> {
  const { reader, settings } = observed;
  const [kind, name = ''] = objectKey.split('/');
  // It is read back from the status, which a task's own service account can write.
  if (
    namespace !== observed.namespace &&
    (namespace !== settings.kubeblocksNamespace || !name.startsWith(observed.shortUid))
  )
    return undefined;
  if (kind === 'Job') {
    const job = await reader.find(jobs, { namespace, name });
    return job && stateOfJob(reader, job);
  }
  const pod = await reader.find(pods, { namespace, name });
  return pod && stateOfPod(reader, pod);
}
