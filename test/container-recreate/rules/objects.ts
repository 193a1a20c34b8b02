import assert from 'node:assert/strict';
import fc from 'fast-check';
import { type Plan, writeRecord } from '../../../src/api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  type Spec,
} from '../../../src/api/container-recreate/wire.js';
import type { ObjectMeta } from '../../../src/api/core/meta.js';
import type { ContainerStatus, Node, Pod } from '../../../src/api/core/objects.js';
import { decideAdmission, fillIn } from '../../../src/domain/container-recreate/admission.js';

// Objects for tests of pure rules: a running pod `web`, and a request made an hour after it.

export const NAMES = ['app', 'side', 'log'];
export const POD_CREATED = '2030-01-01T11:00:00Z';
export const CREATED = '2030-01-01T12:00:00Z';
export const T0 = Date.parse(CREATED);

export function meta(name: string, changes: Partial<ObjectMeta> = {}): ObjectMeta {
  return {
    namespace: 'shop',
    name,
    uid: `${name}-uid`,
    resourceVersion: '1',
    creationTimestamp: CREATED,
    ...changes,
  };
}

export const node: Node = { metadata: meta('node-1') };

export function idOf(name: string, restartCount: number): string {
  return `containerd://${name}-${restartCount}`;
}

export function running(
  name: string,
  restartCount = 0,
  changes: Partial<ContainerStatus> = {},
): ContainerStatus {
  const state = { running: { startedAt: POD_CREATED } };
  const containerID = idOf(name, restartCount);
  return {
    name,
    image: 'image',
    imageID: 'image',
    ready: true,
    restartCount,
    containerID,
    state,
    ...changes,
  };
}

export function exited(name: string, restartCount: number, exitCode: number): ContainerStatus {
  const terminated = { exitCode, finishedAt: CREATED, containerID: idOf(name, restartCount) };
  return running(name, restartCount, { ready: false, state: { terminated } });
}

export function aPod(
  changes: { metadata?: Partial<ObjectMeta>; spec?: Partial<Pod['spec']>; status?: Pod['status'] } = {},
): Pod {
  return {
    metadata: meta('web', { creationTimestamp: POD_CREATED, ...changes.metadata }),
    spec: { nodeName: 'node-1', containers: NAMES.map((name) => ({ name })), ...changes.spec },
    status: { phase: 'Running', containerStatuses: NAMES.map((name) => running(name)), ...changes.status },
  };
}

export function named(...names: string[]): Pick<Spec, 'containers'> {
  return { containers: names.map((name) => ({ name })) };
}

export function aRequest(
  spec: Partial<Spec> = {},
  metadata: Partial<ObjectMeta> = {},
): ContainerRecreateRequest {
  return { metadata: meta('restart', metadata), spec: { podName: 'web', ...named('app'), ...spec } };
}

/** The request as admission leaves it, but for the record. */
export function admitted(
  spec: Partial<Spec> = {},
  pod = aPod(),
): { request: ContainerRecreateRequest; plan: Plan } {
  const admission = decideAdmission(aRequest(spec), pod, node);
  assert.ok('plan' in admission, JSON.stringify(admission));
  const request = aRequest(spec);
  fillIn(request, admission.plan, pod, node);
  return { request, plan: admission.plan };
}

export function recorded(spec: Partial<Spec> = {}): ContainerRecreateRequest {
  const { request, plan } = admitted(spec);
  const annotations = { [Annotation.record]: writeRecord(request, { plan, admittedAt: T0 }) };
  return { ...request, metadata: { ...request.metadata, annotations } };
}

/** As it would be sent, without its undefined fields. */
export function onTheWire(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

const seconds = fc.nat(600);

export const validSpecs: fc.Arbitrary<Partial<Spec>> = fc.record(
  {
    containers: fc.shuffledSubarray(NAMES, { minLength: 1 }).map((names) => named(...names).containers),
    activeDeadlineSeconds: fc.integer({ min: 3, max: 86_400 }),
    strategy: fc.record(
      {
        failurePolicy: fc.constantFrom('Fail', 'Ignore', 'ignore', ''),
        orderedRecreate: fc.boolean(),
        forceRecreate: fc.boolean(),
        terminationGracePeriodSeconds: seconds,
        unreadyGracePeriodSeconds: seconds,
        minStartedSeconds: seconds,
      },
      { requiredKeys: [] },
    ),
  },
  { requiredKeys: ['containers'] },
);
