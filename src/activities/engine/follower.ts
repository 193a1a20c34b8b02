import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { FOLLOWERS_AT_MOST } from '../../api/request.js';
import type { Follow } from '../../domain/decision.js';
import { untilChanged } from '../../kube/until-changed.js';
import type { ActivityContext } from './context.js';

const QUICK_PASS_MS = 50;

let followers = 0;

/** Waits between the passes of one step. */
export class Follower {
  #quietForMs = 0;
  #last?: { result: unknown; milestone?: number };

  constructor(private readonly context: Pick<ActivityContext<never>, 'kube' | 'inbox' | 'dismissed'>) {}

  /** The step must end, though it has more to follow. */
  get isDismissed(): boolean {
    const { inbox, dismissed } = this.context;
    return dismissed.aborted || inbox?.isOpen === false;
  }

  hasPassedMilestone({ milestone }: Follow): boolean {
    return this.#last !== undefined && this.#last.milestone !== milestone;
  }

  /** Resolves to whether it is quiet, as it also counts when there is no slot to follow in. */
  async wait(follow: Follow, result: unknown, passMs: number): Promise<boolean> {
    const { resource, object, quietMs, everyMs = quietMs, milestone } = follow;
    const { kube, inbox, dismissed } = this.context;
    if (!isDeepStrictEqual(result, this.#last?.result)) this.#quietForMs = 0;
    this.#last = { result, milestone };
    if (followers >= FOLLOWERS_AT_MOST && !follow.evenIfBusy) return true;
    const hasChanged = await inSlot(passMs, () =>
      inbox ? inbox.wait(everyMs, dismissed) : untilChanged(kube, resource, object, everyMs),
    );
    this.#quietForMs = hasChanged || this.isDismissed ? 0 : this.#quietForMs + passMs + everyMs;
    return this.#quietForMs >= quietMs;
  }

  /** Resolves to whether something changes within `ms`. Only on the leader would it hear of that. */
  async linger(ms: number, passMs: number): Promise<boolean> {
    const { inbox, dismissed } = this.context;
    if (!inbox || ms <= 0 || followers >= FOLLOWERS_AT_MOST) return false;
    this.#quietForMs = 0;
    const endsAt = performance.now() + ms;
    return inSlot(Math.min(passMs, ms), () => inbox.wait(endsAt - performance.now(), dismissed));
  }
}

async function inSlot(passMs: number, wait: () => Promise<boolean>): Promise<boolean> {
  followers++;
  try {
    // What takes long to read is read less often.
    if (passMs > QUICK_PASS_MS) await delay(Math.min(passMs, 500));
    return await wait();
  } finally {
    followers--;
  }
}
