import type { Model } from '../../src/activities/engine/model.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import type { Decide, StepContext } from '../../src/domain/decision.js';

export interface Given {
  /** The rest of the cluster. */
  objects?: [ApiResource, KubeObject][];
  now: number;
  isQuiet?: boolean;
}

/** What a rule decides for a request, in a cluster that is a list of objects and can only be read. */
export async function decide<C extends StepContext, R>(
  model: Model<C, R>,
  rule: Decide<C, R>,
  object: C['object'],
  { objects = [], now, isQuiet = false }: Given,
) {
  const list = ({ plural }: ApiResource, { labels = {} }: { labels?: Record<string, string> } = {}) =>
    objects
      .filter(([resource]) => resource.plural === plural)
      .map(([, each]) => each)
      .filter(({ metadata }) =>
        Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value),
      );
  const kube = {
    list: (...selection: Parameters<typeof list>) => Promise.resolve(list(...selection)),
    find: (resource: ApiResource, { name }: { name: string }) =>
      Promise.resolve(list(resource).find(({ metadata }) => metadata.name === name)),
    now: () => now,
  };
  const settings = DEFAULT_SETTINGS;
  const context = { kube, ref: object.metadata, now, settings } as never;
  const guarded = await model.guard?.(object, context);
  if (guarded) return guarded;
  const state = model.load(object);
  const observed = await model.observe(object, state, context);
  const needs = (changes: unknown[]) => changes.length > 0;
  return rule({ object, state, observed, now, settings, isQuiet, needs } as C);
}
