import { containerRecreateRequests, type Strategy } from '../../api/container-recreate/wire.js';
import type { Amount } from '../../api/core/amount.js';
import type { ApiResource } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { DEFAULT_MAX_UNAVAILABLE } from '../../api/workload-restart/schema.js';
import { workloadRestarts } from '../../api/workload-restart/wire.js';
import { WORKLOADS } from '../../api/workloads.js';
import { LEAST_DEADLINE_SECONDS } from '../../domain/container-recreate/admission.js';
import { longRunningContainers } from '../../domain/core/pod.js';
import type { WorkloadSpec } from '../../domain/workloads/workload.js';
import { type FollowOptions, submitAndFollow } from '../follow.js';
import { parseReference, resourcesNamed } from '../references.js';
import { checkName, Session } from '../session.js';
import { recreateView } from '../views/container-recreate.js';
import { restartView } from '../views/workload-restart.js';

interface RestartOptions extends FollowOptions {
  container?: string[];
  ordered?: boolean;
  maxUnavailable?: Amount;
  check?: string[];
  /** These four are in seconds. */
  drain?: number;
  deadline?: number;
  podDeadline?: number;
  ttl?: number;
}

export async function restart(words: string[], options: RestartOptions): Promise<number> {
  const { kind, name } = parseReference(words, 'pod');
  const resources = resourcesNamed<ApiResource>(kind, [pods, ...WORKLOADS]);
  return resources.includes(pods)
    ? restartPod(name, options)
    : restartWorkload(resources as ApiResource<WorkloadSpec>[], name, options);
}

async function restartPod(name: string, options: RestartOptions): Promise<number> {
  if ((options.maxUnavailable ?? options.check ?? options.podDeadline) !== undefined)
    throw new Error('--max-unavailable, --check and --pod-deadline are for a workload, not for a pod');
  const { deadline = Infinity, drain = 0 } = options;
  if (deadline < LEAST_DEADLINE_SECONDS)
    throw new Error(`--deadline must be at least ${LEAST_DEADLINE_SECONDS}s`);
  if (deadline <= drain) throw new Error('--deadline must be longer than --drain, which it includes');
  const session = await Session.open(options);
  const [, pod] = await session.get([pods], name);
  const chosen =
    chosenIn(`pod ${name}`, pod, options) ?? pod.spec.containers.map((container) => container.name);
  const spec = { podName: name, containers: chosen.map((each) => ({ name: each })), ...commonSpec(options) };
  const manifest = await session.manifest(containerRecreateRequests, name, { spec });
  return submitAndFollow(session, recreateView, manifest, options);
}

async function restartWorkload(
  resources: ApiResource<WorkloadSpec>[],
  name: string,
  options: RestartOptions,
): Promise<number> {
  const session = await Session.open(options);
  const [{ apiVersion, kind }, workload] = await session.get(resources, name);
  const spec = {
    workloadRef: { apiVersion, kind, name },
    containers: chosenIn(`${kind} ${name}`, workload.spec.template, options),
    maxUnavailable: options.maxUnavailable ?? DEFAULT_MAX_UNAVAILABLE,
    podDeadlineSeconds: options.podDeadline,
    checks: options.check,
    ...commonSpec(options),
  };
  return submitAndFollow(
    session,
    restartView,
    await session.manifest(workloadRestarts, name, { spec }),
    options,
  );
}

function chosenIn(
  owner: string,
  pod: Partial<Pick<Pod, 'spec'>>,
  { container }: RestartOptions,
): string[] | undefined {
  const known = longRunningContainers(pod).map(({ name }) => name);
  for (const name of container ?? []) checkName(owner, 'container', name, known);
  return container && [...new Set(container)];
}

function commonSpec({ ordered, drain, deadline, ttl }: RestartOptions): {
  strategy: Strategy;
  activeDeadlineSeconds?: number;
  ttlSecondsAfterFinished?: number;
} {
  return {
    strategy: { orderedRecreate: ordered, unreadyGracePeriodSeconds: drain },
    activeDeadlineSeconds: deadline,
    ttlSecondsAfterFinished: ttl,
  };
}
