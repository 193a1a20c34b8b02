import type { ComponentStatus } from '../../../../src/api/ops-request/kubeblocks.js';
import { syncClaims } from '../../../../src/sandbox/kubeblocks/claims.js';
import type { Member } from '../../../../src/sandbox/kubeblocks/members.js';
import { syncTasks } from '../../../../src/sandbox/kubeblocks/tasks.js';
import { Label } from '../../../../src/sandbox/kubeblocks/wire.js';
import { metadataOf } from '../../../../src/sandbox/kubeblocks/world.js';
import { CONFIG_SPECS, FILES } from '../catalog.js';
import type { ConfigItem, LegacyComponent } from '../wire.js';
import { syncWorkload } from './workload.js';
import type { LegacyStep } from './world.js';

export async function reconcile(step: LegacyStep): Promise<void> {
  const { cluster, stores, behaviour, elapsed } = step;
  const { uid, generation } = cluster.metadata;
  // A Restart changes no Cluster, only its state machines.
  for (const { metadata, status } of [cluster, ...stores.machines.of(cluster)]) {
    const isNews = status !== undefined && status.observedGeneration !== metadata.generation;
    if (isNews && !elapsed(`${uid}/${metadata.uid}/${metadata.generation}`, behaviour.lag)) return;
  }

  const components: Record<string, ComponentStatus> = {};
  for (const component of cluster.spec.componentSpecs ?? []) {
    const name = `${cluster.metadata.name}-${component.name!}`;
    const labels = { [Label.component]: component.name! };
    components[component.name!] = await syncWorkload(step, name, component);
    await syncServices(step, name, component);
    if (component.componentDefRef === 'configured') await syncConfiguration(step, name, component.name!);
    const instances = Array.from({ length: component.replicas ?? 0 }, (_, at) => ({ name: `${name}-${at}` }));
    // A stopped component keeps its claims.
    if (instances.length === 0) continue;
    // Of a member of the current stand-in, its claims need only this much.
    const member = {
      name: component.name,
      spec: component,
      component: { metadata: { name } },
      labels,
      instances,
    };
    await syncClaims(step, member as unknown as Member);
  }
  await syncTasks(step);
  const phase = clusterPhase(Object.values(components).map((each) => each.phase));
  await stores.clusters.setStatus(cluster, { phase, observedGeneration: generation, components });
}

function clusterPhase(phases: (string | undefined)[]): string {
  const allIn = (...allowed: string[]) => phases.every((phase = '') => allowed.includes(phase));
  const common = ['Running', 'Creating', 'Stopped', 'Failed'].find((phase) => allIn(phase));
  if (common) return common;
  if (allIn('Creating', 'Running', 'Updating')) return 'Updating';
  return phases.includes('Stopping') ? 'Stopping' : 'Abnormal';
}

/** Nothing gives a LoadBalancer an address. */
async function syncServices(
  { cluster, stores }: LegacyStep,
  workload: string,
  component: LegacyComponent,
): Promise<void> {
  const wanted = new Map(
    component.services?.map(({ name, serviceType }) => [`${workload}-${name}`, serviceType]),
  );
  wanted.set(workload, 'ClusterIP');
  for (const service of stores.services.of(cluster, component.name)) {
    if (!wanted.delete(service.metadata.name)) await stores.services.delete(service);
  }
  for (const [name, type] of wanted) {
    const metadata = metadataOf(cluster, name, { [Label.component]: component.name! });
    await stores.services.create({ metadata, spec: { type, ports: [{ port: 80 }] } });
  }
}

/** While `tasks` is `hold`, a change is rendered, and the status goes on saying that the last one is `Finished`. */
async function syncConfiguration(
  { cluster, stores, behaviour }: LegacyStep,
  name: string,
  componentName: string,
): Promise<void> {
  const { namespace } = cluster.metadata;
  const labels = { [Label.component]: componentName };
  const configItemDetails = CONFIG_SPECS.map((configSpec) => ({ name: configSpec.name, configSpec }));
  const configuration =
    stores.configurations.find(name, namespace) ??
    (await stores.configurations.create({
      // As KubeBlocks' own, it has no labels.
      metadata: { ...metadataOf(cluster, name), labels: undefined },
      spec: { clusterRef: cluster.metadata.name, componentName, configItemDetails },
    }));
  const {
    metadata: { generation },
    spec,
    status,
  } = configuration;
  if (status?.observedGeneration === generation) return;
  const revision = String(generation);

  const fails = status !== undefined && behaviour.tasks === 'fail';
  const configurationStatus: object[] = [];
  for (const item of spec.configItemDetails) {
    const metadata = metadataOf(cluster, `${name}-${item.name}`, labels);
    const rendered =
      stores.configMaps.find(metadata.name!, namespace) ?? (await stores.configMaps.create({ metadata }));
    await stores.configMaps.edit(rendered, (copy) => {
      copy.data = render(item);
      copy.metadata.annotations = {
        'config.kubeblocks.io/config-applied-version': JSON.stringify(item),
        'config.kubeblocks.io/configuration-revision': revision,
      };
    });
    const outcome = fails
      ? { succeedCount: 0, errMessage: 'the stand-in was told to fail' }
      : { succeedCount: 1 };
    configurationStatus.push({
      name: item.name,
      phase: fails ? 'FailedAndPause' : 'Finished',
      updateRevision: revision,
      reconcileDetail: { currentRevision: revision, policy: 'autoReload', expectedCount: 1, ...outcome },
    });
  }
  if (status && behaviour.tasks === 'hold') return;
  await stores.configurations.setStatus(configuration, {
    observedGeneration: generation,
    configurationStatus,
  });
}

function render({ configFileParams = {} }: ConfigItem): Record<string, string> {
  const files: Record<string, string> = { ...FILES };
  for (const [name, { content, parameters = {} }] of Object.entries(configFileParams)) {
    files[name] =
      content ??
      Object.entries(parameters)
        .map((pair) => pair.join('='))
        .join('\n');
  }
  return files;
}
