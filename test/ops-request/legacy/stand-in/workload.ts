import type { StatefulSet } from '../../../../src/api/core/apps.js';
import { controllerOf, keyOf } from '../../../../src/api/core/meta.js';
import type { Pod } from '../../../../src/api/core/objects.js';
import type { ComponentStatus } from '../../../../src/api/ops-request/kubeblocks.js';
import { isPodReady } from '../../../../src/domain/core/pod.js';
import { PREFIX } from '../../../../src/sandbox/kubeblocks/behaviour.js';
import { Annotation, Label } from '../../../../src/sandbox/kubeblocks/wire.js';
import { metadataOf } from '../../../../src/sandbox/kubeblocks/world.js';
import { imageOf } from '../catalog.js';
import type { LegacyComponent, StateMachine } from '../wire.js';
import { INHERITED } from './definitions.js';
import type { LegacyStep } from './world.js';

/** Cluster to ReplicatedStateMachine to StatefulSet, whose real controller rolls the pods. */
export async function syncWorkload(
  step: LegacyStep,
  name: string,
  component: LegacyComponent,
): Promise<ComponentStatus> {
  const machine = await syncMachine(step, name, component);
  const set = await syncStatefulSet(step, machine);
  const pods = step.stores.pods
    .of(step.cluster, component.name)
    .filter((pod) => controllerOf(pod)?.uid === set.metadata.uid);
  const hasRoles = component.componentDefRef === 'replicated';
  for (const pod of pods) await syncPod(step, name, pod, hasRoles);

  const serving = pods.filter((pod) => isPodReady(pod) && !step.stores.pods.isGoing(pod));
  const updated = serving.filter(
    ({ metadata: { labels = {} } }) =>
      labels[Label.revision] === set.status?.updateRevision && (!hasRoles || Label.role in labels),
  );
  const failed = pods.filter(({ status }) =>
    status?.containerStatuses?.some(
      ({ state, lastState, ready }) => !ready && (state?.terminated ?? lastState?.terminated)?.exitCode === 1,
    ),
  );
  const isObserved = set.status?.observedGeneration === set.metadata.generation;

  if (component.replicas === 0) return { phase: pods.length > 0 ? 'Stopping' : 'Stopped' };
  if (isObserved && updated.length === component.replicas && pods.length === component.replicas)
    return { phase: 'Running' };
  // It looks for failures only once every pod has the latest revision.
  const isLatest = pods.every(
    ({ metadata }) => metadata.labels?.[Label.revision] === set.status?.updateRevision,
  );
  if (isLatest && failed.length > 0) {
    const message = Object.fromEntries(
      failed.map(({ metadata }) => [`Pod/${metadata.name}`, 'it keeps crashing']),
    );
    return { phase: serving.length > 0 ? 'Abnormal' : 'Failed', message };
  }
  return { phase: (step.cluster.status?.phase ?? 'Creating') === 'Creating' ? 'Creating' : 'Updating' };
}

async function syncMachine(
  { cluster, stores: { machines } }: LegacyStep,
  name: string,
  component: LegacyComponent,
): Promise<StateMachine> {
  const metadata = metadataOf(cluster, name, { [Label.component]: component.name! });
  const annotations = { [Annotation.generation]: String(cluster.metadata.generation) };
  const { volumes, ...inherited }: Partial<typeof INHERITED> =
    component.componentDefRef === 'replicated' ? INHERITED : {};
  const image = imageOf(cluster.spec.clusterVersionRef, component.componentDefRef);
  const resources = (component.resources ?? {}) as Pod['spec']['resources'];
  const spec = { volumes, containers: [{ name: 'app', image, resources, ...inherited }] };
  const { replicas } = component;

  const machine = machines.find(name, cluster.metadata.namespace);
  if (!machine) {
    // Every pod starts unready, since a fault could not be put on it before it turned ready.
    const template = {
      metadata: { labels: metadata.labels, annotations: { [`${PREFIX}unready`]: 'true' } },
      spec,
    };
    return machines.create({
      metadata: { ...metadata, annotations },
      spec: {
        replicas,
        template,
        selector: { matchLabels: metadata.labels },
        serviceName: `${name}-headless`,
      },
    });
  }
  if (machine.metadata.annotations?.[Annotation.generation] === annotations[Annotation.generation])
    return machine;
  return machines.edit(machine, (copy) => {
    copy.metadata.annotations = { ...copy.metadata.annotations, ...annotations };
    copy.spec.replicas = replicas;
    copy.spec.template.spec = spec;
  });
}

async function syncStatefulSet({ cluster, stores }: LegacyStep, machine: StateMachine): Promise<StatefulSet> {
  const { name, namespace, labels, generation } = machine.metadata;
  const { replicas = 0, template, selector, serviceName } = machine.spec;
  let set = stores.statefulSets.find(name, namespace);
  if (set && machine.status?.observedGeneration === generation) return set;
  set = await (set
    ? stores.statefulSets.edit(set, ({ spec }) => Object.assign(spec, { replicas, template }))
    : stores.statefulSets.create({
        metadata: metadataOf(cluster, name, labels),
        spec: { replicas, template, selector, serviceName, podManagementPolicy: 'Parallel' },
      }));
  await stores.machines.setStatus(machine, {
    observedGeneration: generation,
    currentGeneration: generation,
    replicas,
    initReplicas: 0,
  });
  return set;
}

async function syncPod(
  { stores, faults, leaders }: LegacyStep,
  workload: string,
  pod: Pod,
  hasRoles: boolean,
): Promise<void> {
  if (stores.pods.isGoing(pod)) return;
  const { name, namespace } = pod.metadata;
  const fault = isPodReady(pod) ? undefined : faults.get(keyOf(pod.metadata));
  const leader = leaders.get(keyOf({ namespace, name: workload })) ?? `${workload}-0`;
  await stores.pods.edit(pod, ({ metadata: { annotations = {}, labels = {} } }) => {
    annotations[`${PREFIX}unready`] = String(fault !== undefined);
    if (fault === 'crash' || `${PREFIX}crash` in annotations)
      annotations[`${PREFIX}crash`] = String(fault === 'crash');
    if (hasRoles && isPodReady(pod)) labels[Label.role] = name === leader ? 'primary' : 'secondary';
  });
}
