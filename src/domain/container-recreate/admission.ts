import { failurePolicyOf, type Plan, readRecord, toPlan } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  FailureMessage,
  Label,
  type RequestedContainer,
  type Spec,
  VIRTUAL_KUBELET,
} from '../../api/container-recreate/wire.js';
import { mark } from '../../api/core/change.js';
import { LIMITS, overLimit, oversizedAnnotations } from '../../api/core/limits.js';
import { isDeleting } from '../../api/core/meta.js';
import type { Node, Pod } from '../../api/core/objects.js';
import { findContainer, findContainerStatus, hasPodEnded, podCondition } from '../core/pod.js';

// What Kruise's webhook decides, in its order and with its messages.

export const DEFAULT_GRACE_SECONDS = 30;
export const LEAST_DEADLINE_SECONDS = 3;
const MAX_LABEL_LENGTH = 63;

export interface Accepted {
  plan: Plan;
  pod: Pod;
  /** It came with its plan stated, so an agent may have it already. */
  filledIn: boolean;
}

export function decideAdmission(
  request: ContainerRecreateRequest,
  pod: Pod | undefined,
  node: Node | undefined,
): Accepted | { refusal: string } {
  const oversized = oversizedAnnotations(request);
  if (oversized) return { refusal: oversized };
  const spec = request.spec ?? { podName: '', containers: [] };
  const stated = statedPlan(request);
  if (stated) {
    const refusal = refusalOfPlan(stated, pod) ?? (pod && refusalToStop(request, stated, pod));
    return refusal || !pod
      ? { refusal: refusal ?? FailureMessage.podGone }
      : { plan: stated, pod, filledIn: true };
  }

  const invalid = refusalOfSpec(spec);
  if (invalid) return { refusal: invalid };
  if (!pod) return { refusal: `no found Pod named ${spec.podName}` };
  const refusal =
    refusalOfPod(request, pod, node) ??
    firstRefusal(spec, (name) => missingContainer(pod, name) ?? missingBaseline(pod, name)) ??
    refusalToStop(request, spec, pod);
  if (refusal) return { refusal };

  const plan = toPlan(withBaselines(request, spec, pod), pod.metadata.uid, pod.spec.nodeName ?? '');
  if (!plan) throw new Error('a container passed admission without a baseline');
  return { plan, pod, filledIn: false };
}

/** Anyone who can create a request can fill it in, so a stated plan is checked against the Pod. */
export function refusalOfPlan(plan: Plan, pod: Pod | undefined): string | undefined {
  const invalid = refusalOfSpec(plan) ?? firstRefusal(plan, () => undefined);
  if (invalid) return invalid;
  if (!isTarget(plan, pod)) return FailureMessage.podGone;
  if (pod.spec.nodeName !== plan.nodeName) {
    return `label ${Label.nodeName} is "${plan.nodeName}", but the Pod is on node "${pod.spec.nodeName ?? ''}"`;
  }
  return firstRefusal(plan, (name) => missingContainer(pod, name));
}

/** Ours. Kruise stops such a container, and waits for ever. */
export function refusalToStop(request: ContainerRecreateRequest, spec: Spec, pod: Pod): string | undefined {
  // Kruise's SidecarTerminator means to stop a Job's sidecars for good.
  if (request.metadata.name === `sidecar-termination-${pod.metadata.uid}`) return undefined;
  return firstRefusal(spec, (name) => whyNotRestartable(pod, name));
}

/** Why the kubelet would answer a stop with anything but a new instance of this one container. */
export function whyNotRestartable(pod: Pod, name: string): string | undefined {
  const { restartPolicy = pod.spec.restartPolicy, restartPolicyRules } = findContainer(pod, name) ?? {};
  if (restartPolicyRules?.some(({ action }) => action === 'RestartAllContainers'))
    return `container ${name} has a RestartAllContainers rule, so stopping it could restart the whole Pod`;
  return restartPolicy === 'Never'
    ? `container ${name} has the restartPolicy Never, so it would not start again`
    : undefined;
}

export function graceSecondsOf({ strategy }: Spec, { spec }: Pod): number {
  return (
    strategy?.terminationGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS
  );
}

export function isTarget(plan: Plan, pod: Pod | undefined): pod is Pod {
  return pod?.metadata.uid === plan.podUid && !isDeleting(pod);
}

/** The plan that the spec and labels spell out now, if someone has filled them in. */
export function statedPlan({ metadata: { labels = {} }, spec }: ContainerRecreateRequest): Plan | undefined {
  const { [Label.podUid]: podUid, [Label.nodeName]: nodeName, [Label.active]: active } = labels;
  return active === 'true' && spec && podUid && nodeName ? toPlan(spec, podUid, nodeName) : undefined;
}

export function wasEditedSinceAdmission(request: ContainerRecreateRequest): boolean {
  const record = readRecord(request);
  return record !== undefined && JSON.stringify(record.plan) !== JSON.stringify(statedPlan(request));
}

/**
 * States a plan in the spec and labels, as Kruise's webhook would have left them.
 * They must be saved in one write: kruise-daemon crashes on a request that has its labels but no strategy.
 */
export function fillIn(request: ContainerRecreateRequest, plan: Plan, pod: Pod, node?: Node): void {
  const { podName, strategy, activeDeadlineSeconds } = plan;
  const containers = plan.containers.map((container) => ({ ...container, ...hookCopy(pod, container.name) }));
  const { key, value } = VIRTUAL_KUBELET;
  request.spec = { ...request.spec, podName, containers, strategy, activeDeadlineSeconds };
  mark(request, 'labels', {
    [Label.podUid]: plan.podUid,
    [Label.nodeName]: plan.nodeName,
    [Label.active]: 'true',
    ...(node?.metadata.labels?.[key] === value && { [key]: value }),
  });
}

function refusalOfSpec({ podName, containers, strategy, activeDeadlineSeconds }: Spec): string | undefined {
  if (!podName) return 'podName can not be empty';
  if (containers.length === 0) return 'containers list can not be null';
  const excess = overLimit('spec.containers', containers.length, LIMITS.containers);
  if (excess) return excess;
  if (activeDeadlineSeconds !== undefined && activeDeadlineSeconds < LEAST_DEADLINE_SECONDS) {
    return 'activeDeadlineSeconds can not be less than 3s';
  }
  for (const field of ['terminationGracePeriodSeconds', 'unreadyGracePeriodSeconds'] as const) {
    if ((strategy?.[field] ?? 0) < 0) return `${field} must be non-negative integer`;
  }
  return failurePolicyOf(strategy) ? undefined : `unknown failurePolicy ${strategy?.failurePolicy ?? ''}`;
}

function refusalOfPod(request: ContainerRecreateRequest, pod: Pod, node?: Node): string | undefined {
  if (Date.parse(pod.metadata.creationTimestamp) > Date.parse(request.metadata.creationTimestamp)) {
    return FailureMessage.podGone;
  }
  if ((hasPodEnded(pod) || isDeleting(pod)) && !podCondition(pod, 'SidecarTerminated')) {
    return 'not allowed to recreate containers in an inactive Pod';
  }
  const { nodeName } = pod.spec;
  if (!nodeName) return 'not allowed to recreate containers in a pending Pod';
  if (!node) return `failed to get Node ${nodeName}: nodes "${nodeName}" not found`;
  // The API server would refuse the admitting write for ever.
  return nodeName.length > MAX_LABEL_LENGTH
    ? `the name of Node ${nodeName} is too long for label ${Label.nodeName}`
    : undefined;
}

function firstRefusal({ containers }: Spec, check: (name: string) => string | undefined): string | undefined {
  const seen = new Set<string>();
  for (const { name } of containers) {
    const refusal = seen.has(name) ? `can not recreate ${name} multi times` : check(name);
    if (refusal) return refusal;
    seen.add(name);
  }
  return undefined;
}

function missingContainer(pod: Pod, name: string): string | undefined {
  if (findContainer(pod, name)) return undefined;
  const isInit = pod.spec.initContainers?.some((container) => container.name === name);
  return isInit ? noStatus(name) : `container ${name} not found in Pod`;
}

function missingBaseline(pod: Pod, name: string): string | undefined {
  const status = findContainerStatus(pod, name);
  if (!status) return noStatus(name);
  if (status.containerID) return undefined;
  return `no containerID in ${name} containerStatus, maybe the container has not been initialized`;
}

function noStatus(name: string): string {
  return `not found ${name} containerStatus in Pod Status`;
}

function withBaselines({ status }: ContainerRecreateRequest, spec: Spec, pod: Pod): Spec {
  // `kubectl replace` drops the record but not the status, whose states then say what was admitted.
  const started = status?.containerRecreateStates ?? [];
  const containers = (started.length > 0 ? started : spec.containers).map(({ name }) => {
    const { containerID = '', restartCount = 0 } = findContainerStatus(pod, name) ?? {};
    return { name, statusContext: { containerID, restartCount } };
  });
  const terminationGracePeriodSeconds = graceSecondsOf(spec, pod);
  return { ...spec, containers, strategy: { ...spec.strategy, terminationGracePeriodSeconds } };
}

/** For kruise-daemon, which runs this copy. Our agent reads the Pod. */
function hookCopy(pod: Pod, name: string): Pick<RequestedContainer, 'preStop' | 'ports'> {
  const container = findContainer(pod, name);
  if (!container?.lifecycle?.preStop) return {};
  const { exec, httpGet, tcpSocket } = container.lifecycle.preStop;
  return { preStop: { exec, httpGet, tcpSocket }, ports: httpGet && container.ports };
}
