import { basicsOf, firstRefusal, namesOf, type Operation, snapshotOf } from '../operations/operation.js';
import { checkResources, only, verticalScaling as current } from '../operations/vertical-scaling.js';
import { rememberPods } from '../tracking.js';
import { ofReplacement } from './tracking.js';

export const verticalScaling: Operation = {
  ...basicsOf(current),
  check: (scene) => firstRefusal('spec.verticalScaling', scene.orders.verticalScaling, checkResources),
  remember: rememberPods,

  snapshot: (scene) =>
    snapshotOf(
      namesOf(scene.orders.verticalScaling).map((name) => {
        const { resources, classDefRef } = scene.target(name).spec;
        return [name, { ...only(resources), classDefRef }];
      }),
    ),

  write: (scene) => ({
    changes: scene.editCluster((target) => {
      for (const entry of scene.orders.verticalScaling ?? []) {
        const { spec } = target(entry.componentName);
        // A class overrules resources, so stating them must clear it.
        spec.classDefRef = entry.classDefRef ?? { class: '' };
        if (!entry.classDefRef) spec.resources = { ...spec.resources, ...only(entry) };
      }
    }),
  }),

  undo: (scene) =>
    scene.editCluster((target) => {
      for (const { name, spec } of namesOf(scene.orders.verticalScaling).map(target)) {
        spec.classDefRef = scene.last(name)?.classDefRef;
        spec.resources = { ...spec.resources, ...only(scene.last(name)) };
      }
    }),

  track: (scene) =>
    ofReplacement(
      scene,
      namesOf(scene.orders.verticalScaling),
      scene.isCancelling ? 'scaled back' : 'scaled',
    ),
};
