import { annotate } from '../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { whatExists } from '../../api/core/names.js';
import { OVERRIDE_WINDOW } from '../../api/maintenance-window/wire.js';
import { overrideOf } from '../../domain/maintenance-window/window.js';
import { NO_CHANGE, type Steering, type VerbOptions } from './view.js';

/** Overrides `--window`, or else the one that it waits for, or else its only one. `parts` are what a window gates. */
export function overriding(
  resource: ApiResource,
  object: KubeObject,
  windows: { named: string[]; awaited: string[] },
  parts: string,
  options: VerbOptions,
): Steering {
  const named = [...new Set(windows.named)];
  if (named.length === 0) throw new Error('it has no window');
  const likely = windows.awaited.length > 0 ? [...new Set(windows.awaited)] : named;
  const window = options.window ?? (likely.length === 1 ? likely[0] : undefined);
  if (window === undefined) throw new Error(`expected --window, with one of: ${likely.join(', ')}`);
  if (!named.includes(window))
    throw new Error(`it has no window ${JSON.stringify(window)}; ${whatExists(named, window)}`);
  if (overrideOf(object, window)) return { effect: `already overrides window ${window}, ${NO_CHANGE}` };
  return {
    effect: `may start its remaining ${parts} outside window ${window}`,
    detail: `window ${window}`,
    changes: annotate(resource, object, { [OVERRIDE_WINDOW]: `${window}: ${options.reason ?? ''}` }),
  };
}
