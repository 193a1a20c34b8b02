import assert from 'node:assert/strict';
import { configMaps } from '../../../src/api/core/objects.js';
import { WORKS_ON } from '../../../src/api/core/works-on.js';
import { readRecord } from '../../../src/api/ops-request/record.js';
import {
  Annotation,
  Label,
  OPS_FINALIZER,
  type OpsRequest,
  opsRequests,
} from '../../../src/api/ops-request/wire.js';
import { ObservedState } from '../../../src/domain/ops-request/observed.js';
import type { OpsResult } from '../../../src/domain/ops-request/result.js';
import type { Context, OpsDecision } from '../../../src/domain/ops-request/steps/context.js';
import { finish } from '../../../src/domain/ops-request/steps/finish.js';
import { follow } from '../../../src/domain/ops-request/steps/follow.js';
import { queue, snapshot, validate } from '../../../src/domain/ops-request/steps/pending.js';
import { rollBack, write } from '../../../src/domain/ops-request/steps/write.js';
import { observedOf, pod, START, stored, type Stored } from './observed.js';

const SCALE_OUT = {
  type: 'HorizontalScaling',
  horizontalScaling: [{ componentName: 'main', scaleOut: { replicaChanges: 1 } }],
};
const STOP = { type: 'Stop' };
const RESTART = { type: 'Restart', restart: [{ componentName: 'main' }] };

/** One that we have adopted. */
function request(
  name: string,
  spec: { type: string; [field: string]: unknown },
  phase: string,
  annotations: Record<string, string> = {},
): OpsRequest & Stored {
  const { horizontalScaling, verticalScaling, restart } = spec;
  const orders = { horizontalScaling, verticalScaling, restart };
  const started = phase === 'Pending' ? undefined : { clusterName: 'db', clusterUid: 'db', orders };
  const record = { version: 1, uid: name, arrival: 1, seenAt: Date.parse(START), started };
  const lastConfiguration = { components: { main: { replicas: 1 } } };
  const status = { phase, progress: '-/-', ...(started && { startTimestamp: START, lastConfiguration }) };
  const haSwitch = annotations[Annotation.disableHa];
  const metadata = {
    labels: { [Label.opsType]: spec.type, [WORKS_ON]: 'db', ...(haSwitch && { [Label.haSwitch]: haSwitch }) },
    annotations: { [Annotation.record]: JSON.stringify(record), ...annotations },
    finalizers: [OPS_FINALIZER],
    ownerReferences: [{ uid: 'db' }],
  };
  return stored(
    opsRequests,
    name,
    { apiVersion: opsRequests.apiVersion, spec: { clusterName: 'db', ...spec }, status },
    metadata,
  );
}

interface Given {
  own: OpsRequest & Stored;
  /** The Cluster's queue is these, the request itself unless `isQueued` is false, and `behind`. All but the first wait. */
  ahead?: (OpsRequest & Stored)[];
  behind?: (OpsRequest & Stored)[];
  isQueued?: boolean;
  objects?: Stored[];
  replicas?: number;
  clusterPhase?: string;
  seconds?: number;
  isQuiet?: boolean;
}

function stepFor({ own, ahead = [], behind = [], objects = [], ...given }: Given): Context {
  const line = [...ahead, ...(given.isQueued === false ? [] : [own]), ...behind];
  const entries = line.map(({ metadata, spec }, index) => ({
    name: metadata.name,
    type: spec?.type,
    inQueue: index > 0 || undefined,
  }));
  const cluster = {
    kind: 'Cluster',
    metadata: {
      namespace: 'shop',
      name: 'db',
      uid: 'db',
      generation: 7,
      creationTimestamp: START,
      resourceVersion: '1',
      annotations: entries.length > 0 ? { [Annotation.queue]: JSON.stringify(entries) } : undefined,
    },
    spec: { componentSpecs: [{ name: 'main', replicas: given.replicas ?? 1 }] },
    status: { phase: given.clusterPhase ?? 'Running' },
  };
  const { reader, settings, now } = observedOf(
    {},
    {},
    [cluster, ...ahead, own, ...behind, ...objects],
    given.seconds,
  );
  const observed = Object.assign(new ObservedState(reader, own, cluster, settings, now), {
    hasCluster: true,
    tryService: () => Promise.resolve(undefined),
    callAgents: () => assert.fail('a rule calls nobody'),
  });
  const isQuiet = given.isQuiet ?? false;
  return {
    object: own,
    state: structuredClone(own),
    observed,
    now,
    settings,
    isQuiet,
    needs: ({ length }) => length > 0,
  };
}

/** The stage, the phase that is saved, each change, and what comes next. */
function inBrief({
  result,
  state,
  changes = [],
  next,
}: Omit<OpsDecision, 'next' | 'onError' | 'afterwards'> & { next?: unknown }): string {
  const writes = changes.map((change) => {
    const object = 'from' in change ? change.from : 'object' in change ? change.object : change.manifest;
    return `${change.do} ${object.metadata.name}`;
  });
  const then = { undefined: [], string: ['again'], function: ['another rule'] }[typeof next as string] ?? [
    'follow',
  ];
  return [result.stage, ...(state ? [`saves ${state.status?.phase}`] : []), ...writes, ...then].join(', ');
}

type Rule = (step: Context) => Parameters<typeof inBrief>[0] | Promise<Parameters<typeof inBrief>[0]>;

const pending = request('own', SCALE_OUT, 'Pending');
const withHa = (phase: string) => request('own', RESTART, phase, { [Annotation.disableHa]: 'ha' });
const haSwitch = (enable: string) => stored(configMaps, 'ha', {}, { annotations: { enable } });
const dependent = request('own', SCALE_OUT, 'Pending', { [Annotation.dependsOn]: 'other' });
const many = request(
  'own',
  { ...SCALE_OUT, horizontalScaling: [{ componentName: 'main', scaleOut: { replicaChanges: 30 } }] },
  'Running',
);
const cancelling = request('own', { ...SCALE_OUT, cancel: true }, 'Running');

const CASES: [string, Rule, Given, string][] = [
  [
    'a new request is adopted before it is checked',
    validate,
    { own: { ...pending, status: undefined } },
    'Unchecked, saves Pending, another rule',
  ],
  ['a valid request is not written', validate, { own: pending }, 'Valid'],
  [
    'an empty field is refused',
    validate,
    { own: request('own', { type: 'Restart' }, 'Pending') },
    'Ended, saves Failed',
  ],
  [
    'a step passes over a request that is beyond it',
    validate,
    { own: request('own', STOP, 'Running') },
    'Running',
  ],
  [
    'the first in the queue is cleared',
    queue,
    { own: pending, isQueued: false },
    'Cleared, saves Pending, update db',
  ],
  [
    'a later one waits',
    queue,
    { own: pending, isQueued: false, ahead: [request('other', STOP, 'Running')] },
    'Queued, saves Pending, update db',
  ],
  [
    'a refusal leaves the Cluster unwritten',
    queue,
    { own: pending, isQueued: false, clusterPhase: 'Stopped' },
    'Ended, saves Failed',
  ],
  [
    'a dependency hears of its dependent before anything else',
    queue,
    { own: dependent, isQueued: false, ahead: [request('other', STOP, 'Running')] },
    'Valid, saves Pending, update other, again',
  ],
  ['a request starts at its turn', snapshot, { own: pending }, 'Creating, saves Creating'],
  [
    'a request does not start before its turn',
    snapshot,
    { own: pending, ahead: [request('other', STOP, 'Running')] },
    'Valid',
  ],
  [
    'a request whose entry has not stuck waits',
    snapshot,
    { own: pending, isQueued: false },
    'Queued, saves Pending',
  ],
  [
    'the phase is saved only after the write',
    write,
    { own: request('own', SCALE_OUT, 'Creating') },
    'Creating, update db, another rule',
  ],
  [
    'what it supersedes is aborted before the write',
    write,
    { own: request('own', STOP, 'Creating'), ahead: [request('other', RESTART, 'Running')] },
    'Creating, patchStatus other, again',
  ],
  [
    'HA goes off before the write',
    write,
    { own: withHa('Creating'), objects: [haSwitch('true')] },
    'Creating, update ha, again',
  ],
  [
    'nothing is written after the timeout',
    write,
    { own: request('own', { ...STOP, timeoutSeconds: 5 }, 'Creating'), seconds: 5 },
    'Ended, saves Aborted',
  ],
  [
    'a few pods are left to the workflow',
    follow,
    { own: request('own', SCALE_OUT, 'Running') },
    'Running, saves Running',
  ],
  ['many pods are followed', follow, { own: many }, 'Running, saves Running, follow'],
  [
    'many pods that have stopped moving are not',
    follow,
    { own: many, isQuiet: true },
    'Running, saves Running',
  ],
  ['a cancellation comes before the progress', follow, { own: cancelling }, 'ToCancel'],
  [
    'a rollback is written before its phase',
    rollBack,
    { own: cancelling, replicas: 2 },
    'ToCancel, update db, another rule',
  ],
  [
    'HA comes on before the turn is passed on',
    finish,
    { own: withHa('Succeed'), objects: [haSwitch('false')] },
    'Ended, update ha, again',
  ],
  [
    'HA stays off for the next request',
    finish,
    {
      own: withHa('Aborted'),
      behind: [request('other', RESTART, 'Running', { [Annotation.disableHa]: 'ha' })],
      objects: [haSwitch('false')],
    },
    'Ended, update db, another rule',
  ],
  [
    'a failure cancels the waiters before its entry goes',
    finish,
    { own: request('own', STOP, 'Failed'), behind: [request('other', RESTART, 'Pending')] },
    'Ended, patchStatus other, update db, another rule',
  ],
  [
    'a request with no entry is settled at once',
    finish,
    { own: request('own', STOP, 'Succeed'), isQueued: false },
    'Settled, saves Succeed',
  ],
];

describe("the decisions of an OpsRequest's steps", () => {
  for (const [title, rule, given, expected] of CASES)
    it(title, async () => assert.equal(inBrief(await rule(stepFor(given))), expected));

  it('a write saves its checkpoint first, and is made only if the request is unchanged', async () => {
    const { intent, ifUnchanged } = await write(stepFor({ own: request('own', RESTART, 'Creating') }));
    assert.deepEqual([readRecord(intent!)?.memo?.stamp, ifUnchanged], [START, true]);
  });

  const CPU = {
    type: 'VerticalScaling',
    verticalScaling: [{ componentName: 'main', requests: { cpu: '2' } }],
  };
  for (const spec of [RESTART, CPU]) {
    it(`a ${spec.type} says so when its change has left the Cluster`, async () => {
      const own = request('own', spec, 'Running');
      const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
      const old = { ...pod('db-main-0'), spec: { containers: [{ name: 'db' }] }, status: ready };
      old.metadata.creationTimestamp = '2029-01-01T00:00:00Z';
      const { state } = await follow(stepFor({ own, objects: [old], seconds: 60 }));
      assert.match(JSON.stringify(state!.status!.conditions), /The change is no longer in the Cluster/);
    });
  }

  it('only an invalid write fails the request', async () => {
    const { onError } = await write(stepFor({ own: request('own', STOP, 'Creating') }));
    const resultAfter = (reason: string): OpsResult | undefined =>
      onError?.({ reason, message: 'no', isLasting: true, cause: new Error('no') })?.result;
    assert.deepEqual([resultAfter('Invalid')?.outcome, resultAfter('Forbidden')], ['Failed', undefined]);
  });
});
