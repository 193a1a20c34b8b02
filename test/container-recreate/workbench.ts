import assert from 'node:assert/strict';
import { isFinished, needsRelease } from '../../src/resources/container-recreate/lifecycle.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  READINESS_GATE,
  type Spec,
  type Status,
} from '../../src/resources/container-recreate/wire.js';
import { type ApiResource, type KubeObject, refOf } from '../../src/resources/core/meta.js';
import { type Event, events, namespaces, type Pod, pods } from '../../src/resources/core/objects.js';
import { containerStatuses, isPodReady, longRunningContainers } from '../../src/resources/core/pod.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

export const IMAGE = { image: 'busybox:1.37', imagePullPolicy: 'Never' };
export const GATED = { readinessGates: [{ conditionType: READINESS_GATE }] };

const PATIENCE_MS = 90_000;

/** One namespace, and what a user does in it with pods and requests. */
export class Workbench {
  readonly #watches = new AbortController();

  private constructor(
    readonly sandbox: Sandbox,
    readonly namespace: string,
  ) {}

  static async open(sandbox: Sandbox, namespace: string): Promise<Workbench> {
    await sandbox.createNamespace(namespace);
    return new Workbench(sandbox, namespace);
  }

  async close(): Promise<void> {
    this.#watches.abort();
    const { kube } = this.sandbox;
    await kube.delete(namespaces, refOf(await kube.get(namespaces, { name: this.namespace })));
  }

  /** By default it has the containers `app` and `side`. Resolves when they all run. */
  async createPod(name: string, spec: Partial<Pod['spec']> = {}): Promise<Pod> {
    const containers = ['app', 'side'].map((each) => ({ name: each, ...IMAGE }));
    await this.sandbox.kube.create(pods, {
      metadata: { namespace: this.namespace, name },
      spec: { containers, terminationGracePeriodSeconds: 5, automountServiceAccountToken: false, ...spec },
    });
    return this.runningPod(name);
  }

  runningPod(name: string): Promise<Pod> {
    return this.until(pods, name, 'to run', (pod) => {
      const running = containerStatuses(pod).filter(({ ready, state }) => ready && state?.running);
      return running.length === longRunningContainers(pod).length && pod.status?.podIP !== undefined;
    });
  }

  readyPod(name: string): Promise<Pod> {
    return this.until(pods, name, 'to be Ready', isPodReady);
  }

  pod(name: string): Promise<Pod> {
    return this.sandbox.kube.get(pods, { namespace: this.namespace, name });
  }

  /** For the pod of the same name, unless `spec` says otherwise. */
  createRequest(name: string, containers: string[], spec: Partial<Spec> = {}) {
    return this.sandbox.kube.create(containerRecreateRequests, {
      metadata: { namespace: this.namespace, name },
      spec: { podName: name, containers: containers.map((each) => ({ name: each })), ...spec },
    });
  }

  request(name: string): Promise<ContainerRecreateRequest> {
    return this.sandbox.kube.get(containerRecreateRequests, { namespace: this.namespace, name });
  }

  /** Writes the status as an agent would. */
  async setStatus(name: string, status: Status): Promise<void> {
    await this.sandbox.kube.setStatus(containerRecreateRequests, await this.request(name), status);
  }

  /** Resolves once the request has finished and has been released. */
  finished(name: string): Promise<ContainerRecreateRequest> {
    const isOver = (request: ContainerRecreateRequest) => isFinished(request) && !needsRelease(request);
    return this.until(containerRecreateRequests, name, 'to finish', isOver);
  }

  /** Also asserts that it stopped these containers, and that each came back. */
  async succeeded(name: string, containers: string[]): Promise<ContainerRecreateRequest> {
    const request = await this.finished(name);
    assert.deepEqual(request.status, {
      phase: 'Completed',
      completionTime: request.status?.completionTime,
      containerRecreateStates: containers.map((each) => ({ name: each, phase: 'Succeeded', isKilled: true })),
    });
    return request;
  }

  async restartCounts(name: string): Promise<Record<string, number>> {
    const statuses = containerStatuses(await this.pod(name));
    return Object.fromEntries(statuses.map((status) => [status.name, status.restartCount]));
  }

  async events({ metadata: { uid } }: KubeObject, reason: string): Promise<Event[]> {
    const fields = { 'involvedObject.uid': uid, reason };
    return this.sandbox.kube.list(events, { namespace: this.namespace, fields });
  }

  until<T extends KubeObject>(
    resource: ApiResource<T>,
    name: string,
    what: string,
    holds: (object: T) => boolean,
  ): Promise<T> {
    const probe = async () => {
      const object = await this.sandbox.kube.get(resource, { namespace: this.namespace, name });
      // Thrown, so that a timeout quotes it.
      if (!holds(object)) throw new Error(JSON.stringify('status' in object ? object.status : 'no status'));
      return object;
    };
    return waitFor(`${resource.kind} ${name} ${what}`, probe, PATIENCE_MS);
  }

  /** Starts to collect every version of these objects. The result gives them all, up to `last`. */
  async trace<T extends KubeObject>(
    resource: ApiResource<T>,
    ...names: string[]
  ): Promise<(last: T) => Promise<T[]>> {
    const kube = this.sandbox.kube.withSignal(this.#watches.signal);
    const selection = { namespace: this.namespace };
    const versions: T[] = [];
    const keep = (object: T) => names.includes(object.metadata.name) && versions.push(object);
    const resourceVersion = await kube.listEach(resource, selection, keep);
    kube
      .watch(resource, selection, {
        resourceVersion,
        timeoutSeconds: 600,
        onOpen: () => undefined,
        onEvent: ({ object }) => keep(object),
      })
      .catch(() => undefined); // A watch that breaks early shows as a timeout below.
    return async (last) => {
      await waitFor('the watch to catch up', () =>
        versions.some((each) => versionOf(each) >= versionOf(last)),
      );
      return [...versions];
    };
  }
}

/** The sandbox has one etcd, so this orders writes even across resources. */
export function versionOf({ metadata }: KubeObject): number {
  return Number(metadata.resourceVersion);
}
