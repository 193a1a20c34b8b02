import type { Scene } from '../../scene.js';
import { refused } from '../../status.js';
import { isAvailable, type Item, rememberPods } from '../../tracking.js';
import { checkNameFitsLabel } from '../created.js';
import { firstRefusal, type Move, namedIn, namesOf, type Operation, snapshotOf } from '../operation.js';
import { checkInPlace, trackInPlace } from './in-place.js';
import { type Course, type Patient, patientsOf } from './patient.js';
import { addReplacements, checkReplacement, trackReplacement } from './replacement.js';

const FIELD = 'spec.rebuildFrom';

/** Gives broken pods new data: as new pods beside them, or under their own names on new volumes. */
export const rebuildInstance: Operation = {
  field: 'rebuildFrom',
  startCondition: { type: 'InstancesRebuilding', reason: 'StartToRebuildInstances' },
  lane: 'cluster',
  clusterPhases: ['Abnormal', 'Failed', 'Updating'],
  afterTimeout:
    'The rebuild goes no further. Pods and volumes that it has made stay, and its items say how far it got',
  components: (orders) => namedIn('rebuildFrom', orders.rebuildFrom),

  check: async (scene) =>
    checkNameFitsLabel(scene) ??
    firstRefusal(FIELD, scene.orders.rebuildFrom, ({ instances }, path) => {
      if (instances.length === 0) return refused(`${path}.instances is empty`);
      const twice = instances.find(
        ({ name }, index) => instances.findIndex((each) => each.name === name) < index,
      );
      return twice && refused(`${path}.instances: ${twice.name} is named twice`);
    }),

  async checkAtTurn(scene) {
    const patients = patientsOf(scene);
    for (const patient of patients) {
      const { name, target, path, entry } = patient;
      const pod = await scene.pod(name);
      const isInstance = (await scene.instances(target)).some((instance) => instance.name === name);
      if (!pod || !isInstance) return refused(`${path}.instances: ${target.name} has no pod ${name}`);
      if (!scene.request.spec?.force) {
        if (target.phase !== 'Failed' && target.phase !== 'Updating')
          return refused(
            `${path}.componentName: ${target.name} is neither Failed nor Updating. Set spec.force to rebuild anyway`,
          );
        if (await isAvailable(scene, target, pod))
          return refused(`${path}.instances: pod ${name} is available. Set spec.force to rebuild it anyway`);
      }
      const refusal = await (entry.inPlace
        ? checkInPlace(scene, patient, patients)
        : checkReplacement(scene, patient));
      if (refusal) return refusal;
    }
    return undefined;
  },

  snapshot: (scene) =>
    snapshotOf(
      namesOf(scene.orders.rebuildFrom).map((name) => {
        const { replicas, instances, offlineInstances } = scene.target(name).spec;
        return [name, { replicas, instances, offlineInstances }];
      }),
    ),

  remember: rememberPods,
  write: async (scene) => ({ changes: await addReplacements(scene) }),

  async track(scene) {
    const items: Item[] = [];
    const courses: Course[] = [];
    for (const patient of patientsOf(scene)) {
      const course = await courseOf(scene, patient);
      const { status, message, recheckAt } = course;
      items.push({
        component: patient.target.name,
        objectKey: `Pod/${patient.name}`,
        status,
        message,
        recheckAt,
      });
      courses.push(course);
    }
    const midway = courses.filter(({ isMidway }) => isMidway);
    const moves: Move[] = [...midway, ...courses].flatMap(({ move }) => move ?? []);
    const warnings = (scene.orders.rebuildFrom ?? [])
      .filter(({ inPlace, backupName }) => !inPlace && backupName)
      .map(({ backupName = '' }) => ({
        reason: 'BackupNotUsed',
        message: `Backup ${backupName} is not used, since only a rebuild with inPlace restores one`,
      }));
    return { items, move: moves[0], isMidway: midway.length > 0, warnings };
  },
};

/** An outcome stands, so that nothing is ever rebuilt twice. */
async function courseOf(scene: Scene, patient: Patient): Promise<Course> {
  const { status, message = '' } =
    scene.reported(patient.target.name).find(({ objectKey }) => objectKey === `Pod/${patient.name}`) ?? {};
  if (status === 'Succeed' || status === 'Failed') return { status, message };
  return patient.entry.inPlace ? trackInPlace(scene, patient) : trackReplacement(scene, patient);
}
