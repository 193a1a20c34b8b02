import type { Change, Reader } from '../../api/core/change.js';
import { byAge, controllerOf, type ObjectMeta } from '../../api/core/meta.js';
import { type EnvVar, type Job, jobs, type Pod, pods } from '../../api/core/objects.js';
import { type ActionTask, Label, type OpsRequest } from '../../api/ops-request/wire.js';
import { withoutSecrets } from '../core/env.js';
import { jobOutcome } from '../core/job.js';
import { troubleInWords } from '../core/pod-cause.js';
import { containerStatuses } from '../core/pod.js';

// The Jobs and Pods that requests run, and how they have turned out.

const MAX_MESSAGE_LENGTH = 500;

export interface TaskState {
  status: ActionTask['status'];
  message: string;
}

/** A Job's status says nothing of a pod that cannot start, so the pod itself must lead back to the request. */
export function createJob(
  request: OpsRequest,
  metadata: Partial<ObjectMeta>,
  backoffLimit: number,
  spec: object,
): Change {
  const template = { metadata: { labels: { [Label.taskOf]: request.metadata.uid } }, spec };
  const manifest = { metadata, spec: { backoffLimit, template } };
  return { do: 'create', resource: jobs, manifest };
}

/** For a reference that leads nowhere. `undefined` if it is optional. */
export function missingKey({ secretKeyRef, configMapKeyRef }: EnvVar['valueFrom'] = {}): string | undefined {
  const { name = '', key = '', optional } = secretKeyRef ?? configMapKeyRef ?? {};
  return optional ? undefined : `there is no key ${key} in ${secretKeyRef ? 'Secret' : 'ConfigMap'} ${name}`;
}

/** Oldest first. */
export async function podsOfJob(reader: Reader, namespace: string | undefined, job: string): Promise<Pod[]> {
  return (await reader.list(pods, { namespace, labels: { 'job-name': job } })).sort(byAge);
}

export async function stateOfJob(reader: Reader, job: Job): Promise<TaskState> {
  const { namespace, name, uid } = job.metadata;
  const outcome = jobOutcome(job);
  if (outcome === 'Complete') return { status: 'Succeed', message: `Job/${name} has completed` };

  const last = (await podsOfJob(reader, namespace, name)).findLast((pod) => controllerOf(pod)?.uid === uid);
  if (!outcome) {
    const trouble = last ? troubleInWords(last) : 'it has no pod yet';
    return {
      status: 'Processing',
      message: `Job/${name} ${trouble ? `is held up: ${trouble}` : 'is running'}`,
    };
  }
  const reason = job.status?.conditions?.find(({ type }) => type === 'Failed')?.reason;
  const cause = (last && (await exitOf(reader, last))) ?? reason ?? 'no reason given';
  return { status: 'Failed', message: `Job/${name} has failed: ${cause}` };
}

export async function stateOfPod(reader: Reader, pod: Pod): Promise<TaskState> {
  const key = `Pod/${pod.metadata.name}`;
  const { phase, reason = 'no reason given' } = pod.status ?? {};
  if (phase === 'Succeeded') return { status: 'Succeed', message: `${key} has completed` };
  if (phase === 'Failed')
    return { status: 'Failed', message: `${key} has failed: ${(await exitOf(reader, pod)) ?? reason}` };
  const trouble = troubleInWords(pod);
  return { status: 'Processing', message: trouble ? `${key} is held up: ${trouble}` : `${key} is running` };
}

async function exitOf(reader: Reader, pod: Pod): Promise<string | undefined> {
  const failed = containerStatuses(pod).find(({ state }) => state?.terminated?.exitCode);
  const { exitCode, message = '' } = failed?.state?.terminated ?? {};
  if (!failed || !exitCode) return undefined;
  const said = message && (await withoutSecrets(reader, pod, message)).trim().slice(-MAX_MESSAGE_LENGTH);
  return `container ${failed.name} exited with ${exitCode}${said && `: ${said}`}`;
}
