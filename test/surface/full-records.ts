// Records with every optional key set. They are made up, because no real one has them all at once.

export const UID = 'uid';

const workload = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  name: 'web',
  uid: UID,
  style: 'Partition',
  wasHeld: true,
} as const;
const check = {
  name: 'errors',
  generation: 1,
  verdict: 'Passed',
  message: '',
  failures: 0,
  measuredAt: 1,
  dueAt: 2,
} as const;

export const RELEASE = {
  version: 1 as const,
  workload,
  gated: true,
  waited: true,
  stable: 'a',
  revision: 'b',
  images: { from: 'web:1', to: 'web:2' },
  rollsBack: true,
  rolloutId: 'one',
  transition: 1,
  round: 1,
  allowed: { updated: 1, asWritten: '50%' as const },
  granted: 1,
  ailing: { pods: 1, places: ['a'] },
  clock: {
    batch: 0,
    unreadySince: 1,
    readySince: 2,
    spentMs: 1,
    best: 1,
    missed: true,
    soaked: true,
    checkedAt: 3,
  },
  checks: [check],
  abort: { cause: 'asked', evidence: '', rejected: 'b', wroteBack: true, rewritten: true, done: true },
  attributed: '2030-01-01T00:00:00.000Z',
  revertedAfter: 'asked',
  undoSeen: 'b:a:1',
  abortSeen: true,
  retrySeen: '1',
  overrides: { manager: 'helm', count: 3, generation: 4, at: 5, yielded: true, route: 'HTTPRoute web' },
  windowOverride: 'a fix',
  routing: {
    service: 'web',
    routes: [{ kind: 'HTTPRoute' as const, name: 'web', isDropped: true }],
    propagationMs: 1,
    stage: 'Promoting' as const,
    main: 'hash=a',
    updated: 'hash=b',
    weight: 1,
    matches: [{ headers: [{ name: 'x-canary', value: 'yes', type: 'Exact' as const }] }],
    hasJoined: true,
    tested: 1,
    asked: { hash: 'a', at: 1, isWritten: true },
    acceptedAt: 1,
    inForce: 1,
    refusal: { message: 'no', at: 1 },
    drain: { since: 1, endedAt: 1 },
  },
  ending: 'Promoted' as const,
  handedBack: true,
};

/** A reader that lost one of these values would take the whole record for damaged. */
export const RELEASE_CHOICES = [
  ...choices('.workload.style', 'Partition Canary BlueGreen', (style) => ({
    workload: { ...workload, style },
  })),
  ...choices('.ending', 'Promoted RolledBack Superseded WorkloadGone Deleted', (ending) => ({ ending })),
  ...choices(
    '.checks[].verdict',
    'Passed CheckFailed InvalidCheck PrometheusUnreachable CheckFailing',
    (verdict) => ({ checks: [{ ...check, verdict }] }),
  ),
  ...choices('.routing.stage', 'Promoting HandedOver Restoring', (stage) => routed({ stage })),
  ...choices('.routing.routes[].kind', 'HTTPRoute GRPCRoute', (kind) =>
    routed({ routes: [{ kind, name: 'web' }] }),
  ),
  ...choices('.routing.matches[].headers[].type', 'Exact RegularExpression', (type) =>
    routed({ matches: [{ headers: [{ name: 'x-canary', value: 'yes', type }] }] }),
  ),
];

export const OPERATION = {
  version: 1 as const,
  uid: UID,
  arrival: 1,
  seenAt: 2,
  queued: true,
  turnAt: 3,
  met: ['first'],
  started: { clusterName: 'db', clusterUid: UID, orders: {} },
  memo: { stamp: '2026-01-01T00:00:00Z', existing: ['a'], hosts: ['b'], switched: ['main'], isNoOp: true },
  undoing: true,
  settled: true,
};

export const STATIC_PODS = {
  version: 1,
  uid: UID,
  missingSince: { '<node>': 1 },
  unreadableSince: 2,
  told: 'news',
};

export const QUEUE = [{ name: 'first', type: 'Expose', inQueue: true, queueBySelf: true }];

function choices(path: string, values: string, partOf: (value: string) => object): [string, object][] {
  return values.split(' ').map((value) => [`${path} may be ${value}`, { version: 1, ...partOf(value) }]);
}

function routed(part: object): object {
  return { routing: { ...RELEASE.routing, ...part } };
}
