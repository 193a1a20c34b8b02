import type { Change, Reader } from '../../api/core/change.js';
import type { ObjectMeta } from '../../api/core/meta.js';
import { type Container, type CronJob, type Job, jobs, type Pod, pods } from '../../api/core/objects.js';
import { evidenceIn } from './evidence.js';
import { type Cause, nextRecheck, quoted, troubleInWords, warningsOf } from './pod-cause.js';
import { isPodLive } from './pod.js';
import { selecting } from './selector.js';

// A suspended CronJob is how a team says what may be run, without giving us a pod's spec.

/** As a predicate. */
export function templateProblem(cronJob: CronJob | undefined): string | undefined {
  if (!cronJob) return 'does not exist';
  return cronJob.spec.suspend ? undefined : 'is not suspended: set its spec.suspend to true';
}

/** The variables come first in each container, so that its own can refer to them. */
export function jobFrom(
  { spec: { jobTemplate } }: CronJob,
  metadata: Partial<ObjectMeta>,
  variables: Record<string, string>,
): Change {
  const { labels, annotations } = jobTemplate.metadata ?? {};
  // The kubelet would read `$(NAME)` as another variable.
  const env = Object.entries(variables).map(([name, value]) => ({
    name,
    value: value.split('$').join('$$'),
  }));
  const told = (container: Container): Container => ({
    ...container,
    env: [...env, ...(container.env ?? []).filter(({ name }) => !Object.hasOwn(variables, name))],
  });
  const { template } = jobTemplate.spec ?? {};
  const { containers = [], initContainers } = template?.spec ?? {};
  const manifest = {
    metadata: {
      ...metadata,
      labels: { ...labels, ...metadata.labels },
      annotations: { ...annotations, ...metadata.annotations },
    },
    spec: {
      ...jobTemplate.spec,
      // Its result must not vanish unread. It goes with its owner.
      ttlSecondsAfterFinished: undefined,
      template: {
        ...template,
        spec: {
          ...template?.spec,
          containers: containers.map(told),
          initContainers: initContainers?.map(told),
        },
      },
    },
  };
  return { do: 'create', resource: jobs, manifest };
}

/** For a Job that has not ended. */
export async function jobCause(reader: Reader, job: Job, now: number): Promise<Cause> {
  const title = `Job ${job.metadata.name}`;
  const all = await podsOf(reader, job);
  const trouble = all.filter(isPodLive).map(troubleInWords).find(Boolean);
  if (trouble) return { description: `${title} cannot run: ${trouble}`, isFailing: true };
  if (all.some(({ status }) => status?.phase === 'Running'))
    return { description: `${title} is running`, isFailing: false };

  const [warning] = await warningsOf(reader, all.find(isPodLive) ?? job);
  if (warning)
    return { description: `${title} cannot run: ${quoted(warning.message ?? '')}`, isFailing: true };
  const recheckAt = nextRecheck(Date.parse(job.metadata.creationTimestamp), now);
  return { description: `${title} is starting`, isFailing: false, recheckAt };
}

/** For a Job that has failed. */
export async function jobFailure(reader: Reader, job: Job): Promise<string> {
  const stated = job.status?.conditions?.find(({ type }) => type === 'Failed')?.message;
  const why = evidenceIn(await podsOf(reader, job)) ?? quoted(stated ?? 'it gave no reason');
  return `Job ${job.metadata.name} failed: ${why}`;
}

function podsOf(reader: Reader, { metadata, spec }: Job): Promise<Pod[]> {
  return reader.list(pods, { namespace: metadata.namespace, ...selecting(spec.selector) });
}
