import { containerRecreateRequests, type Spec } from '../../src/api/container-recreate/wire.js';
import { type KubeObject, refOf } from '../../src/api/core/meta.js';
import { events } from '../../src/api/core/objects.js';
import { workflowIdOf } from '../../src/api/request.js';
import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.js';
import { spawnOperator, type StartOptions } from '../../src/sandbox/sandglass.js';
import { eventually } from '../support/eventually.js';
import { ON_ANY_PORT, probesUrlOf } from '../support/probes.js';

export interface Replica extends SandboxProcess {
  get(path: string): Promise<{ status: number; body: string }>;
  /** Waits until `/readyz` answers so. */
  reports(status: 200 | 503, ...patterns: RegExp[]): Promise<string>;
}

/** For an operator that must lead without a break, however busy the machine is. */
export const LONG_LEASE = ['--lease-duration', '60s'];

/** An operator whose installation, and only namespace, is `name`. */
export async function spawnReplica(
  sandbox: Sandbox,
  name: string,
  { args = [], env }: StartOptions = {},
): Promise<Replica> {
  const own = ['--installation', name, '--namespaces', name, '--cluster-id', 'test', ...ON_ANY_PORT];
  const child = await spawnOperator(sandbox, { args: [...own, ...args], env });
  const get = async (path: string) => {
    const response = await fetch(probesUrlOf(child) + path);
    return { status: response.status, body: await response.text() };
  };
  const reports = (expected: number, ...patterns: RegExp[]) =>
    eventually(`/readyz to answer ${expected} ${patterns.join(' ')}`, async () => {
      const { status, body } = await get('/readyz');
      if (status !== expected || !patterns.every((pattern) => pattern.test(body))) throw new Error(body);
      return body;
    });
  return { ...child, get, reports };
}

/** A request for a pod that does not exist. It needs no agent, and with a TTL its run stays open. */
export async function submit(
  { kube }: Sandbox,
  namespace: string,
  name: string,
  spec: Partial<Spec> = {},
  annotations = {},
) {
  const request = await kube.create(containerRecreateRequests, {
    metadata: { namespace, name, annotations },
    spec: { podName: `pod-of-${name}`, containers: [{ name: 'app' }], ...spec },
  });
  const ref = { kind: containerRecreateRequests.kind, ...refOf(request) };
  const read = () => kube.get(containerRecreateRequests, ref);
  return {
    request,
    ref,
    workflowId: workflowIdOf(ref),
    read,
    finished: () => eventually(`${name} to finish`, async () => (await read()).status?.completionTime),
  };
}

export function eventOn({ kube }: Sandbox, { metadata: { namespace, uid } }: KubeObject, reason: string) {
  const selection = { namespace, fields: { 'involvedObject.uid': uid, reason } };
  return eventually(`a ${reason} Event`, async () => (await kube.list(events, selection))[0]);
}
