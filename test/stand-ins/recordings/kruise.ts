import assert from 'node:assert/strict';
import { controllerRevisions } from '../../../src/api/core/apps.js';
import { type ApiResource, controllerOf } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import { NodePool } from '../../support/node-pool.js';
import { cloneSets, daemonSets, statefulSets } from '../kruise/wire.js';
import { readyPods, type Script, type Step } from './script.js';

const REPLICAS = 3;
const POOL = 'recording';
const NAMES = { CloneSet: 'clones', StatefulSet: 'ordered', DaemonSet: 'daemons' } as Record<string, string>;

function workload({ apiVersion, kind }: ApiResource, podSpec: object, spec: object): object {
  const name = NAMES[kind];
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec };
  return {
    apiVersion,
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template, ...spec },
  };
}

function step(name: string, image: string, partition: number): Step {
  const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { partition } };
  const updated = REPLICAS - partition;
  return {
    name,
    async manifests(sandbox) {
      const pool = NodePool.of(sandbox);
      await pool.assign(POOL, REPLICAS);
      const podSpec = { nodeSelector: pool.selector(POOL), containers: [{ name: 'app', image }] };
      return [
        workload(cloneSets, podSpec, { replicas: REPLICAS, updateStrategy: { partition } }),
        workload(statefulSets, podSpec, {
          replicas: REPLICAS,
          podManagementPolicy: 'Parallel',
          updateStrategy,
        }),
        workload(daemonSets, podSpec, { updateStrategy }),
      ];
    },
    assertSettled(objects) {
      for (const { metadata, status = {} } of objects.filter(({ kind }) => kind in NAMES)) {
        const own = readyPods(objects).filter((pod) => controllerOf(pod)?.uid === metadata.uid);
        assert.deepEqual(
          [own.length, own.filter(({ spec }) => spec.containers[0]?.image === image).length],
          [REPLICAS, updated],
        );
        const { observedGeneration, availableReplicas, numberAvailable, currentRevision } = status;
        assert.deepEqual(
          [
            observedGeneration,
            availableReplicas ?? numberAvailable,
            status.updatedReplicas ?? status.updatedNumberScheduled,
          ],
          [metadata.generation, REPLICAS, updated],
        );
        if (partition === 0 && currentRevision) assert.equal(currentRevision, status.updateRevision);
      }
    },
  };
}

export const KRUISE: Script = {
  upstream: 'kruise',
  kinds: [cloneSets, statefulSets, daemonSets, controllerRevisions, pods],
  steps: [
    step('created', 'busybox:1.36', 0),
    step('partitioned', 'busybox:1.37', 2),
    step('finished', 'busybox:1.37', 0),
  ],
  read: new RegExp(
    [
      ': exists$',
      ': (owner|revision|spec.image|labels.(app|controller-revision-hash|pod-template-hash)) ',
      ': status.(observedGeneration|\\w+Revision|(updated|updatedReady|available)Replicas) ',
      ': status.(desiredNumberScheduled|updatedNumberScheduled|numberAvailable) ',
    ].join('|'),
  ),
};
