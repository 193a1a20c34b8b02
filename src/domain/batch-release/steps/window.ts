import { gateOf } from '../../maintenance-window/window.js';
import type { ReleaseResult } from '../result.js';
import { type Context, validated } from './context.js';

/** The last thing that is asked before pods get a version. Nothing on the way back asks it. */
export async function awaitWindow(step: Context, what: string): Promise<Partial<ReleaseResult> | undefined> {
  const { state } = step;
  const { controls, reader, release, now } = validated(step);
  const gate =
    controls.window === undefined ? undefined : await gateOf(reader, release, controls.window, now);
  if (gate?.override) state.record.windowOverride = `${what} begins though ${gate.message}: ${gate.override}`;
  if (!gate || gate.override) return undefined;
  state.condition = { reason: 'WaitingForWindow', message: `${what} waits: ${gate.message}` };
  return { idle: true, recheckAt: gate.until, waitsFor: `Wait for window ${controls.window ?? ''}` };
}
