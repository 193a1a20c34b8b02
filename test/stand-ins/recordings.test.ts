import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import * as apps from '../../src/api/core/apps.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import type { Pod } from '../../src/api/core/objects.js';
import { opsDefinitions } from '../../src/api/ops-definition/wire.js';
import * as current from '../../src/api/ops-request/kubeblocks.js';
import * as legacy from '../../src/api/ops-request/legacy/kubeblocks.js';
import { Annotation, Label, opsRequests } from '../../src/api/ops-request/wire.js';
import { instancesOf } from '../../src/domain/ops-request/instances.js';
import { REVISION_HASH, runs } from '../../src/domain/workloads/revisioned.js';
import { KUBEBLOCKS_RESOURCES } from '../../src/sandbox/kubeblocks/crds.js';
import { nameInstances } from '../../src/sandbox/kubeblocks/instances.js';
import { clusterPhase, componentPhase } from '../../src/sandbox/kubeblocks/phases.js';
import * as standIn from '../../src/sandbox/kubeblocks/wire.js';
import { LEGACY_RESOURCES } from '../ops-request/legacy/stand-in/definitions.js';
import * as kruiseStandIn from './kruise/wire.js';
import { readRecording, type Recorded, type Recording } from './recordings/recording.js';

const KUBEBLOCKS = readRecording('kubeblocks');
const LEGACY = readRecording('kubeblocks-legacy');
const KRUISE = readRecording('kruise');

function all(recording: Recording, step: string, kind: string): Recorded[] {
  const objects = recording.steps[step]!.filter((object) => object.kind === kind);
  assert.notEqual(objects.length, 0, `no ${kind} is recorded in "${step}"`);
  return objects;
}

function one(recording: Recording, step: string, kind: string, prefix: string): Recorded {
  return all(recording, step, kind).find(({ name }) => name.startsWith(prefix))!;
}

function resourcesIn(module: object): ApiResource[] {
  return (Object.values(module) as unknown[]).filter((value) => typeof value === 'object') as ApiResource[];
}

function assertServed({ served }: Recording, resources: ApiResource[]): void {
  const text = ({ apiVersion, kind, plural, namespaced }: ApiResource) =>
    `${apiVersion} ${kind} ${plural} ${namespaced ? 'namespaced' : 'cluster-wide'}`;
  assert.notEqual(resources.length, 0);
  assert.deepEqual(
    resources.map(text).filter((each) => !served.map(text).includes(each)),
    [],
  );
}

const SIDES = [
  {
    side: 'the operator',
    Label,
    Annotation: { ...Annotation, generation: legacy.GENERATION },
    instances: instancesOf,
    resources: [...resourcesIn(current), opsRequests, opsDefinitions],
    legacyResources: [...resourcesIn(legacy), current.backups, current.backupPolicies],
    kruiseResources: [
      apps.cloneSets,
      apps.advancedStatefulSets,
      apps.advancedDaemonSets,
      apps.advancedDaemonSetsV1beta1,
      containerRecreateRequests,
    ],
  },
  {
    side: 'the stand-ins',
    Label: standIn.Label,
    Annotation: standIn.Annotation,
    instances: nameInstances,
    resources: KUBEBLOCKS_RESOURCES,
    legacyResources: LEGACY_RESOURCES,
    kruiseResources: [kruiseStandIn.cloneSets, kruiseStandIn.statefulSets, kruiseStandIn.daemonSets],
  },
];

for (const { side, Label, Annotation, instances, resources, legacyResources, kruiseResources } of SIDES) {
  describe(`upstream's names in ${side}`, () => {
    it('has the resources that KubeBlocks serves', () => assertServed(KUBEBLOCKS, resources));
    it('has the resources that legacy KubeBlocks serves', () => assertServed(LEGACY, legacyResources));
    it('has the resources that Kruise serves', () => assertServed(KRUISE, kruiseResources));

    for (const [upstream, recording] of Object.entries({
      KubeBlocks: KUBEBLOCKS,
      'legacy KubeBlocks': LEGACY,
    })) {
      it(`has the labels that ${upstream} puts on a component's pods and claims`, () => {
        const pod = one(recording, 'created', 'Pod', 'plain-main-0').labels!;
        const claim = one(recording, 'created', 'PersistentVolumeClaim', 'data-plain-main-0').labels!;
        for (const labels of [pod, claim]) {
          const values = [labels[Label.managedBy], labels[Label.cluster], labels[Label.component]];
          assert.deepEqual(values, ['kubeblocks', 'plain', 'main']);
        }
        assert.equal(claim[Label.claimTemplate], 'data');
      });
    }

    it('has the labels of a role, a shard and an instance template', () => {
      const labelsOf = (kind: string, name: string) => one(KUBEBLOCKS, 'created', kind, name).labels!;
      assert.equal(labelsOf('Pod', 'roles-main-0')[Label.role], 'leader');
      assert.equal(labelsOf('Component', 'sharded-')[Label.sharding], 'part');
      assert.equal(
        labelsOf('PersistentVolumeClaim', 'data-templates-main-big')[Label.instanceTemplate],
        'big',
      );
    });

    it("has the annotation that carries a legacy Cluster's generation to its workload", () => {
      const { generation } = one(LEGACY, 'upgraded', 'Cluster', 'plain');
      const { annotations } = one(LEGACY, 'upgraded', 'ReplicatedStateMachine', 'plain-main');
      assert.equal(annotations?.[Annotation.generation], String(generation));
    });

    const NAMINGS = [
      ['a plain component', KUBEBLOCKS, 'plain'],
      ['instance templates with ordinals and offline instances', KUBEBLOCKS, 'templates'],
      ['shards', KUBEBLOCKS, 'sharded'],
      ['a legacy component', LEGACY, 'plain'],
    ] as const;
    for (const [what, recording, cluster] of NAMINGS) {
      it(`names the pods of ${what} as KubeBlocks does`, () => {
        const { componentSpecs, shardings } = one(recording, 'created', 'Cluster', cluster).spec!;
        const spec = componentSpecs?.[0] ?? shardings![0]!.template;
        const namesOf = (kind: string) =>
          all(recording, 'created', kind)
            .map(({ name }) => name)
            .filter((name) => name.startsWith(`${cluster}-`));
        const workloads = namesOf(recording === LEGACY ? 'StatefulSet' : 'InstanceSet');
        const named = workloads.flatMap((workload) => instances(workload, spec).map(({ name }) => name));
        assert.deepEqual(named.sort(), namesOf('Pod').sort());
      });
    }
  });
}

describe('the KubeBlocks stand-in', () => {
  const unknownPhases = (kind: string, phases: (string | undefined)[]) => {
    const allowed = KUBEBLOCKS.served.find((each) => each.kind === kind && each.phases)!.phases!;
    return phases.filter((phase) => phase !== undefined && !allowed.includes(phase));
  };

  it("names the agent's container and port as KubeBlocks does", () => {
    const { ports } = one(KUBEBLOCKS, 'created', 'Pod', 'roles-main-0').spec!;
    assert.ok(ports?.[standIn.Agent.container]?.includes(standIn.Agent.port));
  });

  it('gives Components and Clusters only phases that their schemas allow', () => {
    const censuses = [0, 1].flatMap((present) => [
      { present, isSettled: true, failed: [] },
      { present, isSettled: false, failed: [] },
      { present, isSettled: false, failed: ['pod'] },
    ]);
    const phases = [undefined, 'Running', 'Stopped'].flatMap((before) =>
      censuses.flatMap((census) => [true, false].map((stop) => componentPhase(before, stop, census))),
    );
    const pairs = phases.flatMap((a) => phases.map((b) => clusterPhase([a, b])));
    assert.deepEqual([...unknownPhases('Component', phases), ...unknownPhases('Cluster', pairs)], []);
  });

  for (const [kind, phases] of Object.entries(standIn.TASK_PHASES)) {
    it(`gives a ${kind} only phases that its schema allows`, () => {
      assert.deepEqual(unknownPhases(kind, Object.values(phases)), []);
    });
  }
});

describe("a partitioned update of Kruise's", () => {
  for (const [kind, name] of Object.entries({
    CloneSet: 'clones',
    StatefulSet: 'ordered',
    DaemonSet: 'daemons',
  })) {
    const owned = (owning: string) =>
      all(KRUISE, 'partitioned', owning).filter(({ owner }) => owner === `${kind}/${name}`);

    it(`shows the operator which pod of a ${kind} is updated`, () => {
      const revision =
        kind === 'DaemonSet'
          ? owned('ControllerRevision').find((each) => each.revision === 2)!.labels![REVISION_HASH]!
          : one(KRUISE, 'partitioned', kind, name).status!.updateRevision!;
      const updated = owned('Pod').filter(({ labels }) => runs({ metadata: { labels } } as Pod, revision));
      assert.deepEqual(
        updated.map(({ spec }) => spec?.image),
        ['busybox:1.37'],
      );
    });
  }

  it("leaves each of the stand-in's labels on a pod or a revision", () => {
    const keys = KRUISE.steps.partitioned!.flatMap(({ labels = {} }) => Object.keys(labels));
    assert.deepEqual(
      Object.values(kruiseStandIn.Label).filter((key) => !keys.includes(key)),
      [],
    );
  });
});
