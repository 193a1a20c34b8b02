import { type ActivityDependencies, createActivities } from '../activities/engine/activities.js';
import type { Steps } from '../activities/engine/context.js';
import type { KubeObject } from '../api/core/meta.js';
import type { Activities } from '../api/request.js';
import type { Janitor } from '../janitor/controller.js';
import { type Descriptor, selectKinds } from '../kinds/descriptor.js';
import { DESCRIPTORS } from '../kinds/index.js';
import type { Routes } from '../watchers/routes.js';

/** A kind, with the operator's part loaded. */
export interface Kind extends Descriptor {
  routes: Routes;
  createActivities: (dependencies: ActivityDependencies) => Activities;
  janitor?: Janitor;
}

export const KINDS: readonly Kind[] = await Promise.all(DESCRIPTORS.map(load));

/** Those of the selected kinds that may be served, given the opt-in flags that are set. */
export function servedKinds(names: string[] | undefined, optIns: string[]): readonly Kind[] {
  const selected = selectKinds(KINDS, names);
  const served = selected.filter(({ optIn }) => optIn === undefined || optIns.includes(optIn));
  const refused = names && selected.find((each) => !served.some(({ name }) => name === each.name));
  if (refused) throw new Error(`--kinds: ${refused.name} is served only with ${refused.optIn ?? ''}`);
  const lonely = served.find(
    ({ needs }) => needs !== undefined && !served.some(({ name }) => name === needs),
  );
  if (lonely) throw new Error(`--kinds: ${lonely.name} is served only with ${lonely.needs ?? ''}`);
  return served;
}

async function load(descriptor: Descriptor): Promise<Kind> {
  const { routes, steps, janitor } = await descriptor.operator();
  return {
    ...descriptor,
    routes,
    janitor,
    createActivities: (dependencies) =>
      createActivities(routes.kind, steps as Steps<KubeObject>, dependencies),
  };
}
