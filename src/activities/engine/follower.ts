import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Follow } from '../../domain/decision.js';
import type { KubeClient } from '../../kube/client.js';
import { untilChanged } from '../../kube/until-changed.js';

/** Steps that follow, of whatever kind, must leave most of the worker's slots to other requests. */
const FOLLOWERS_AT_MOST = 32;
let followers = 0;

/** Waits between the passes of one step. */
export class Follower {
  #quietForMs = 0;
  #last?: { result: unknown; milestone?: number };

  constructor(private readonly kube: KubeClient) {}

  hasPassedMilestone({ milestone }: Follow): boolean {
    return this.#last !== undefined && this.#last.milestone !== milestone;
  }

  /** Resolves to whether it is quiet, as it also counts when there is no slot to follow in. */
  async wait(follow: Follow, result: unknown, passMs: number): Promise<boolean> {
    const { resource, object, quietMs, everyMs = quietMs, milestone } = follow;
    if (!isDeepStrictEqual(result, this.#last?.result)) this.#quietForMs = 0;
    this.#last = { result, milestone };
    if (followers >= FOLLOWERS_AT_MOST && !follow.evenIfBusy) return true;
    followers++;
    try {
      // What takes long to read is read less often.
      await delay(Math.min(passMs, 500));
      const hasChanged = await untilChanged(this.kube, resource, object, everyMs);
      this.#quietForMs = hasChanged ? 0 : this.#quietForMs + passMs + everyMs;
      return this.#quietForMs >= quietMs;
    } finally {
      followers--;
    }
  }
}
