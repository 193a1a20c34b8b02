import { refused } from '../../status.js';
import { isAvailable, type Item, rememberPods } from '../../tracking.js';
import { checkNameFitsLabel } from '../created.js';
import { firstRefusal, type Move, namedIn, type Operation, snapshotOf } from '../operation.js';
import { checkInPlace, trackInPlace } from './in-place.js';
import { type RebuildStatus, type RebuildTarget, rebuildTargetsOf } from './rebuild-target.js';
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
  components: (spec) => namedIn('rebuildFrom', spec.rebuildFrom),

  check: async (observed) =>
    checkNameFitsLabel(observed) ??
    firstRefusal(FIELD, observed.frozenSpec.rebuildFrom, ({ instances }, path) => {
      if (instances.length === 0) return refused(`${path}.instances is empty`);
      const twice = instances.find(
        ({ name }, index) => instances.findIndex((each) => each.name === name) < index,
      );
      return twice && refused(`${path}.instances: ${twice.name} is named twice`);
    }),

  async checkAtTurn(observed) {
    const rebuilds = rebuildTargetsOf(observed);
    for (const rebuild of rebuilds) {
      const { name, target, path, entry } = rebuild;
      const pod = await observed.pod(name);
      const isInstance = (await observed.instances(target)).some((instance) => instance.name === name);
      if (!pod || !isInstance) return refused(`${path}.instances: ${target.name} has no pod ${name}`);
      if (!observed.request.spec?.force) {
        if (target.phase !== 'Failed' && target.phase !== 'Updating')
          return refused(
            `${path}.componentName: ${target.name} is neither Failed nor Updating. Set spec.force to rebuild anyway`,
          );
        if (await isAvailable(observed, target, pod))
          return refused(`${path}.instances: pod ${name} is available. Set spec.force to rebuild it anyway`);
      }
      const refusal = await (entry.inPlace ? checkInPlace(rebuild, rebuilds) : checkReplacement(rebuild));
      if (refusal) return refusal;
    }
    return undefined;
  },

  snapshot: (observed) =>
    snapshotOf(observed, observed.frozenSpec.rebuildFrom, ({ spec }) => {
      const { replicas, instances, offlineInstances } = spec;
      return { replicas, instances, offlineInstances };
    }),

  remember: rememberPods,
  write: async (observed) => ({ changes: await addReplacements(observed) }),

  async track(observed) {
    const items: Item[] = [];
    const statuses: RebuildStatus[] = [];
    for (const rebuild of rebuildTargetsOf(observed)) {
      const rebuildStatus = await rebuildStatusOf(rebuild);
      const { status, message, recheckAt } = rebuildStatus;
      const objectKey = `Pod/${rebuild.name}`;
      items.push({ component: rebuild.target.name, objectKey, status, message, recheckAt });
      statuses.push(rebuildStatus);
    }
    const midway = statuses.filter(({ isMidway }) => isMidway);
    const moves: Move[] = [...midway, ...statuses].flatMap(({ move }) => move ?? []);
    const warnings = (observed.frozenSpec.rebuildFrom ?? [])
      .filter(({ inPlace, backupName }) => !inPlace && backupName)
      .map(({ backupName = '' }) => ({
        reason: 'BackupNotUsed',
        message: `Backup ${backupName} is not used, since only a rebuild with inPlace restores one`,
      }));
    return { items, move: moves[0], isMidway: midway.length > 0, warnings };
  },
};

/** An outcome stands, so that nothing is ever rebuilt twice. */
async function rebuildStatusOf(rebuild: RebuildTarget): Promise<RebuildStatus> {
  const { status, message = '' } = rebuild.observed.detail(rebuild.target.name, `Pod/${rebuild.name}`) ?? {};
  if (status === 'Succeed' || status === 'Failed') return { status, message };
  return rebuild.entry.inPlace ? trackInPlace(rebuild) : trackReplacement(rebuild);
}
