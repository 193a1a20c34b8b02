import assert from 'node:assert/strict';
import { valueAt } from '../../src/domain/core/writers.js';
import { type Entry, readEntries } from './files.js';
import { kindOf, meaningOf, rewritten, REWRITTEN_KINDS, SERVED_KINDS } from './meaning.js';

const OPERATION = 'Pending Creating Running Cancelling Succeed Failed Cancelled';

/** Each must be the `status.phase` of a stored object, or the phase that `sandglass list` shows for it. */
const PHASES: Record<string, string> = {
  BatchRelease: `Preparing Progressing Finalizing Completed
    Claiming WorkloadNotFound WorkloadClaimed WaitingForNewRevision Upgrading PodFailing Soaking
    WaitingForApproval Paused BatchReady CheckFailing InvalidPlan DeadlineExceeded CheckFailed FieldConflict
    InvalidCheck PrometheusUnreachable UnsupportedWorkload UnsupportedStrategy
    Aborting Aborted Promoted RolledBack Superseded WorkloadGone Deleted`,
  ContainerRecreateRequest: 'Pending Recreating Completed Succeeded Failed',
  Etcd: 'Unknown Healthy Degraded',
  ImageNamespace: 'Pending Available Locked Failed Terminating',
  MetricCheck: 'Pending Accepted InvalidCheck PrometheusUnreachable',
  OpsDefinition: 'Pending Available Unavailable',
  OpsRequest: `${OPERATION} Aborted`,
  'OpsRequest.legacy': OPERATION,
  ReleasePolicy: `Pending UpToDate Releasing WaitingForApproval PodFailing Aborting Rejected Retiring
    WorkloadNotFound DuplicatePolicy InvalidPolicy Paused CheckFailing PrometheusUnreachable WaitingForPods
    WorkloadClaimed FieldConflict`,
  StaticPodMonitor: 'Unknown Pending Degraded Unmanaged',
  WorkloadRestart: 'Pending Running Succeeded Failed',
};

/** OpenShift's other targets, which share all their code with `Etcd`. */
const LIKE_ETCD = ['KubeAPIServer', 'KubeControllerManager', 'KubeScheduler'];

/** The first release had none of these. */
const NEWER = ['Runbook', 'RunbookRun', 'Approval', 'MaintenanceWindow'];

/** On objects that are not ours: what some stored meaning must say. */
const MARKS: Record<string, string[]> = {
  Deployment: ['"claimant":', '"policy":', '"originals":', '"isRecreate":true'],
  StatefulSet: ['"claimant":'],
  DaemonSet: ['"claimant":'],
  Pod: ['"heldBy":["'],
  Cluster: ['"inQueue":true'],
};

/** With embedded JSON parsed. The order of its keys means nothing, though a new order counts as an update. */
function asData(object: object): unknown {
  return JSON.parse(JSON.stringify(object), (key, value: unknown) => {
    if (key === 'lastUpdateTime') return undefined;
    return typeof value === 'string' && /^\[?\{"/.test(value) ? (JSON.parse(value) as unknown) : value;
  });
}

/** The first release was wrong to call a monitor with no ready pod healthy, and to give an aborted release a second outcome. */
function corrected(entry: Entry): Entry {
  const { object, meaning } = entry;
  if (meaning.outcome && valueAt(meaning, 'state.record.abort'))
    return { ...entry, meaning: { ...meaning, outcome: 'Aborted' } };
  const isWrong = meaning.phase === 'Healthy' && valueAt(object, 'status.ready') === '0/1';
  return isWrong ? { ...entry, meaning: { ...meaning, phase: 'Pending' } } : entry;
}

describe('objects that the first release stored', () => {
  const entries = readEntries().map(corrected);
  const entriesOf = (kind: string) => entries.filter(({ object }) => kindOf(object) === kind);
  const nameOf = ({ object: { metadata } }: Entry) =>
    `${metadata.name} at resourceVersion ${metadata.resourceVersion}`;

  it('are of every kind that is served', () => {
    assert.deepEqual(new Set([...Object.keys(PHASES), ...LIKE_ETCD, ...NEWER]), new Set(SERVED_KINDS));
    assert.deepEqual(
      new Set(entries.map(({ object }) => kindOf(object))),
      new Set(Object.keys({ ...PHASES, ...MARKS })),
    );
  });

  for (const kind of Object.keys({ ...PHASES, ...MARKS })) {
    it(`${kind}: each is read to the meaning that is stored beside it`, () => {
      for (const entry of entriesOf(kind)) {
        const name = nameOf(entry);
        assert.deepEqual({ name, ...meaningOf(entry.object) }, { name, ...entry.meaning });
      }
    });
  }

  for (const kind of REWRITTEN_KINDS) {
    it(`${kind}: each is written again as it was stored`, () => {
      assert.notDeepEqual(entriesOf(kind), []);
      for (const { object } of entriesOf(kind)) assert.deepEqual(asData(rewritten(object)), asData(object));
    });
  }

  for (const [kind, phases] of Object.entries(PHASES)) {
    it(`${kind}: there is one in each phase`, () => {
      const seen = entriesOf(kind).flatMap(({ meaning, object }) => [meaning.phase, object.status?.phase]);
      assert.deepEqual(
        phases.split(/\s+/).filter((phase) => !seen.includes(phase)),
        [],
      );
    });
  }

  for (const [kind, marks] of Object.entries(MARKS)) {
    it(`${kind}: there is one with each of our marks`, () => {
      const meanings = JSON.stringify(entriesOf(kind).map(({ meaning }) => meaning));
      assert.deepEqual(
        marks.filter((mark) => !meanings.includes(mark)),
        [],
      );
    });
  }
});
