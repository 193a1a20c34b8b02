import { Control } from '../../api/batch-release/wire.js';
import { HOUR } from '../../api/core/time.js';
import { asksToRetry } from './controls.js';
import type { Blocker, ObservedState } from './observed.js';
import { isOwnedByRollout } from './plan.js';
import { restart, type State } from './state.js';
import { nameOf } from './target.js';

// When to stop holding a workload that another field manager keeps letting go.

/** Once may be a person. This often, with no quiet hour between, is a tool that will not give up. */
export const OVERRIDES_BEFORE_YIELDING = 3;

/** With another manager that unpauses it, each `Recreate` that we put back could take all old pods down at once. */
export function noteOverride(
  state: State,
  { release, workload, target, now }: ObservedState,
): Blocker | undefined {
  const { record } = state;
  if (!workload || !target || !record.workload || isOwnedByRollout(release)) return undefined;
  if (record.overrides?.yielded && asksToRetry(state, release)) {
    record.overrides = undefined;
    if (!record.abort) restart(state);
    return undefined;
  }

  const wasHeld = state.phase === 'Progressing' || record.waited;
  const manager = wasHeld
    ? workload.overriddenBy?.(state.phase === 'Progressing' && !record.abort)
    : undefined;
  const { generation = 0 } = workload.object.metadata;
  if (manager) countOverride(record, { manager, generation }, now);
  if (!record.overrides || record.overrides.count < OVERRIDES_BEFORE_YIELDING) return undefined;

  const { route } = record.overrides;
  const message = route
    ? `Field manager "${record.overrides.manager}" keeps putting back spec.rules of ${route}, so this release ` +
      `has stopped writing it, and requests go by the number of pods. Make that manager ignore the field, and set ${Control.retry}`
    : `Field manager "${record.overrides.manager}" keeps putting back spec.strategy or spec.paused of ` +
      `${nameOf(target)}, so this release has stopped holding it. Use a release with rollingStyle Canary, ` +
      `or make that manager ignore both fields and set ${Control.retry}`;
  const keep = record.overrides.yielded ? undefined : { allowance: undefined };
  return { condition: { reason: 'FieldConflict', message }, keep };
}

export function countOverride(
  record: State['record'],
  override: { manager: string; generation: number; route?: string },
  now: number,
): void {
  const earlier = record.overrides;
  const isCounted = earlier?.generation === override.generation && earlier.route === override.route;
  if (isCounted || earlier?.yielded) return;
  record.overrides = {
    ...override,
    count: earlier && now - earlier.at < HOUR ? earlier.count + 1 : 1,
    at: now,
  };
}
