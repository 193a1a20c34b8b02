import { isDeleting } from '../../api/core/meta.js';
import type { ComponentStatus } from '../../api/ops-request/kubeblocks.js';
import { syncClaims } from './claims.js';
import { type Member, syncMembers } from './members.js';
import { clusterPhase, componentPhase, shardingPhase } from './phases.js';
import { syncPods, syncRoles } from './pods.js';
import { awaitsVolumes, finishRecovery } from './recovery.js';
import { syncServices } from './services.js';
import { syncTasks } from './tasks.js';
import { latestVersion } from './versions.js';
import { Label } from './wire.js';
import type { Step } from './world.js';

/** Takes one step for one Cluster. Each write causes another. */
export async function reconcile(step: Step): Promise<void> {
  const { cluster, stores } = step;
  const { generation } = cluster.metadata;
  if (isDeleting(cluster)) {
    await stores.clusters.setStatus(cluster, { ...cluster.status, phase: 'Deleting' });
    return;
  }
  if ((await isLagging(step)) || (await resolveVersions(step))) return;
  if (!(await syncServices(step))) return;

  const members = await syncMembers(step);
  if (await finishRecovery(step, members)) return;
  const phases = new Map<Member, string>();
  for (const member of members) phases.set(member, await syncMember(step, member));
  await syncTasks(step);

  const entry = (phase: string, of: Member[]): ComponentStatus => ({
    phase,
    observedGeneration: generation,
    upToDate: !of.some(isLeftBehind) || undefined,
  });
  const components: Record<string, ComponentStatus> = {};
  const shardings: Record<string, ComponentStatus> = {};
  for (const [member, phase] of phases)
    if (!member.sharding) components[member.name] = entry(phase, [member]);
  for (const { name, shards } of cluster.spec.shardings ?? []) {
    const own = [...phases].flatMap(([{ sharding }, phase]) => (sharding === name ? phase : []));
    const present = stores.components
      .of(cluster)
      .filter((each) => each.metadata.labels?.[Label.sharding] === name);
    shardings[name] = entry(
      present.length > shards ? 'Updating' : shardingPhase(own),
      members.filter(({ sharding }) => sharding === name),
    );
  }
  const all = [...Object.values(components), ...Object.values(shardings)].map(({ phase = '' }) => phase);
  // Last, so that an observed generation has also been acted on.
  await stores.clusters.setStatus(cluster, {
    phase: clusterPhase(all) ?? cluster.status?.phase,
    observedGeneration: generation,
    components: cluster.spec.componentSpecs && components,
    shardings: cluster.spec.shardings && shardings,
  });
}

/** Halfway through, the status does as KubeBlocks' own: it has the new generation, and still the old phases. */
async function isLagging({ cluster, stores, behaviour, elapsed }: Step): Promise<boolean> {
  const { uid, generation: observedGeneration = 0 } = cluster.metadata;
  const change = `${uid}/${observedGeneration}`;
  if (!cluster.status || elapsed(change, behaviour.lag)) return false;
  if (!elapsed(change, behaviour.lag / 2) || cluster.status.observedGeneration === observedGeneration)
    return true;
  const status = structuredClone({ ...cluster.status, observedGeneration });
  for (const entry of Object.values({ ...status.components, ...status.shardings })) {
    Object.assign(entry, { observedGeneration, upToDate: undefined });
  }
  await stores.clusters.setStatus(cluster, status);
  return true;
}

async function syncMember(step: Step, member: Member): Promise<string> {
  const { component, spec } = member;
  if (await awaitsVolumes(step, member)) return 'Creating';
  const hasVolumes = await syncClaims(step, member);
  await syncRoles(step, member);
  const census = await syncPods(step, member);
  const isSettled = census.isSettled && hasVolumes;
  const phase = componentPhase(component.status?.phase, spec.stop === true, { ...census, isSettled });
  await step.stores.components.setStatus(component, {
    phase,
    observedGeneration: isLeftBehind(member)
      ? component.status?.observedGeneration
      : component.metadata.generation,
  });
  return phase;
}

/** KubeBlocks passes a change on to a stopped workload only when it starts. */
function isLeftBehind({ spec, component: { metadata, status } }: Member): boolean {
  return (
    spec.stop === true && status?.phase === 'Stopped' && status.observedGeneration !== metadata.generation
  );
}

/** KubeBlocks writes the service version that it chose back into the spec. Resolves to whether it did. */
async function resolveVersions({ cluster, stores }: Step): Promise<boolean> {
  const resolved = await stores.clusters.edit(
    cluster,
    ({ spec: { componentSpecs = [], shardings = [] } }) => {
      for (const spec of [...componentSpecs, ...shardings.map(({ template }) => template)]) {
        const definition = stores.definitions.find(spec.componentDef ?? '');
        if (definition && !spec.serviceVersion) spec.serviceVersion = latestVersion(stores, definition);
      }
    },
  );
  return resolved !== cluster;
}
