import type { Change } from '../../../../api/core/change.js';
import { isDeleting } from '../../../../api/core/meta.js';
import { pods } from '../../../../api/core/objects.js';
import { instancesOf, replicasOf, type Shape, templateNameOf, without } from '../../instances.js';
import type { ObservedState } from '../../observed.js';
import { type Outcome, refused } from '../../status.js';
import { isAvailable, judgeNewcomer } from '../../tracking.js';
import { reshape } from '../horizontal-scaling.js';
import {
  doing,
  placeOnce,
  type RebuildStatus,
  type RebuildTarget,
  rebuildTargetsOf,
} from './rebuild-target.js';

// A new pod joins under a new name, and only once it is available does the old one go offline.

export async function checkReplacement(rebuild: RebuildTarget): Promise<Outcome | undefined> {
  const { observed, target, entry, path } = rebuild;
  if (target.sharding) return refused(`${path}.inPlace must be true for sharding ${target.name}`);
  if (!replacementOf(rebuild))
    return refused(`${path}.instances: the template of ${rebuild.name} has no ordinal left for a new pod`);
  for (const pod of await observed.pods(target)) {
    const stays = !entry.instances.some(({ name }) => name === pod.metadata.name);
    if (stays && (await isAvailable(observed, target, pod))) return undefined;
  }
  return refused(`${path}.inPlace: no other pod of ${target.name} is available for a new one to copy from`);
}

export async function addReplacements(observed: ObservedState): Promise<Change[]> {
  const rebuilds = rebuildTargetsOf(observed).filter(({ entry }) => !entry.inPlace);
  const firsts = rebuilds.filter(({ index }) => index === 0);
  const scaling = observed.editCluster((target) => {
    for (const rebuild of firsts) reshape(target(rebuild.target.name).spec, shapesOf(rebuild).after, []);
  });
  if (scaling.length === 0) return [];

  const placing: Change[] = [];
  for (const { entry, target } of firsts) {
    const own = rebuilds.filter((rebuild) => rebuild.entry === entry);
    const nodes = own.map((rebuild) => [replacementOf(rebuild) ?? '', rebuild.targetNodeName] as const);
    placing.push(...(await placeOnce(observed, target.name, Object.fromEntries(nodes))));
  }
  return [...placing, ...scaling];
}

export async function trackReplacement(rebuild: RebuildTarget): Promise<RebuildStatus> {
  const { observed, name, target } = rebuild;
  const successor = replacementOf(rebuild) ?? '';
  // Upstream reads the new pod's name back from this message, so it keeps upstream's form.
  const say = (state: string): string => `Scaling out a new pod: ${successor}, status: ${state}`;

  if (target.spec.offlineInstances?.includes(name)) {
    const old = await observed.pod(name);
    if (!old) return { status: 'Succeed', message: say('Available') };
    const isToBeForced =
      observed.request.spec?.force && isDeleting(old) && old.metadata.deletionGracePeriodSeconds !== 0;
    const forcing = doing(`Delete pod ${name} at once`, [
      { do: 'delete', resource: pods, object: old, graceSeconds: 0 },
    ]);
    return { status: 'Processing', message: say('Available'), move: isToBeForced ? forcing.move : undefined };
  }

  if (!(await observed.instances(target)).some((instance) => instance.name === successor))
    return {
      status: 'Failed',
      message: `${say('Unavailable')}. Another writer has taken it out of the Cluster`,
    };
  const pod = await observed.pod(successor);
  const judgement = pod && (await judgeNewcomer(observed, target, pod, 'created'));
  if (judgement?.status === 'Failing')
    return { ...judgement, message: `${say('Unavailable')}. ${judgement.message}` };
  if (judgement?.status !== 'Succeed')
    return { ...judgement, status: 'Processing', message: say('Processing') };

  const retiring = observed.editCluster((edited) => {
    const { spec } = edited(target.name);
    const shape = resized(rebuild, spec, -1);
    reshape(spec, { ...shape, offlineInstances: [...(spec.offlineInstances ?? []), name] }, []);
  });
  return {
    ...doing(`Take pod ${name} offline, now that ${successor} is available`, retiring),
    message: say('Available'),
  };
}

/** The first of a template's pods to be rebuilt gets the first of its new names. */
function replacementOf(rebuild: RebuildTarget): string | undefined {
  const workload = workloadOf(rebuild);
  const { before, after } = shapesOf(rebuild);
  const isAlike = ({ name }: { name: string }): boolean =>
    templateNameOf(workload, name) === templateNameOf(workload, rebuild.name);
  const added = without(instancesOf(workload, after), instancesOf(workload, before)).filter(isAlike);
  return added[rebuild.entry.instances.slice(0, rebuild.index).filter(isAlike).length]?.name;
}

function shapesOf(rebuild: RebuildTarget): { before: Shape; after: Shape } {
  const { observed } = rebuild;
  const before: Shape = observed.last(rebuild.target.name) ?? rebuild.target.spec;
  const after = rebuild.entry.instances.reduce(
    (shape, { name }) => resized({ ...rebuild, name }, shape, 1),
    before,
  );
  return { before, after };
}

function resized(rebuild: RebuildTarget, shape: Shape, change: 1 | -1): Shape {
  const own = templateNameOf(workloadOf(rebuild), rebuild.name);
  return {
    replicas: replicasOf(shape) + change,
    instances: shape.instances?.map((template) =>
      template.name === own ? { ...template, replicas: replicasOf(template) + change } : template,
    ),
    offlineInstances: shape.offlineInstances,
  };
}

function workloadOf({ observed, target }: RebuildTarget): string {
  return `${observed.clusterName}-${target.name}`;
}
