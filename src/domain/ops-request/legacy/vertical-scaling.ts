import {
  basicsOf,
  editing,
  firstRefusal,
  namesOf,
  type Operation,
  snapshotOf,
} from '../operations/operation.js';
import { checkResources, only, verticalScaling as current } from '../operations/vertical-scaling.js';
import { rememberPods } from '../tracking.js';
import { ofReplacement } from './tracking.js';

export const verticalScaling: Operation = {
  ...basicsOf(current),
  check: (observed) =>
    firstRefusal('spec.verticalScaling', observed.frozenSpec.verticalScaling, checkResources),
  remember: rememberPods,

  snapshot: (observed) =>
    snapshotOf(observed, observed.frozenSpec.verticalScaling, ({ spec }) => ({
      ...only(spec.resources),
      classDefRef: spec.classDefRef,
    })),

  write: editing((observed, target) => {
    for (const entry of observed.frozenSpec.verticalScaling ?? []) {
      const { spec } = target(entry.componentName);
      // A class overrules resources, so stating them must clear it.
      spec.classDefRef = entry.classDefRef ?? { class: '' };
      if (!entry.classDefRef) spec.resources = { ...spec.resources, ...only(entry) };
    }
  }),

  undo: (observed) =>
    observed.editCluster((target) => {
      for (const { name, spec } of namesOf(observed.frozenSpec.verticalScaling).map(target)) {
        spec.classDefRef = observed.last(name)?.classDefRef;
        spec.resources = { ...spec.resources, ...only(observed.last(name)) };
      }
    }),

  track: (observed) =>
    ofReplacement(
      observed,
      namesOf(observed.frozenSpec.verticalScaling),
      observed.isCancelling ? 'scaled back' : 'scaled',
    ),
};
