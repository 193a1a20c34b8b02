import assert from 'node:assert/strict';
import {
  Annotation,
  type ContainerRecreateRequest,
  DRAIN_FINALIZER,
  FailureMessage,
  Label,
  READINESS_GATE,
  type Spec,
  type Status,
  STOP_FINALIZER,
} from '../../../src/api/container-recreate/wire.js';
import type { Reader } from '../../../src/api/core/change.js';
import type { ObjectMeta } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { MINUTE, timestamp } from '../../../src/api/core/time.js';
import { DEFAULT_SETTINGS } from '../../../src/api/settings.js';
import { completed } from '../../../src/domain/container-recreate/lifecycle.js';
import { held } from '../../../src/domain/container-recreate/readiness-gate.js';
import { admit } from '../../../src/domain/container-recreate/steps/admit.js';
import type { Context, Decision } from '../../../src/domain/container-recreate/steps/context.js';
import { release } from '../../../src/domain/container-recreate/steps/finish.js';
import { drain, follow, reportStall } from '../../../src/domain/container-recreate/steps/follow.js';
import { aPod, aRequest, CREATED, meta, node, recorded, T0 } from './objects.js';

type Rule = (step: Context) => Decision | Promise<Decision>;

interface Given {
  pod?: Pod;
  others?: ContainerRecreateRequest[];
  now?: number;
}

function stepOf(
  object: ContainerRecreateRequest,
  { pod = aPod(), others = [], now = T0 }: Given = {},
): Context {
  const reader = {
    find: ({ kind }: { kind: string }, { name }: { name: string }) =>
      Promise.resolve(kind === 'Node' ? node : others.find(({ metadata }) => metadata.name === name)),
    list: () => Promise.resolve(others),
  } as unknown as Reader;
  const [state, observed] = [structuredClone(object), { reader, pod }];
  return { object, state, observed, now, settings: DEFAULT_SETTINGS, isQuiet: false, needs: () => true };
}

/** Each write in the engine's order, and then the stage. */
async function outline(rule: Rule, object: ContainerRecreateRequest, given?: Given): Promise<string[]> {
  const { intent, changes = [], events = [], state, afterwards, result } = await rule(stepOf(object, given));
  const saved = (next?: ContainerRecreateRequest) =>
    next && JSON.stringify(next) !== JSON.stringify(object) ? ['request'] : [];
  return [
    ...saved(intent),
    ...changes.map(({ resource }) => resource.kind.toLowerCase()),
    ...events.map(({ reason }) => `Event ${reason}`),
    ...saved(state),
    ...(afterwards ? await outline(afterwards, state ?? intent ?? object, given) : [result.stage]),
  ];
}

function at(status?: Status, spec?: Partial<Spec>, metadata?: Partial<ObjectMeta>): ContainerRecreateRequest {
  const request = recorded(spec);
  return { ...request, metadata: { ...request.metadata, finalizers: [STOP_FINALIZER], ...metadata }, status };
}

const RECREATING: Status = { phase: 'Recreating', message: 'waiting for traffic to drain' };
const DRAINED = { strategy: { unreadyGracePeriodSeconds: 5 } };
const gated = aPod({ spec: { readinessGates: [{ conditionType: READINESS_GATE }] } });
const unready = aPod({ spec: gated.spec, status: { conditions: held(gated, meta('restart'), T0) } });
const mounting = (subPath?: string) =>
  aPod({
    spec: {
      volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
      containers: [{ name: 'app', volumeMounts: [{ name: 'settings', mountPath: '/etc/app', subPath }] }],
    },
  });
const asked = aRequest({}, { annotations: { [Annotation.volumeSync]: CREATED } });
const ahead = { metadata: meta('earlier'), status: RECREATING };
const stalled: Rule = (step) => reportStall(step, 'the agent to take the request');

describe('the steps of a ContainerRecreateRequest', () => {
  const cases: [string, string, ...Parameters<typeof outline>][] = [
    ['admit in one write', 'request, Event Admitted, AwaitingAgent', admit, aRequest()],
    ['admit only once', 'AwaitingAgent', admit, at()],
    [
      'tell of a refusal before they save it',
      'Event Failed, request, Over',
      admit,
      aRequest({ containers: [] }),
    ],
    [
      'refuse what is already late',
      'Event Failed, request, Over',
      admit,
      aRequest({ activeDeadlineSeconds: 3 }),
      { now: T0 + 3000 },
    ],
    [
      'ask for a sync of whole volumes, and go on',
      'pod, request, Event Admitted, AwaitingAgent',
      admit,
      aRequest(),
      { pod: mounting() },
    ],
    [
      'wait for the sync of a subPath',
      'pod, request, Event SyncingVolumes, SyncingVolumes',
      admit,
      aRequest(),
      { pod: mounting('file') },
    ],
    ['ask for a sync only once', 'SyncingVolumes', admit, asked, { pod: mounting('file'), now: T0 + 1999 }],
    [
      'admit after the sync',
      'request, Event Admitted, AwaitingAgent',
      admit,
      asked,
      { pod: mounting('file'), now: T0 + 2000 },
    ],
    ['send back a request that has lost its record', 'Unadmitted', follow, aRequest()],
    [
      'end a request whose pod was replaced',
      'request, Over',
      follow,
      at(),
      { pod: aPod({ metadata: { uid: 'other' } }) },
    ],
    ['end a request that no agent takes', 'request, Over', drain, at(), { now: T0 + MINUTE }],
    ['undo an edit', 'request, Event EditUndone, AwaitingAgent', follow, at(undefined, {}, { labels: {} })],
    [
      'name the request that is ahead',
      'Event Queued, Queued',
      follow,
      at({ phase: 'Pending' }),
      { others: [ahead] },
    ],
    ['nudge a request with none ahead', 'request, Queued', follow, at({ phase: 'Pending' })],
    ['warn of a stall', 'request, Event Stalled, Queued', stalled, at({ phase: 'Pending' })],
    ['do not warn once it waits for something else', 'request, Recreating', stalled, at(RECREATING)],
    [
      'drain by finalizer, condition and stamp',
      'request, pod, Event Draining, request, Draining',
      drain,
      at(RECREATING, DRAINED),
      { pod: gated },
    ],
    [
      'only wait where the pod has no gate',
      'Event NoReadinessGate, request, Draining',
      drain,
      at(RECREATING, DRAINED),
    ],
    [
      'release the pod before the finalizer, and report before the label goes',
      'pod, request, Event Succeeded, request, Over',
      release,
      at(completed(T0), DRAINED, { finalizers: [STOP_FINALIZER, DRAIN_FINALIZER] }),
      { pod: unready },
    ],
    [
      'report no outcome for a deletion',
      'request, Over',
      release,
      at(undefined, {}, { deletionTimestamp: CREATED }),
    ],
    [
      'keep a request whose stop may be under way',
      'Event Failed, Event StopInFlight, Over',
      release,
      at(completed(T0, FailureMessage.deadline)),
    ],
  ];
  for (const [rule, expected, ...given] of cases)
    it(rule, async () => assert.equal((await outline(...given)).join(', '), expected));

  it('save the labels, the spec, the record and the finalizer together', async () => {
    const { metadata, spec } = (await admit(stepOf(aRequest()))).intent!;
    assert.equal(metadata.labels?.[Label.active], 'true');
    assert.deepEqual([metadata.annotations, spec], [recorded().metadata.annotations, recorded().spec]);
    assert.deepEqual(metadata.finalizers, [STOP_FINALIZER]);
  });

  it("admit with a warning where a policy forbids the pod's annotation", async () => {
    const given = { pod: mounting('file') };
    const { onError } = await admit(stepOf(aRequest(), given));
    const error = { reason: 'Forbidden', message: 'no', cause: new Error('no') };
    assert.equal(onError!({ ...error, isLasting: false }), undefined);
    assert.deepEqual(await outline(() => onError!({ ...error, isLasting: true })!, aRequest(), given), [
      'Event VolumesNotSynced',
      'request',
      'Event Admitted',
      'AwaitingAgent',
    ]);
  });

  it('count a drain from when the pod is unready', async () => {
    const { intent, afterwards } = drain(stepOf(at(RECREATING, DRAINED), { pod: gated }));
    assert.equal(intent!.metadata.annotations![Annotation.drainStamp], undefined);
    const { state } = await afterwards!(stepOf(intent!, { now: T0 + 3000 }));
    assert.equal(state!.metadata.annotations![Annotation.drainStamp], timestamp(T0 + 3000));
  });
});
