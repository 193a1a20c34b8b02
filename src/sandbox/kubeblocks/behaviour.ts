import type { Cluster } from '../../api/ops-request/kubeblocks.js';

export const PREFIX = 'sandbox.sandglass.dev/';

/** No data moves. This annotation on a claim, its volume or a pod says whose would have: `<backup>/<pod>`. */
export const DATA = `${PREFIX}data`;

/** How the stand-in treats one Cluster. Durations are in milliseconds. */
export interface Behaviour {
  /** From a change of the spec until any pod or phase reacts. */
  lag: number;
  /** From the start of a pod until it is ready. */
  podTime: number;
  /** A new or grown volume's capacity is a multiple of this quantity. */
  roundUp?: string;
  /** `fail`, `ignore`, `hang` or `hold`. */
  switchover?: string;
  /** `hold` or `fail`, for Backups, Restores and Parameters. `hold` also stalls growing volumes. */
  tasks?: string;
}

export function behaviourOf({ metadata: { annotations } }: Cluster): Behaviour {
  const value = (key: string): string | undefined => annotations?.[PREFIX + key];
  const duration = (key: string): number => (/^\d+$/.test(value(key) ?? '') ? Number(value(key)) : 0);
  return {
    lag: duration('lag'),
    podTime: duration('pod-time'),
    roundUp: value('round-up'),
    switchover: value('switchover'),
    tasks: value('tasks'),
  };
}
