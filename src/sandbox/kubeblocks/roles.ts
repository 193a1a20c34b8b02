import { mark } from '../../api/core/change.js';
import type { Pod } from '../../api/core/objects.js';
import type { Member } from './members.js';
import { isServing } from './pods.js';
import { Label } from './wire.js';
import type { Step } from './world.js';

/** Labels each ready pod: one with the definition's first role, and the rest with its last. */
export async function syncRoles(
  step: Step,
  { name, definition, component, instances }: Member,
): Promise<void> {
  const { cluster, stores, leaders } = step;
  const { roles = [] } = definition.spec;
  const chosen = leaders.get(component.metadata.uid);
  const leader = (instances.find((instance) => instance.name === chosen) ?? instances[0])?.name;
  const leads = ({ metadata }: Pod): boolean => metadata.name === leader;

  const serving = stores.pods.of(cluster, name).filter((pod) => isServing(pod) && !stores.pods.isGoing(pod));
  // The leader last, so that there are never two.
  for (const pod of serving.toSorted((a, b) => Number(leads(a)) - Number(leads(b)))) {
    const role = roles.at(leads(pod) ? 0 : -1)?.name;
    if (!role || pod.metadata.labels?.[Label.role] === role) continue;
    await stores.pods.edit(pod, (copy) => mark(copy, 'labels', { [Label.role]: role }));
  }
}
