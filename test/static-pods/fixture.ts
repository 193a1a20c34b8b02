import assert from 'node:assert/strict';
import { type ApiResource, refOf } from '../../src/api/core/meta.js';
import { type Container, type ContainerStatus, events, nodes, pods } from '../../src/api/core/objects.js';
import { timestamp } from '../../src/api/core/time.js';
import {
  type StaticPodMonitor,
  staticPodMonitors,
  type StaticPodOperator,
} from '../../src/api/static-pods/wire.js';
import { degradedIn, type Health } from '../../src/domain/static-pods/assessment.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { RENEW_EVERY_MS, renewLease } from '../../src/sandbox/simulated/heartbeat.js';
import { passes } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';

export const OLD = 'registry.invalid:5000/control:1.0';
export const NEW = 'registry.invalid:5000/control:2.0';
export const HEALTHY: Health = { status: 'False' };
export const CRASHING: State = { waiting: { reason: 'CrashLoopBackOff', message: 'back-off 5m0s' } };
const GROUP = 'test.sandglass.dev/static-pod';

type State = NonNullable<ContainerStatus['state']>;

export interface PodOptions {
  image?: string;
  /** Of every container, which is then unready. Default: running and ready. */
  state?: State;
  containers?: Container[];
  init?: State;
  /** What the kubelet says of the pod as a whole. */
  podStatus?: { phase: string; reason: string; message: string };
}

/** As a kubelet leaves a pod that it has stopped, since it would not admit it again after its own restart. */
export const REFUSED: PodOptions = {
  state: { terminated: { reason: 'Completed', exitCode: 0 } },
  podStatus: { phase: 'Failed', reason: 'OutOfcpu', message: 'Pod was rejected' },
};

export type PodsByNode = Record<string, PodOptions | undefined>;

export function failing(...lines: string[]): Health {
  return { status: 'True', reason: 'Error', message: lines.join('\n') };
}

export function noted(...lines: string[]): Health {
  return { ...failing(...lines), status: 'False' };
}

export function runningSince(epochMs: number): State {
  return { running: { startedAt: timestamp(epochMs) } };
}

export async function createMonitor(
  fixture: Fixture,
  staticPodName: string,
  spec?: Partial<StaticPodMonitor['spec']>,
) {
  const { namespace } = fixture;
  const object = await fixture.create(staticPodMonitors, {
    metadata: { name: `${namespace}-${staticPodName}` },
    spec: { namespace, staticPodName, nodeSelector: { [GROUP]: staticPodName }, ...spec },
  });
  return new Subject(fixture.sandbox, staticPodMonitors, object);
}

export async function monitored(
  fixture: Fixture,
  name: string,
  on: PodsByNode,
  spec?: Partial<StaticPodMonitor['spec']>,
) {
  return {
    pod: await StaticPod.create(fixture, name, on),
    monitor: await createMonitor(fixture, name, spec),
  };
}

/** Pods on nodes that have no kubelet, so that their status is exactly what a test writes. */
export class StaticPod {
  private constructor(
    private readonly fixture: Fixture,
    private readonly namespace: string,
    private readonly name: string,
  ) {}

  /** With one node for each key. */
  static async create(fixture: Fixture, name: string, on: PodsByNode, namespace = fixture.namespace) {
    const staticPod = new StaticPod(fixture, namespace, name);
    await Promise.all(Object.entries(on).map(([key, options]) => staticPod.addNode(key, options)));
    return staticPod;
  }

  node(key: string): string {
    return `${this.name}.${key}`;
  }

  podName(key: string): string {
    return `${this.name}-${this.node(key)}`;
  }

  line(key: string, rest: string, container = 'c'): string {
    return `pod/${this.podName(key)} container "${container}" ${rest}`;
  }

  crashLine(key: string, container?: string): string {
    return this.line(key, 'is waiting: CrashLoopBackOff: back-off 5m0s', container);
  }

  refusedLines(key: string): string[] {
    return [
      this.line(key, 'is terminated: Completed: '),
      `pod/${this.podName(key)} has failed: OutOfcpu: Pod was rejected`,
    ];
  }

  async addNode(key: string, options?: PodOptions): Promise<void> {
    const node = await this.fixture.create(nodes, {
      metadata: { name: this.node(key), labels: { [GROUP]: this.name } },
      spec: { taints: [{ key: GROUP, effect: 'NoSchedule' }] },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    // Without a Lease, the controller manager would mark its pods unready under a test that is slow.
    const renew = () => void renewLease(this.fixture.kube, node, Date.now()).catch(() => undefined);
    const renewing = setInterval(renew, RENEW_EVERY_MS).unref();
    this.fixture.defer(() => clearInterval(renewing));
    if (options) await this.put(key, options);
  }

  async removeNode(key: string): Promise<void> {
    const { kube } = this.fixture.sandbox;
    await kube.delete(nodes, refOf(await kube.get(nodes, { name: this.node(key) })));
  }

  async setNodeReady(key: string, status: string, since: number): Promise<void> {
    const { kube } = this.fixture.sandbox;
    const conditions = [{ type: 'Ready', status, lastTransitionTime: timestamp(since) }];
    await retryOnConflict(async () =>
      kube.patch(
        nodes,
        await kube.get(nodes, { name: this.node(key) }),
        { status: { conditions } },
        'status',
      ),
    );
  }

  /** Creates the pod or changes it. */
  async put(
    key: string,
    { image = OLD, state, containers = [{ name: 'c' }], init, podStatus }: PodOptions = {},
  ) {
    const { kube } = this.fixture.sandbox;
    const metadata = { namespace: this.namespace, name: this.podName(key) };
    const statusOf = (name: string, given?: State): ContainerStatus => ({
      name,
      image,
      imageID: '',
      restartCount: 0,
      ready: !given,
      state: given ?? runningSince(0),
    });
    const status = {
      ...podStatus,
      conditions: [{ type: 'Ready', status: state ? 'False' : 'True' }],
      // Sorted, as by a kubelet.
      containerStatuses: containers
        .map(({ name }) => name)
        .sort()
        .map((name) => statusOf(name, state)),
      ...(init && { initContainerStatuses: [statusOf('setup', init)] }),
    };
    const spec = {
      nodeName: this.node(key),
      containers: containers.map((container) => ({ ...container, image })),
      ...(init && { initContainers: [{ name: 'setup', image }] }),
    };
    await retryOnConflict(async () => {
      let pod = (await kube.find(pods, metadata)) ?? (await this.fixture.create(pods, { metadata, spec }));
      if (pod.spec.containers[0]?.image !== image) {
        const changed = pod.spec.containers.map((container) => ({ ...container, image }));
        pod = await kube.patch(pods, pod, { spec: { containers: changed } });
      }
      await kube.patch(pods, pod, { status }, 'status');
    });
  }

  async remove(key: string): Promise<void> {
    const { kube } = this.fixture.sandbox;
    const pod = await kube.get(pods, { namespace: this.namespace, name: this.podName(key) });
    await kube.delete(pods, refOf(pod), { graceSeconds: 0 });
  }
}

/** The object that carries the condition. */
export class Subject<T extends StaticPodMonitor | StaticPodOperator> {
  constructor(
    private readonly sandbox: Sandbox,
    readonly resource: ApiResource<T>,
    readonly created: T,
  ) {}

  read(): Promise<T> {
    return this.sandbox.kube.get(this.resource, this.created.metadata);
  }

  async patch(patch: object, subresource?: 'status'): Promise<void> {
    const resource: ApiResource = this.resource;
    await retryOnConflict(async () =>
      this.sandbox.kube.patch(resource, await this.read(), patch, subresource),
    );
  }

  async condition() {
    return degradedIn((await this.read()).status?.conditions);
  }

  async is(expected: Health): Promise<void> {
    const condition = await this.condition();
    const { lastTransitionTime } = condition ?? {};
    assert.deepEqual(condition, { type: 'StaticPodsDegraded', ...expected, lastTransitionTime });
  }

  becomes(expected: Health): Promise<void> {
    return passes('the condition', () => this.is(expected));
  }

  shows<K extends keyof NonNullable<T['status']>>(
    field: K,
    expected: NonNullable<T['status']>[K],
  ): Promise<void> {
    return passes(`status.${String(field)}`, async () => {
      const { status } = await this.read();
      assert.deepEqual((status as NonNullable<T['status']>)[field], expected);
    });
  }

  /** As `Type Reason: message`, sorted. Default: all but the one that every workflow starts with. */
  async events(reason?: string): Promise<string[]> {
    const fields = { 'involvedObject.uid': this.created.metadata.uid };
    return (await this.sandbox.kube.list(events, { namespace: 'default', fields }))
      .filter((event) => (reason ? event.reason === reason : event.reason !== 'Started'))
      .map((event) => `${event.type ?? ''} ${event.reason ?? ''}: ${event.message ?? ''}`)
      .sort();
  }
}
