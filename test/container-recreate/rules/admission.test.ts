import assert from 'node:assert/strict';
import { Label, type Spec } from '../../../src/api/container-recreate/wire.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { decideAdmission } from '../../../src/domain/container-recreate/admission.js';
import { forAll } from '../../support/property.js';
import {
  admitted,
  aPod,
  aRequest,
  CREATED,
  idOf,
  named,
  NAMES,
  node,
  onTheWire,
  running,
  validSpecs,
} from './objects.js';

const INACTIVE = 'not allowed to recreate containers in an inactive Pod';

describe('ContainerRecreateRequest admission', () => {
  const withInit = aPod({
    spec: { initContainers: [{ name: 'setup' }, { name: 'proxy', restartPolicy: 'Always' }] },
    status: { initContainerStatuses: [running('setup'), running('proxy', 2)] },
  });

  // Where it can, each case also breaks a later rule, which shows the order.
  const refusals: [string, Partial<Spec>, Pod | undefined][] = [
    ['podName can not be empty', { podName: '', containers: [] }, undefined],
    ['containers list can not be null', { containers: [], activeDeadlineSeconds: 2 }, undefined],
    [
      'activeDeadlineSeconds can not be less than 3s',
      { activeDeadlineSeconds: 2, strategy: { terminationGracePeriodSeconds: -1 } },
      undefined,
    ],
    [
      'terminationGracePeriodSeconds must be non-negative integer',
      { strategy: { terminationGracePeriodSeconds: -1, unreadyGracePeriodSeconds: -1 } },
      undefined,
    ],
    [
      'unreadyGracePeriodSeconds must be non-negative integer',
      { strategy: { unreadyGracePeriodSeconds: -1, failurePolicy: 'Retry' } },
      undefined,
    ],
    ['unknown failurePolicy Retry', { strategy: { failurePolicy: 'Retry' } }, undefined],
    ['no found Pod named web', {}, undefined],
    ['pod has gone', {}, aPod({ metadata: { creationTimestamp: '2030-01-01T12:00:01Z' } })],
    [INACTIVE, {}, aPod({ spec: { nodeName: undefined }, status: { phase: 'Failed' } })],
    [INACTIVE, {}, aPod({ metadata: { deletionTimestamp: CREATED } })],
    [
      'not allowed to recreate containers in a pending Pod',
      named('absent'),
      aPod({ spec: { nodeName: undefined } }),
    ],
    ['can not recreate app multi times', named('app', 'app', 'absent'), aPod()],
    ['container absent not found in Pod', named('absent', 'app', 'app'), aPod()],
    ['not found app containerStatus in Pod Status', {}, aPod({ status: { containerStatuses: [] } })],
    ['not found setup containerStatus in Pod Status', named('setup'), withInit],
    [
      'no containerID in app containerStatus, maybe the container has not been initialized',
      {},
      aPod({ status: { containerStatuses: [running('app', 0, { containerID: '' })] } }),
    ],
  ];
  for (const [refusal, spec, pod] of refusals) {
    it(`refuses with "${refusal}"`, () => {
      assert.deepEqual(decideAdmission(aRequest(spec), pod, node), { refusal });
    });
  }

  const restartPolicyRules = [
    { action: 'RestartAllContainers', exitCodes: { operator: 'In', values: [88] } },
  ];
  const withApp = (app: object, restartPolicy?: string) => ({
    restartPolicy,
    containers: [{ name: 'app', ...app }],
  });
  const asSidecar = (app: object, restartPolicy?: string) => ({
    restartPolicy,
    containers: [],
    initContainers: [{ name: 'app', restartPolicy: 'Always', ...app }],
  });
  const policies: [string, Partial<Pod['spec']>, refusal?: RegExp][] = [
    ['a container of a Never pod', withApp({}, 'Never'), /restartPolicy Never/],
    [
      'a container that is itself Never',
      withApp({ restartPolicy: 'Never' }, 'Always'),
      /restartPolicy Never/,
    ],
    ['an Always container of a Never pod', withApp({ restartPolicy: 'Always' }, 'Never')],
    ['a native sidecar of a Never pod', asSidecar({}, 'Never')],
    ['a container that restarts all', withApp({ restartPolicy: 'Always', restartPolicyRules }), /whole Pod/],
    ['a native sidecar that restarts all', asSidecar({ restartPolicyRules }), /whole Pod/],
    [
      'the neighbour of such a sidecar',
      { initContainers: [{ name: 'proxy', restartPolicy: 'Always', restartPolicyRules }] },
    ],
  ];
  for (const [what, spec, refusal] of policies) {
    it(`${refusal ? 'refuses' : 'admits'} ${what}, filled in or not`, () => {
      for (const request of [aRequest(), admitted().request]) {
        const admission = decideAdmission(request, aPod({ spec }), node);
        assert.match('refusal' in admission ? admission.refusal : '', refusal ?? /^$/);
      }
    });
  }

  it('refuses a pod whose node is missing', () => {
    const refusal = 'failed to get Node node-1: nodes "node-1" not found';
    assert.deepEqual(decideAdmission(aRequest(), aPod(), undefined), { refusal });
  });

  it('fills in the labels, the defaults and the baseline', () => {
    const { metadata, spec } = admitted().request;
    assert.deepEqual(metadata.labels, {
      'crr.apps.kruise.io/pod-uid': 'web-uid',
      'crr.apps.kruise.io/node-name': 'node-1',
      'crr.apps.kruise.io/active': 'true',
    });
    assert.deepEqual(onTheWire(spec), {
      podName: 'web',
      containers: [{ name: 'app', statusContext: { containerID: 'containerd://app-0', restartCount: 0 } }],
      strategy: { failurePolicy: 'Fail', terminationGracePeriodSeconds: 30 },
    });
  });

  it('takes the grace period from the request, even 0, and else from the pod', () => {
    const pod = aPod({ spec: { terminationGracePeriodSeconds: 45 } });
    const graceOf = (spec: Partial<Spec>) => admitted(spec, pod).plan.strategy.terminationGracePeriodSeconds;
    assert.deepEqual([graceOf({}), graceOf({ strategy: { terminationGracePeriodSeconds: 0 } })], [45, 0]);
  });

  it("replaces the request's own hook and baseline with the pod's", () => {
    const preStop = { httpGet: { port: 'web' } };
    const ports = [{ name: 'web', containerPort: 80 }];
    const pod = aPod({ spec: { containers: [{ name: 'app', lifecycle: { preStop }, ports }] } });
    const own = {
      name: 'app',
      preStop: { exec: { command: ['true'] } },
      statusContext: { containerID: 'x', restartCount: 9 },
    };
    assert.deepEqual(onTheWire(admitted({ containers: [own] }, pod).request.spec?.containers), [
      { name: 'app', preStop, ports, statusContext: { containerID: idOf('app', 0), restartCount: 0 } },
    ]);
  });

  it('checks the labels of a filled-in request against the pod', () => {
    const { request } = admitted();
    assert.deepEqual(decideAdmission(request, aPod({ metadata: { uid: 'other' } }), node), {
      refusal: 'pod has gone',
    });
    assert.deepEqual(decideAdmission(request, aPod({ spec: { nodeName: 'node-2' } }), node), {
      refusal: `label ${Label.nodeName} is "node-1", but the Pod is on node "node-2"`,
    });
  });

  it('admits an ended pod that SidecarTerminator has marked', () => {
    const pod = aPod({
      status: { phase: 'Succeeded', conditions: [{ type: 'SidecarTerminated', status: 'True' }] },
    });
    assert.ok('plan' in decideAdmission(aRequest(), pod, node));
  });

  it("takes a native sidecar's baseline from the init statuses", () => {
    const [proxy] = admitted(named('proxy'), withInit).plan.containers;
    assert.deepEqual(proxy?.statusContext, { containerID: idOf('proxy', 2), restartCount: 2 });
  });

  it('any filled-in request keeps its plan and order, though its containers have restarted since', () => {
    const later = aPod({ status: { containerStatuses: NAMES.map((name) => running(name, 1)) } });
    forAll(validSpecs, (spec) => {
      const { request, plan } = admitted(spec);
      assert.deepEqual(
        plan.containers.map(({ name }) => name),
        spec.containers?.map(({ name }) => name),
      );
      assert.deepEqual(decideAdmission(request, later, node), { plan, pod: later, filledIn: true });
    });
  });
});
