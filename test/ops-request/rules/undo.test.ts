import assert from 'node:assert/strict';
import type { Cluster, ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, type OpsRequest, type Phase, type Spec } from '../../../src/api/ops-request/wire.js';
import { DEFAULT_SETTINGS } from '../../../src/api/settings.js';
import { differencesOf, inWords, isLoss } from '../../../src/domain/ops-request/change.js';
import { CURRENT, type Dialect, LEGACY } from '../../../src/domain/ops-request/dialect.js';
import { opsRequest } from '../../../src/domain/ops-request/lifecycle.js';
import { ObservedState } from '../../../src/domain/ops-request/observed.js';
import { operationOf } from '../../../src/domain/ops-request/operations/index.js';
import { isPhaseAllowed } from '../../../src/domain/ops-request/steps/cluster-phase.js';
import type { OperationContext } from '../../../src/domain/ops-request/steps/context.js';
import { configurationsOf, planUndo, type Undo } from '../../../src/domain/ops-request/undo.js';
import { claimTemplate, START, stored } from './observed.js';

const MAIN = { componentName: 'main' };
const SMALL = { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '1', memory: '2Gi' } };
const NOTHING = { find: () => Promise.resolve(undefined), list: () => Promise.resolve([]) };
const onTheWire = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

const scale = (entry: object): Spec => ({
  type: 'HorizontalScaling',
  horizontalScaling: [{ ...MAIN, ...entry }],
});
const resize = (entry: object): Spec => ({
  type: 'VerticalScaling',
  verticalScaling: [{ ...MAIN, ...entry }],
});
const upgrade = (entry: object): Spec => ({
  type: 'Upgrade',
  upgrade: { components: [{ ...MAIN, ...entry }] },
});
const GROW = scale({ scaleOut: { replicaChanges: 2 } });
const UPGRADE = upgrade({ serviceVersion: '2.0.0' });
const EXPAND = {
  type: 'VolumeExpansion',
  volumeExpansion: [{ ...MAIN, volumeClaimTemplates: [{ name: 'data', storage: '20Gi' }] }],
};

/** A Cluster, to which requests are applied by the operator's own rules. */
class World {
  readonly cluster: Cluster;
  readonly requests: OpsRequest[] = [];

  constructor(
    main: ComponentSpec = {},
    readonly dialect: Dialect = CURRENT,
  ) {
    const usual = {
      replicas: 3,
      componentDef: 'sql-1',
      serviceVersion: '1.0.0',
      volumeClaimTemplates: [claimTemplate('data')],
    };
    const spec = {
      clusterVersionRef: 'sql-1.1',
      componentSpecs: [
        { name: 'main', ...usual, ...main },
        { name: 'proxy', ...usual, replicas: 1 },
      ],
      shardings: dialect === CURRENT ? [{ name: 'shard', shards: 2, template: { replicas: 1 } }] : undefined,
    };
    this.cluster = onTheWire({ ...stored(dialect.clusters, 'db'), spec });
  }

  get main(): ComponentSpec {
    return this.cluster.spec.componentSpecs![0]!;
  }

  add(spec: Spec, phase: Phase = 'Pending', annotations = {}): OpsRequest {
    const { requests, clusterField } = this.dialect;
    const name = 'abcdef'[this.requests.length]!;
    const request = {
      ...stored(requests, name, {}, { annotations: { ...annotations } }),
      apiVersion: requests.apiVersion,
      spec: onTheWire({ [clusterField]: 'db', ...spec }),
      status: { phase, progress: '-/-' },
    };
    this.requests.push(request);
    return request;
  }

  async run(spec: Spec, phase: Phase = 'Succeed', annotations = {}): Promise<OpsRequest> {
    const request = this.add(spec, phase, annotations);
    const operation = operationOf(request)!;
    const observed = new ObservedState(NOTHING, request, this.cluster, DEFAULT_SETTINGS, 0);
    observed.editCluster = (mutate) => {
      mutate((name) => observed.target(name), this.cluster);
      return [];
    };
    const started = { clusterName: 'db', clusterUid: 'db', orders: request.spec };
    const memo = await operation.remember?.(observed);
    const record = {
      version: 1,
      uid: request.metadata.uid,
      arrival: this.requests.length,
      seenAt: 0,
      started,
      memo,
    };
    Object.assign(request.metadata.annotations!, operation.annotations?.(observed), {
      [Annotation.record]: JSON.stringify(record),
    });
    Object.assign(
      request.status!,
      onTheWire({ startTimestamp: START, lastConfiguration: await operation.snapshot?.(observed) }),
    );
    await operation.write(observed);
    return request;
  }

  plan(request: OpsRequest): Undo {
    return planUndo(request, this.cluster, this.requests);
  }

  creation(request: OpsRequest): Extract<Undo, { do: 'create' }> {
    const plan = this.plan(request);
    assert.ok(plan.do === 'create', JSON.stringify(plan));
    return plan;
  }

  undo(request: OpsRequest, phase?: Phase): Promise<OpsRequest> {
    const { spec, annotations } = this.creation(request);
    return this.run(spec, phase, annotations);
  }

  /** "refuse: why", "follow b" or "create" */
  answer(request: OpsRequest): string {
    const plan = this.plan(request);
    if ('why' in plan) return `${plan.do}: ${plan.why}`;
    return 'request' in plan ? `${plan.do} ${plan.request.metadata.name}` : plan.do;
  }
}

/** What it changes, the component before, the request, whether it or else its undo is a loss, and what the undo leaves. */
type Trip = [string, ComponentSpec, Spec, 'request' | 'undo' | 'both' | 'neither', ComponentSpec?];

const BIG = { name: 'big', replicas: 1 };
const TRIPS: Record<Dialect['name'], Trip[]> = {
  current: [
    ['main replicas 3 → 5', {}, GROW, 'undo'],
    ['main replicas 3 → 1', {}, scale({ scaleIn: { replicaChanges: 2 } }), 'request'],
    [
      'main replicas 3 → 2, main offline none → db-main-1',
      {},
      scale({ scaleIn: { onlineInstancesToOffline: ['db-main-1'] } }),
      'both',
    ],
    [
      'main replicas 3 → 4, main offline db-main-0 → none',
      { offlineInstances: ['db-main-0'] },
      scale({ scaleOut: { offlineInstancesToOnline: ['db-main-0'] } }),
      'both',
    ],
    [
      'main offline none → db-main-1',
      {},
      scale({ scaleIn: { onlineInstancesToOffline: ['db-main-1'] }, scaleOut: { replicaChanges: 1 } }),
      'both',
    ],
    [
      'main replicas 3 → 2, main big replicas 1 → none',
      { instances: [BIG] },
      scale({ scaleIn: { instances: [{ name: 'big', replicaChanges: 1 }] } }),
      'request',
    ],
    [
      'main replicas 3 → 4, main big replicas none → 1',
      {},
      scale({ scaleOut: { newInstances: [BIG] } }),
      'undo',
      { instances: [{ ...BIG, replicas: 0 }] },
    ],
    ['shard shards 2 → 4', {}, scale({ componentName: 'shard', shards: 4 }), 'undo'],
    [
      'main cpu 1 → 2',
      { resources: SMALL },
      resize({ requests: { cpu: '2', memory: '1024Mi' }, limits: { cpu: 2, memory: '2Gi' } }),
      'undo',
    ],
    [
      'main memory limit 2Gi → 1Gi',
      { resources: SMALL },
      resize({ ...SMALL, limits: { cpu: '1', memory: '1Gi' } }),
      'request',
    ],
    ['main memory limit none → 8Mi', {}, resize({ limits: { memory: '8Mi' } }), 'request', { resources: {} }],
    [
      'main big cpu request none → 2',
      { resources: SMALL, instances: [BIG] },
      resize({ instances: [{ name: 'big', requests: { cpu: '2' } }] }),
      'undo',
    ],
    ['main version 1.0.0 → 2.0.0', {}, UPGRADE, 'neither'],
    [
      'main definition sql-1 → sql-2, main version 1.0.0 → 2.0.0',
      {},
      upgrade({ componentDefinitionName: 'sql-2', serviceVersion: '2.0.0' }),
      'neither',
    ],
    [
      'main version 1.0.0 → 2.0.0, proxy version 1.0.0 → 3.0.0',
      {},
      {
        type: 'Upgrade',
        upgrade: {
          components: [
            { ...MAIN, serviceVersion: '2.0.0' },
            { componentName: 'proxy', serviceVersion: '3.0.0' },
          ],
        },
      },
      'neither',
    ],
    ['proxy running → stopped, shard running → stopped', { stop: true }, { type: 'Stop' }, 'request'],
    ['main stopped → running', { stop: true }, { type: 'Start' }, 'undo'],
    ['main data volume 10Gi → 20Gi', {}, EXPAND, 'undo'],
  ],
  legacy: [
    ['main replicas 3 → 1', {}, scale({ replicas: 1 }), 'request'],
    [
      'main memory limit none → 8Mi',
      {},
      resize({ limits: { memory: '8Mi' } }),
      'request',
      { resources: {}, classDefRef: { class: '' } },
    ],
    [
      'main class small → large',
      { classDefRef: { class: 'small' } },
      resize({ classDefRef: { class: 'large' } }),
      'neither',
    ],
    [
      'version sql-1.1 → sql-1.10',
      {},
      { type: 'Upgrade', upgrade: { clusterVersionRef: 'sql-1.10' } },
      'neither',
    ],
    ['main replicas 3 → 0, proxy replicas 1 → 0', {}, { type: 'Stop' }, 'request'],
    [
      'main service vpc none → LoadBalancer',
      {},
      { type: 'Expose', expose: [{ ...MAIN, services: [{ name: 'vpc', serviceType: 'LoadBalancer' }] }] },
      'undo',
    ],
  ],
};

describe('undo of an OpsRequest', () => {
  for (const dialect of [CURRENT, LEGACY])
    for (const [change, main, spec, loses, left] of TRIPS[dialect.name])
      it(`takes back a failed ${dialect.name} ${spec.type}: ${change}`, async () => {
        const world = new World(main, dialect);
        const preview = differencesOf(
          { dialect: dialect.name, cluster: 'db', type: spec.type, spec },
          configurationsOf(world.cluster),
        );
        const request = await world.run(spec, 'Failed');
        assert.deepEqual(
          [inWords(preview).join(', '), opsRequest.summarise(request).change],
          [change, change],
        );
        assert.notDeepEqual(onTheWire(world.cluster.spec), new World(main, dialect).cluster.spec);

        assert.deepEqual(
          [preview.some(isLoss), world.creation(request).differences.some(isLoss)],
          [['request', 'both'].includes(loses), ['undo', 'both'].includes(loses)],
        );
        const undo = await world.undo(request);
        assert.deepEqual(
          onTheWire(world.cluster.spec),
          new World({ ...main, ...left }, dialect).cluster.spec,
        );
        assert.equal(world.answer(request), 'nothing: is already undone, by ops/b');
        assert.equal(world.answer(undo), 'nothing: has undone ops/a, and is not undone in turn');
      });

  it('stops a legacy Cluster again after its Start', async () => {
    const world = new World({}, LEGACY);
    await world.run({ type: 'Stop' });
    const start = await world.run({ type: 'Start' });
    assert.equal(opsRequest.summarise(start).change, 'main replicas 0 → 3, proxy replicas 0 → 1');
    await world.undo(start);
    assert.equal(world.main.replicas, 0);
  });

  /** The request, its phase, and the answers in the current and the legacy API. */
  const BY_PHASE: [Spec, Phase, RegExp, RegExp?][] = [
    [resize(SMALL), 'Pending', /^cancel a/],
    [resize(SMALL), 'Running', /^cancel a/],
    [{ ...resize(SMALL), cancel: true }, 'Cancelling', /^follow a/],
    [{ type: 'Stop' }, 'Pending', /^refuse: it has not started/],
    [{ type: 'Stop' }, 'Creating', /^refuse: it is writing/],
    [{ type: 'Stop' }, 'Running', /^create/, /^refuse: .*once it has ended/],
    [{ type: 'Stop' }, 'Aborted', /^create/],
    [EXPAND, 'Running', /^refuse: .*once it has ended/],
    [EXPAND, 'Succeed', /^refuse: a volume cannot shrink/],
  ];
  for (const [spec, phase, current, legacy = current] of BY_PHASE)
    it(`answers ${String(current)} to a ${spec.type} that is ${phase}`, async () => {
      for (const [dialect, expected] of [
        [CURRENT, current],
        [LEGACY, legacy],
      ] as const) {
        const world = new World({}, dialect);
        assert.match(
          world.answer(phase === 'Pending' ? world.add(spec) : await world.run(spec, phase)),
          expected,
        );
      }
    });

  it('overrules a request that is under way, and queues behind others otherwise', async () => {
    for (const [phase, force] of [
      ['Running', true],
      ['Failed', undefined],
    ] as const) {
      const world = new World();
      assert.equal(world.creation(await world.run(UPGRADE, phase)).spec.force, force);
    }
  });

  /** What happens after an Upgrade of `main` to 2.0.0, and the answer. */
  const SINCE: [string, (world: World) => unknown, RegExp][] = [
    [
      'a later Upgrade',
      (world) => world.run(upgrade({ serviceVersion: '3.0.0' })),
      /^refuse: .*changed since: main version 2\.0\.0 → 3\.0\.0/,
    ],
    [
      'a later Upgrade and its undo',
      async (world) => world.undo(await world.run(upgrade({ serviceVersion: '3.0.0' }))),
      /^create/,
    ],
    ['an edit', (world) => (world.main.serviceVersion = '2.0.1'), /^refuse: .*changed since/],
    ["KubeBlocks' choice of a pre-release", (world) => (world.main.serviceVersion = '2.0.0-rc1'), /^create/],
    ['an edit back', (world) => (world.main.serviceVersion = '1.0.0'), /^nothing: has left no change/],
    ['an Upgrade that is queued', (world) => world.add(UPGRADE), /^refuse: ops\/b changes the Cluster too/],
    ['a scaling that is queued', (world) => world.add(GROW), /^create/],
    ['a scaling', (world) => world.run(GROW), /^create/],
    ['a new Cluster of that name', (world) => (world.cluster.metadata.uid = 'new'), /^refuse: .* is gone/],
    [
      'a renamed component',
      (world) => (world.main.name = 'other'),
      /^refuse: .*no longer has component main/,
    ],
    ['an undo that runs', (world) => world.undo(world.requests[0]!, 'Running'), /^follow b/],
    ['an undo that wrote and failed', (world) => world.undo(world.requests[0]!, 'Failed'), /^follow b/],
  ];
  for (const [what, happen, expected] of SINCE)
    it(`answers ${String(expected)} after ${what}`, async () => {
      const world = new World();
      const request = await world.run(UPGRADE);
      await happen(world);
      assert.match(world.answer(request), expected);
    });

  for (const [dialect, spec] of [
    [CURRENT, GROW],
    [LEGACY, scale({ replicas: 5 })],
  ] as const)
    it(`starts on a ${dialect.name} Cluster that is left Updating or Failed, where another request may not`, async () => {
      const world = new World({}, dialect);
      const plan = world.creation(await world.run(spec, 'Failed'));
      const mayStart = (phase: string, annotations: object) => {
        const object = world.add(plan.spec, 'Pending', annotations);
        const observed = new ObservedState(
          NOTHING,
          object,
          { ...world.cluster, status: { phase } },
          DEFAULT_SETTINGS,
          0,
        );
        return isPhaseAllowed({ object, observed, operation: operationOf(object) } as OperationContext);
      };
      const asked = ['Updating', 'Failed', 'Stopped'].map((phase) => mayStart(phase, plan.annotations));
      assert.deepEqual(await Promise.all([...asked, mayStart('Updating', {})]), [true, true, false, false]);
    });

  it('leaves an open request alone while the same command would then reach another', async () => {
    const world = new World();
    const request = await world.run(GROW, 'Running');
    world.add(UPGRADE);
    assert.match(world.answer(request), /^refuse: ops\/b changes the Cluster too/);
  });

  it('has one name for each attempt, and tries again after one that was refused', async () => {
    const world = new World();
    const request = await world.run(GROW);
    const first = world.creation(request);
    assert.equal(world.creation(request).name, first.name);
    const second = world.creation(world.add(first.spec, 'Failed', first.annotations));
    assert.deepEqual(second, { ...first, name: second.name });
    assert.notEqual(second.name, first.name);
  });

  it('says why a request has nothing to restore', async () => {
    const world = new World();
    assert.match(world.answer(world.add(UPGRADE, 'Failed')), /^nothing: never started/);
    assert.match(world.answer(world.add({ type: 'Stop' }, 'Succeed')), /^refuse: it has no record/);
    assert.match(
      world.answer(world.add({ type: 'Expose' }, 'Succeed')),
      /^refuse: an Expose keeps no .*opposite switch/,
    );
    await world.run(GROW);
    assert.match(
      world.answer(world.add({ type: 'Restart' }, 'Succeed')),
      /^refuse: a Restart keeps no .* is ops\/d$/,
    );
  });
});

describe('what an OpsRequest changes', () => {
  const switchover = { type: 'Switchover', switchover: [{ ...MAIN, instanceName: 'db-0' }] };
  const moved = { main: { progressDetails: [{ message: 'Role primary has moved from db-0 to db-2' }] } };
  const led = [{ type: 'Switchover', message: '{"main":{"OldPrimary":"db-1"}}' }];
  const CASES: [string | undefined, Spec, { annotations?: object; status?: object; dialect?: Dialect }?][] = [
    ['main replicas +2', GROW],
    ['main replicas → 7', GROW, { annotations: { [Annotation.replicas]: '7' } }],
    ['main replicas +2000000000', scale({ scaleOut: { replicaChanges: 2e9 } })],
    ['main version → 2.0.0', UPGRADE],
    ['all components → stopped', { type: 'Stop' }],
    ['pods of main', { type: 'Restart', restart: [MAIN] }],
    ['leader db-0 → another pod', switchover, { annotations: { [Annotation.fromRole]: 'leader' } }],
    ['primary db-0 → db-2', switchover, { status: { components: moved } }],
    ['leader db-1 → db-0', switchover, { status: { conditions: led }, dialect: LEGACY }],
    [
      'password',
      {
        type: 'Reconfiguring',
        reconfigures: [{ ...MAIN, parameters: [{ key: 'password', value: 's3cret' }] }],
      },
    ],
    [undefined, { type: 'constructor' }],
  ];
  for (const [change, spec, { annotations, status, dialect } = {}] of CASES)
    it(`${spec.type}: ${change ?? 'nothing that is known'}`, () => {
      const request = new World({}, dialect).add(spec, 'Pending', annotations);
      Object.assign(request.status!, status);
      assert.equal(opsRequest.summarise(request).change, change);
    });
});
