import { z } from 'zod';
import { parseJson } from './core/annotations.js';
import type { KubeObject } from './core/meta.js';

/** On the Lease, where the leader says what its installation does. `sandglass doctor` reads it. */
export const SERVES = 'sandglass.dev/serves';
/** On the Lease: the latest time without an outage, as `<since>/<until>`. */
export const WATCHED = 'sandglass.dev/watched';
/** On the Lease: how far each of the leader's watches has been delivered. */
export const CHECKPOINT = 'sandglass.dev/checkpoint';
/** On the Lease: the replica that polls the leader's task queue. A leader of the first release does not. */
export const POLLED_BY = 'sandglass.dev/polled-by';

const schema = z.object({
  clusterId: z.string(),
  /** By `kindKeyOf`. */
  kinds: z.array(z.string()),
  namespaces: z.array(z.string()).optional(),
  user: z.object({ username: z.string(), groups: z.array(z.string()).optional() }).optional(),
  kruiseRollouts: z.string(),
  traffic: z.boolean().optional(),
  /** With the mistake in the file, if it is being ignored for one. */
  notifications: z.object({ receivers: z.array(z.string()), problem: z.string().optional() }).optional(),
});

export type Installation = z.infer<typeof schema>;

export function installationOf({ metadata }: KubeObject): Installation | undefined {
  return schema.safeParse(parseJson(metadata.annotations?.[SERVES])).data;
}

/** On a Node, by its administrator: an agent runs there outside any pod. */
export const EXTERNAL_AGENT = 'sandglass.dev/external-agent';
