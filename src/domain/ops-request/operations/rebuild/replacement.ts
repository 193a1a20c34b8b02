import type { Change } from '../../../../api/core/change.js';
import { isDeleting } from '../../../../api/core/meta.js';
import { pods } from '../../../../api/core/objects.js';
import { instancesOf, replicasOf, type Shape, templateNameOf } from '../../instances.js';
import type { Scene } from '../../scene.js';
import { type Ending, refused } from '../../status.js';
import { isAvailable, judgeNewcomer } from '../../tracking.js';
import { reshape } from '../horizontal-scaling.js';
import { type Course, doing, type Patient, patientsOf, placeOnce } from './patient.js';

// A new pod joins under a new name, and only once it is available does the old one go offline.

export async function checkReplacement(scene: Scene, patient: Patient): Promise<Ending | undefined> {
  const { target, entry, path } = patient;
  if (target.sharding) return refused(`${path}.inPlace must be true for sharding ${target.name}`);
  if (!replacementOf(scene, patient))
    return refused(`${path}.instances: the template of ${patient.name} has no ordinal left for a new pod`);
  for (const pod of await scene.pods(target)) {
    const stays = !entry.instances.some(({ name }) => name === pod.metadata.name);
    if (stays && (await isAvailable(scene, target, pod))) return undefined;
  }
  return refused(`${path}.inPlace: no other pod of ${target.name} is available for a new one to copy from`);
}

export async function addReplacements(scene: Scene): Promise<Change[]> {
  const patients = patientsOf(scene).filter(({ entry }) => !entry.inPlace);
  const firsts = patients.filter(({ index }) => index === 0);
  const scaling = scene.editCluster((target) => {
    for (const patient of firsts)
      reshape(target(patient.target.name).spec, shapesOf(scene, patient).after, []);
  });
  if (scaling.length === 0) return [];

  const placing: Change[] = [];
  for (const { entry, target } of firsts) {
    const own = patients.filter((patient) => patient.entry === entry);
    const nodes = own.map(
      (patient) => [replacementOf(scene, patient) ?? '', patient.targetNodeName] as const,
    );
    placing.push(...(await placeOnce(scene, target.name, Object.fromEntries(nodes))));
  }
  return [...placing, ...scaling];
}

export async function trackReplacement(scene: Scene, patient: Patient): Promise<Course> {
  const { name, target } = patient;
  const successor = replacementOf(scene, patient) ?? '';
  // Upstream reads the new pod's name back from this message, so it keeps upstream's form.
  const say = (state: string): string => `Scaling out a new pod: ${successor}, status: ${state}`;

  if (target.spec.offlineInstances?.includes(name)) {
    const old = await scene.pod(name);
    if (!old) return { status: 'Succeed', message: say('Available') };
    const isToBeForced =
      scene.request.spec?.force && isDeleting(old) && old.metadata.deletionGracePeriodSeconds !== 0;
    const forcing = doing(`Delete pod ${name} at once`, [
      { do: 'delete', resource: pods, object: old, graceSeconds: 0 },
    ]);
    return { status: 'Processing', message: say('Available'), move: isToBeForced ? forcing.move : undefined };
  }

  if (!(await scene.instances(target)).some((instance) => instance.name === successor))
    return {
      status: 'Failed',
      message: `${say('Unavailable')}. Another writer has taken it out of the Cluster`,
    };
  const pod = await scene.pod(successor);
  const judgement = pod && (await judgeNewcomer(scene, target, pod, 'created'));
  if (judgement?.status === 'Failing')
    return { ...judgement, message: `${say('Unavailable')}. ${judgement.message}` };
  if (judgement?.status !== 'Succeed')
    return { ...judgement, status: 'Processing', message: say('Processing') };

  const retiring = scene.editCluster((edited) => {
    const { spec } = edited(target.name);
    const shape = resized(scene, patient, spec, -1);
    reshape(spec, { ...shape, offlineInstances: [...(spec.offlineInstances ?? []), name] }, []);
  });
  return {
    ...doing(`Take pod ${name} offline, now that ${successor} is available`, retiring),
    message: say('Available'),
  };
}

/** The first of a template's pods to be rebuilt gets the first of its new names. */
function replacementOf(scene: Scene, patient: Patient): string | undefined {
  const workload = workloadOf(scene, patient);
  const { before, after } = shapesOf(scene, patient);
  const had = new Set(instancesOf(workload, before).map(({ name }) => name));
  const isAlike = ({ name }: { name: string }): boolean =>
    templateNameOf(workload, name) === templateNameOf(workload, patient.name);
  const added = instancesOf(workload, after).filter(
    (instance) => !had.has(instance.name) && isAlike(instance),
  );
  return added[patient.entry.instances.slice(0, patient.index).filter(isAlike).length]?.name;
}

function shapesOf(scene: Scene, patient: Patient): { before: Shape; after: Shape } {
  const before: Shape = scene.last(patient.target.name) ?? patient.target.spec;
  const after = patient.entry.instances.reduce(
    (shape, { name }) => resized(scene, { ...patient, name }, shape, 1),
    before,
  );
  return { before, after };
}

function resized(scene: Scene, patient: Patient, shape: Shape, change: 1 | -1): Shape {
  const own = templateNameOf(workloadOf(scene, patient), patient.name);
  return {
    replicas: replicasOf(shape) + change,
    instances: shape.instances?.map((template) =>
      template.name === own ? { ...template, replicas: replicasOf(template) + change } : template,
    ),
    offlineInstances: shape.offlineInstances,
  };
}

function workloadOf({ clusterName }: Scene, { target }: Patient): string {
  return `${clusterName}-${target.name}`;
}
