import assert from 'node:assert/strict';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  READINESS_GATE,
  type Spec,
  type Status,
} from '../../src/api/container-recreate/wire.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import { isFinished, needsRelease } from '../../src/domain/container-recreate/lifecycle.js';
import { containerStatuses, isPodReady, longRunningContainers } from '../../src/domain/core/pod.js';
import { eventually } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { versionOf } from '../support/watch.js';

// What a user does with pods and requests, on a real node or a simulated one.

export const IMAGE = { image: 'busybox:1.37', imagePullPolicy: 'Never' };
export const GATED = { readinessGates: [{ conditionType: READINESS_GATE }] };

/** By default it has the containers `app` and `side`. Resolves when they all run. */
export async function createPod(
  fixture: Fixture,
  name: string,
  spec: Partial<Pod['spec']> = {},
): Promise<Pod> {
  const containers = ['app', 'side'].map((each) => ({ name: each, ...IMAGE }));
  await fixture.kube.create(pods, {
    metadata: { namespace: fixture.namespace, name },
    spec: { containers, terminationGracePeriodSeconds: 5, automountServiceAccountToken: false, ...spec },
  });
  return runningPod(fixture, name);
}

export function runningPod(fixture: Fixture, name: string): Promise<Pod> {
  return fixture.until(pods, name, 'to run', (pod) => {
    const running = containerStatuses(pod).filter(({ ready, state }) => ready && state?.running);
    return running.length === longRunningContainers(pod).length && pod.status?.podIP !== undefined;
  });
}

export function readyPod(fixture: Fixture, name: string): Promise<Pod> {
  return fixture.until(pods, name, 'to be Ready', isPodReady);
}

/** For the pod of the same name, unless `spec` says otherwise. */
export function createRequest(
  { kube, namespace }: Fixture,
  name: string,
  containers: string[],
  spec: Partial<Spec> = {},
) {
  return kube.create(containerRecreateRequests, {
    metadata: { namespace, name },
    spec: { podName: name, containers: containers.map((each) => ({ name: each })), ...spec },
  });
}

export function readRequest(fixture: Fixture, name: string): Promise<ContainerRecreateRequest> {
  return fixture.get(containerRecreateRequests, name);
}

/** Writes the status as an agent would. */
export async function setStatus(fixture: Fixture, name: string, status: Status): Promise<void> {
  await fixture.kube.setStatus(containerRecreateRequests, await readRequest(fixture, name), status);
}

/** Resolves once the request has finished and has been released. */
export function finished(fixture: Fixture, name: string): Promise<ContainerRecreateRequest> {
  const isOver = (request: ContainerRecreateRequest) => isFinished(request) && !needsRelease(request);
  return fixture.until(containerRecreateRequests, name, 'to finish', isOver);
}

/** Also asserts that it stopped these containers, and that each came back. */
export async function succeeded(
  fixture: Fixture,
  name: string,
  containers: string[],
): Promise<ContainerRecreateRequest> {
  const request = await finished(fixture, name);
  // Upstream's CRD drops the outcome.
  assert.deepEqual(
    { outcome: 'Succeeded', ...request.status },
    {
      outcome: 'Succeeded',
      phase: 'Completed',
      completionTime: request.status?.completionTime,
      containerRecreateStates: containers.map((each) => ({ name: each, phase: 'Succeeded', isKilled: true })),
    },
  );
  return request;
}

export async function restartCounts(fixture: Fixture, name: string): Promise<Record<string, number>> {
  const statuses = containerStatuses(await fixture.get(pods, name));
  return Object.fromEntries(statuses.map((status) => [status.name, status.restartCount]));
}

/** Starts to collect every version of these objects. The result gives them all, up to `last`. */
export async function trace<T extends KubeObject>(
  fixture: Fixture,
  resource: ApiResource<T>,
  ...names: string[]
): Promise<(last: T) => Promise<T[]>> {
  const watch = await fixture.watch(resource);
  const stored = await Promise.all(names.map((name) => fixture.find(resource, name)));
  const since = Math.min(...stored.map((each) => (each ? versionOf(each) : 0)));
  const versions = () =>
    watch.versions().filter((each) => names.includes(each.metadata.name) && versionOf(each) >= since);
  return async (last) => {
    await eventually('the watch to catch up', () =>
      versions().some((each) => versionOf(each) >= versionOf(last)),
    );
    return versions();
  };
}
