import { counted } from '../../../api/core/words.js';
import type { FrozenSpec } from '../../../api/ops-request/wire.js';
import { instancesOf, replicasOf, type Shape, templateNameOf, templateReplicas } from '../instances.js';
import { failed, type Outcome, refused } from '../status.js';

// What a HorizontalScaling makes of a component. It works from the snapshot, so that repeating it adds nothing.

export type Scaling = NonNullable<FrozenSpec['horizontalScaling']>[number];

type Direction = Pick<NonNullable<Scaling['scaleIn']>, 'replicaChanges' | 'instances'>;

export interface Workload {
  /** `<cluster>-<component>` */
  name: string;
  before: Shape;
  /** Drops instance names that are not as the request claims, instead of failing. */
  lenient: boolean;
}

export function scaledShape(scaling: Scaling, workload: Workload): Shape {
  const { toOffline, toOnline } = namesToMove(scaling, workload);
  const offline = [...(workload.before.offlineInstances ?? []), ...toOffline].filter(
    (name) => !toOnline.includes(name),
  );
  // A name that goes online adds a replica only if the component then reaches as far as its ordinal.
  for (let reached = toOnline; ;) {
    const shape = shapeWith(scaling, workload, toOffline, reached, offline);
    if (reached.length === 0) return shape;
    const names = new Set(instancesOf(workload.name, shape).map(({ name }) => name));
    if (reached.every((name) => names.has(name))) return shape;
    reached = reached.filter((name) => names.has(name));
  }
}

export function checkScaling(scaling: Scaling, workload: Workload, path: string): Outcome | undefined {
  const { scaleIn, scaleOut } = scaling;
  const templates = workload.before.instances ?? [];
  const has = (name: string): boolean => templates.some((template) => template.name === name);
  const [going, coming] = [scaleIn?.onlineInstancesToOffline ?? [], scaleOut?.offlineInstancesToOnline ?? []];

  const both = going.find((name) => coming.includes(name));
  if (both) return refused(`${path}: instance ${both} is to go both offline and online`);
  const existing = scaleOut?.newInstances?.find(({ name }) => has(name));
  if (existing) return refused(`${path}.scaleOut.newInstances: template ${existing.name} already exists`);

  const { toOffline, toOnline } = namesToMove(scaling, workload);
  const directions = [
    ['scaleIn', scaleIn, toOffline, 0],
    ['scaleOut', scaleOut, toOnline, templateReplicas({ instances: scaleOut?.newInstances })],
  ] as const;
  for (const [field, direction, names, added] of directions) {
    const unknown = direction?.instances?.find(({ name }) => !has(name));
    if (unknown) return refused(`${path}.${field}.instances: there is no template ${unknown.name}`);
    const parts = sumOfParts(direction, names, workload) + added;
    if (parts > (direction?.replicaChanges ?? Infinity)) {
      return refused(
        `${path}.${field}.replicaChanges: ${direction?.replicaChanges ?? 0} is less than its parts, ${parts}`,
      );
    }
  }

  const tooMany = templates.find(
    (template) => changeOf(template.name, scaleIn, toOffline, workload) > replicasOf(template),
  );
  if (tooMany)
    return refused(
      `${path}.scaleIn.instances: template ${tooMany.name} has only ${counted(replicasOf(tooMany), 'replica')}`,
    );
  if ((scaleIn?.replicaChanges ?? 0) > replicasOf(workload.before)) {
    return refused(
      `${path}.scaleIn.replicaChanges: the component has only ${counted(replicasOf(workload.before), 'replica')}`,
    );
  }
  if (workload.lenient) return undefined;
  return (
    checkNames(going, toOffline, `${path}.scaleIn.onlineInstancesToOffline`, 'online') ??
    checkNames(coming, toOnline, `${path}.scaleOut.offlineInstancesToOnline`, 'offline')
  );
}

function checkNames(given: string[], valid: string[], field: string, state: string): Outcome | undefined {
  const twice = given.find((name, index) => given.indexOf(name) !== index);
  if (twice) return failed(`${field}: ${twice} is named twice`);
  const wrong = given.find((name) => !valid.includes(name));
  return wrong === undefined ? undefined : failed(`${field}: ${wrong} is not an ${state} instance`);
}

function namesToMove(
  { scaleIn, scaleOut }: Scaling,
  { name, before }: Workload,
): { toOffline: string[]; toOnline: string[] } {
  const among = (given: string[] = [], actual: string[] = []): string[] =>
    [...new Set(given)].filter((each) => actual.includes(each));
  const online = instancesOf(name, before).map((instance) => instance.name);
  return {
    toOffline: among(scaleIn?.onlineInstancesToOffline, online),
    toOnline: among(scaleOut?.offlineInstancesToOnline, before.offlineInstances),
  };
}

function shapeWith(
  scaling: Scaling,
  workload: Workload,
  going: string[],
  coming: string[],
  offline: string[],
): Shape {
  const { scaleIn, scaleOut } = scaling;
  const { before } = workload;
  const added = scaleOut?.newInstances ?? [];
  const out =
    scaleOut?.replicaChanges ??
    sumOfParts(scaleOut, coming, workload) + templateReplicas({ instances: added });
  const instances = (before.instances ?? []).map((template) => {
    const change =
      changeOf(template.name, scaleOut, coming, workload) - changeOf(template.name, scaleIn, going, workload);
    return { ...template, replicas: replicasOf(template) + change };
  });
  return {
    replicas: replicasOf(before) + out - (scaleIn?.replicaChanges ?? sumOfParts(scaleIn, going, workload)),
    instances: [...instances, ...added],
    offlineInstances: offline,
  };
}

/** A template changes by its listed amount, or else by the number of its instances that are named. */
function changeOf(
  template: string,
  direction: Direction | undefined,
  names: string[],
  workload: Workload,
): number {
  const listed = direction?.instances?.find(({ name }) => name === template);
  return (
    listed?.replicaChanges ?? names.filter((name) => templateNameOf(workload.name, name) === template).length
  );
}

function sumOfParts(direction: Direction | undefined, names: string[], workload: Workload): number {
  const plain = '';
  const templates = [plain, ...(workload.before.instances ?? []).map(({ name }) => name)];
  return templates.reduce((total, template) => total + changeOf(template, direction, names, workload), 0);
}
