import type { ApiResource, KubeObject, ObjectMeta } from '../../src/api/core/meta.js';
import { policyBindings, validatingPolicies } from '../../src/api/core/admission.js';
import type { Reader } from '../../src/api/core/change.js';
import { timestamp } from '../../src/api/core/time.js';
import { WINDOW_GUARD } from '../../src/api/maintenance-window/wire.js';
import { RUNBOOK_GUARDS } from '../../src/api/runbook/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import type { StepContext } from '../../src/domain/decision.js';

// For the tables: a cluster that is a list of objects, in which the admission policies are in force.

export const NOON = Date.parse('2030-06-05T12:00:00Z');

export type Objects = [ApiResource, KubeObject][];

export function named(name: string, more?: Partial<ObjectMeta>): ObjectMeta {
  const creationTimestamp = '2030-01-01T00:00:00Z';
  return {
    namespace: 'shop',
    name,
    uid: `uid-${name}`,
    resourceVersion: '1',
    generation: 1,
    creationTimestamp,
    ...more,
  };
}

const GUARDS: Objects = [...Object.values(RUNBOOK_GUARDS), WINDOW_GUARD].flatMap((name): Objects => {
  const metadata = named(name, { creationTimestamp: timestamp(0) });
  const binding = { metadata, spec: { policyName: name, validationActions: ['Deny'] } };
  return [
    [validatingPolicies, { metadata }],
    [policyBindings, binding],
  ];
});

/** Its lists know no selectors. */
export function readerOf(objects: Objects): Reader {
  const list = <T extends KubeObject>({ plural, apiVersion }: ApiResource<T>) =>
    [...GUARDS, ...objects]
      .filter(([resource]) => resource.plural === plural && resource.apiVersion === apiVersion)
      .map(([, object]) => object as T);
  return {
    list: (resource) => Promise.resolve(list(resource)),
    find: (resource, { name, uid }) =>
      Promise.resolve(
        list(resource).find(
          ({ metadata }) => metadata.name === name && (uid ?? metadata.uid) === metadata.uid,
        ),
      ),
  };
}

export function contextOf<T extends KubeObject, S>(
  object: T,
  state: S,
  objects: Objects,
  now: number,
  watchingSince = 0,
) {
  const observed = {
    reader: readerOf(objects),
    dryRun: () => Promise.resolve(undefined),
    measure: () => Promise.resolve([]),
    watchingSince: () => Promise.resolve(watchingSince),
  };
  const needs = (changes: unknown[]) => changes.length > 0;
  const rest = { now, settings: DEFAULT_SETTINGS, isQuiet: false, needs };
  return { object, state: structuredClone(state), observed, ...rest } satisfies StepContext<T, S>;
}
