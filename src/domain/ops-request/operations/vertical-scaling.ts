import type { Change } from '../../../api/core/change.js';
import type { Pod } from '../../../api/core/objects.js';
import { compareQuantities, LEAST_SIZE, type Quantity } from '../../../api/core/quantity.js';
import type { FrozenSpec, Resources } from '../../../api/ops-request/wire.js';
import type { Instance } from '../instances.js';
import type { ObservedState, Target } from '../observed.js';
import { ofRollout, trackRolling } from '../rollout.js';
import { type Outcome, refused } from '../status.js';
import { undoneBy } from '../summary.js';
import { firstRefusal, namedIn, namesOf, type Operation, snapshotOf, UP } from './operation.js';

type Entry = NonNullable<FrozenSpec['verticalScaling']>[number];

const FIELD = 'spec.verticalScaling';
const KINDS = ['requests', 'limits'] as const;

export const verticalScaling: Operation = {
  field: 'verticalScaling',
  startCondition: { type: 'VerticalScaling', reason: 'VerticalScalingStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  canRepair: true,
  components: (spec) => namedIn('verticalScaling', spec.verticalScaling),
  supersedes: ({ type }) => type === 'VerticalScaling',

  check: (observed) =>
    firstRefusal(
      FIELD,
      entriesOf(observed),
      async (entry, path) =>
        checkResources(entry, path) ?? firstRefusal(`${path}.instances`, entry.instances, checkResources),
    ),

  checkAtTurn: (observed) =>
    firstRefusal(FIELD, entriesOf(observed), ({ componentName, instances }, path) =>
      firstRefusal(`${path}.instances`, instances, ({ name }, field) =>
        observed.target(componentName).spec.instances?.some((template) => template.name === name)
          ? undefined
          : refused(`${field}.name: component ${componentName} has no instance template ${name}`),
      ),
    ),

  snapshot: (observed) =>
    snapshotOf(observed, entriesOf(observed), ({ spec: { resources, instances } }, entry) => {
      const named = instances
        ?.filter(({ name }) => templateIn(entry, name))
        .map(({ name, resources }) => ({ name, resources }));
      return { ...only(resources), instances: named?.length ? named : undefined };
    }),

  write: (observed) => ({
    changes: setResources(observed, (entry, template) => only(templateIn(entry, template) ?? entry)),
  }),

  undo: (observed) =>
    setResources(observed, (entry, template) => only(formerResources(observed, entry, template))),

  async track(observed) {
    const { changes = [] } = observed.isCancelling ? {} : await verticalScaling.write(observed);
    const entries = entriesOf(observed);
    const itemsOf = async (target: Target): ReturnType<typeof trackRolling> => {
      const { name } = target;
      const entry = entries.find(({ componentName }) => componentName === name) ?? { componentName: name };
      const inherits = ({ template }: Instance): boolean => isEmpty(template?.resources);
      const affected = (await observed.instances(target)).filter(
        (instance) =>
          templateIn(entry, instance.template?.name) ?? (setsOwn(observed, entry) && inherits(instance)),
      );
      const isApplied = (pod: Pod, instance: Instance): boolean => {
        const template = instance.template?.name;
        const own = templateIn(entry, template);
        const asked = isEmpty(own) ? entry : own;
        const former = formerResources(observed, entry, own && template);
        const inherited = isEmpty(former) ? (observed.last(name) ?? {}) : former;
        const [wanted = {}, replaced = {}] = observed.isCancelling ? [inherited, asked] : [asked, inherited];
        const goal = isEmpty(wanted) && !observed.isCancelling ? (target.spec.resources ?? {}) : wanted;
        return hasResources(pod, goal, replaced);
      };
      const done = observed.isCancelling ? 'scaled back' : 'scaled';
      return trackRolling(observed, target, affected, { done, isApplied, isUndone: changes.length > 0 });
    };
    const awaited = namesOf(entries.filter((entry) => setsOwn(observed, entry)));
    return ofRollout(observed, namesOf(entries), itemsOf, awaited);
  },
};

function entriesOf({ frozenSpec }: ObservedState): Entry[] {
  return frozenSpec.verticalScaling ?? [];
}

/** The API takes no resources to mean no change, but an undo must be able to go back to none: `requests: {}`. */
function setsOwn({ request }: ObservedState, entry: Entry): boolean {
  return !isEmpty(entry) || (entry.requests !== undefined && undoneBy(request) !== undefined);
}

function templateIn({ instances }: Entry, name: string | undefined): Resources | undefined {
  return instances?.find((template) => template.name === name);
}

function formerResources(
  observed: ObservedState,
  { componentName }: Entry,
  template: string | undefined,
): Resources | undefined {
  const last = observed.last(componentName);
  return template === undefined ? last : last?.instances?.find(({ name }) => name === template)?.resources;
}

/** Replaces the resources of what each entry names: its component if it gives any for it, and its templates. */
function setResources(
  observed: ObservedState,
  resourcesOf: (entry: Entry, template?: string) => Resources,
): Change[] {
  return observed.editCluster((target) => {
    for (const entry of entriesOf(observed)) {
      const { spec } = target(entry.componentName);
      if (setsOwn(observed, entry)) spec.resources = { ...spec.resources, ...resourcesOf(entry) };
      for (const template of spec.instances?.filter(({ name }) => templateIn(entry, name)) ?? []) {
        const resources = resourcesOf(entry, template.name);
        template.resources = isEmpty(resources) ? undefined : { ...template.resources, ...resources };
      }
    }
  });
}

export function only(resources: Resources | undefined): Resources {
  const [requests, limits] = KINDS.map((kind) =>
    Object.keys(resources?.[kind] ?? {}).length > 0 ? resources?.[kind] : undefined,
  );
  return { requests, limits };
}

function isEmpty(resources: Resources | undefined): boolean {
  return KINDS.every((kind) => Object.keys(resources?.[kind] ?? {}).length === 0);
}

export function checkResources(resources: Resources, path: string): Outcome | undefined {
  for (const kind of KINDS) {
    for (const [name, quantity] of Object.entries(resources[kind] ?? {})) {
      const field = `${path}.${kind}.${name}`;
      if (!/^(cpu|memory|hugepages-.+)$/.test(name))
        return refused(`${field}: only cpu, memory and hugepages-* can be scaled`);
      if (compareQuantities(quantity, 0) < 0) return refused(`${field}: ${quantity} is negative`);
      const isTiny = compareQuantities(quantity, 0) > 0 && compareQuantities(quantity, LEAST_SIZE) < 0;
      if (kind === 'limits' && name === 'memory' && isTiny)
        return refused(`${field}: no container can start in ${quantity} bytes; give a unit, as in 512Mi`);
      const limit = resources.limits?.[name];
      if (limit !== undefined && compareQuantities(quantity, limit) > 0) {
        return refused(`${field}: ${quantity} is above its limit of ${limit}`);
      }
    }
  }
  return undefined;
}

/** A value that only `replaced` has must have gone too. It need not be absent, since a LimitRange may fill it in. */
function hasResources({ spec }: Pod, wanted: Resources, replaced: Resources): boolean {
  const actual = spec.containers[0]?.resources;
  // A request that is left out equals its limit.
  const valuesOf = (
    { requests, limits }: Resources,
    kind: 'requests' | 'limits',
  ): Record<string, Quantity> => (kind === 'requests' ? { ...limits, ...requests } : { ...limits });
  return KINDS.every((kind) => {
    const [now, goal, old] = [valuesOf(actual ?? {}, kind), valuesOf(wanted, kind), valuesOf(replaced, kind)];
    const equals = (name: string, value: Quantity | undefined): boolean =>
      compareQuantities(now[name], value) === 0;
    return Object.keys({ ...old, ...goal }).every((name) =>
      name in goal ? equals(name, goal[name]) : equals(name, 0) || !equals(name, old[name]),
    );
  });
}
