import type { KubeObject } from '../../../api/core/meta.js';
import { events, jobs, type Pod } from '../../../api/core/objects.js';
import { volumeClaims } from '../../../api/core/storage.js';
import { SECOND } from '../../../api/core/time.js';
import type { Backup, Restore } from '../../../api/ops-request/kubeblocks.js';
import { nextRecheck, quoted, troubleInWords, warningsOf } from '../../core/pod-cause.js';
import type { ObservedState } from '../observed.js';
import { podsOfJob } from '../tasks.js';

// Why a Backup, a Restore or a claim is not done, in the words of KubeBlocks or of Kubernetes.

const TIME_TO_TAKE_UP_MS = 15 * SECOND;
/** How KubeBlocks begins a message that holds the end of a job's log. */
const LOG_PREFIX = 'Log Collector Output';

export interface Wait {
  waitingFor: string;
  /** An Event wakes nothing, so the cause is asked for again, ever less often. */
  recheckAt: number;
}

export function waitFor(
  observed: ObservedState,
  what: string,
  { metadata }: KubeObject,
  cause: string | undefined,
): Wait {
  return {
    waitingFor: cause ? `${what}: ${cause}` : what,
    recheckAt: nextRecheck(Date.parse(metadata.creationTimestamp), observed.now),
  };
}

export async function backupWait(observed: ObservedState, backup: Backup): Promise<Wait> {
  const running = (backup.status?.actions ?? []).flatMap(({ phase, objectRef }) =>
    phase === 'Running' && objectRef?.kind === 'Job' ? (objectRef.name ?? []) : [],
  );
  const cause = await taskCause(observed, backup, running);
  return waitFor(observed, `Backup ${backup.metadata.name}`, backup, cause);
}

export async function restoreWait(observed: ObservedState, restore: Restore): Promise<Wait> {
  const running = actionsOf(restore, 'Processing').map(({ objectKey }) => objectKey.replace(/^Job\//, ''));
  const cause = complaintOf(restore) ?? (await taskCause(observed, restore, running));
  return waitFor(observed, `Restore ${restore.metadata.name}`, restore, cause);
}

/** A log may hold a password, and this goes into the workflow's history. */
export function restoreFailure(restore: Restore): string {
  const [cause = complaintOf(restore) ?? 'no reason given'] = actionsOf(restore, 'Failed').map(
    ({ objectKey, message = 'no reason given' }) =>
      message.startsWith(LOG_PREFIX)
        ? `${objectKey} failed, and status.actions has the end of its log`
        : `${objectKey}: ${quoted(message)}`,
  );
  return `Restore ${restore.metadata.name} has failed: ${cause}`;
}

/** What keeps a pod from running, if anything does. The scheduler says only that a claim is unbound, and not why. */
export async function holdUpOf(observed: ObservedState, pod: Pod): Promise<string | undefined> {
  const isPending = pod.status?.phase === 'Pending';
  let trouble = troubleInWords(pod);
  if (!trouble && isPending && pod.spec.nodeName) {
    const warning = (await warningsOf(observed.reader, pod)).find(
      ({ reason }) => reason !== 'FailedScheduling',
    );
    trouble = warning?.message && quoted(warning.message);
  }
  const causes = [trouble && `pod ${pod.metadata.name} is held up: ${trouble}`];
  for (const { persistentVolumeClaim: claim } of isPending ? (pod.spec.volumes ?? []) : []) {
    const cause = claim && (await claimCause(observed, claim.claimName));
    if (cause) causes.push(`claim ${claim.claimName} is not bound: ${cause}`);
  }
  return causes.some(Boolean) ? causes.filter(Boolean).join('; ') : undefined;
}

/** `undefined` once it is bound. Some reasons, such as having no class, come in Events that are no warnings. */
export async function claimCause(observed: ObservedState, name: string): Promise<string | undefined> {
  const claim = await observed.find(volumeClaims, name);
  if (!claim || claim.status?.phase === 'Bound') return undefined;
  const fields = { 'involvedObject.uid': claim.metadata.uid };
  const all = await observed.reader.list(events, { namespace: observed.namespace, fields });
  all.sort((a, b) => (b.lastTimestamp ?? '').localeCompare(a.lastTimestamp ?? ''));
  const event = all.find(({ type }) => type === 'Warning') ?? all[0];
  return event?.message && quoted(event.message);
}

export async function latestWarning(
  { reader }: ObservedState,
  object: KubeObject,
): Promise<string | undefined> {
  const [warning] = await warningsOf(reader, object);
  return warning?.message && quoted(warning.message);
}

/** Once it has jobs, its own warnings are of what it has got past. */
async function taskCause(
  observed: ObservedState,
  task: Backup | Restore,
  jobNames: string[],
): Promise<string | undefined> {
  for (const name of jobNames) {
    const cause = await jobCause(observed, name);
    if (cause) return cause;
  }
  if (jobNames.length > 0) return undefined;
  const isIgnored =
    !task.status?.phase && observed.now >= Date.parse(task.metadata.creationTimestamp) + TIME_TO_TAKE_UP_MS;
  const silence = isIgnored ? "KubeBlocks' data protection controller has not taken it up" : undefined;
  return (await latestWarning(observed, task)) ?? silence;
}

async function jobCause(observed: ObservedState, name: string): Promise<string | undefined> {
  const last = (await podsOfJob(observed.reader, observed.namespace, name)).at(-1);
  if (last) return holdUpOf(observed, last);
  const job = await observed.find(jobs, name);
  return job && latestWarning(observed, job);
}

function actionsOf({ status }: Restore, state: string): { objectKey: string; message?: string }[] {
  return Object.values(status?.actions ?? {})
    .flat()
    .filter((action) => action.status === state);
}

function complaintOf({ status }: Restore): string | undefined {
  const condition = status?.conditions?.find(
    (each) => each.status === 'False' && each.reason !== 'Processing',
  );
  return condition?.message ? quoted(condition.message) : undefined;
}
