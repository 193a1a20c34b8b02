import type { Setup } from './setup.js';

// What the docs promise, as a state machine. It takes nothing from the operator's code.
// Where a race decides, or the docs leave it open, a step has several results.

/** A bad version says in its name what is wrong with it. */
export type Flaw = 'unready' | 'missing';

export function flawOf(version: string): Flaw | undefined {
  return version.split('-')[1] as Flaw | undefined;
}

export interface State {
  /** The version in Git. */
  template: string;
  stable: string;
  rejected?: string;
  replicas: number;
  /** How many of its gates the release has passed. */
  approvals: number;
  /** The most pods that a batch has given the template. A smaller batch takes none back. */
  given: number;
  /** The template may have been on every pod, which can make it the stable one. */
  wasEverywhere: boolean;
}

export function resting(version: string, replicas: number): State {
  return { template: version, stable: version, replicas, approvals: 0, given: 0, wasEverywhere: false };
}

export function isPending({ template, stable, rejected }: State): boolean {
  return template !== stable && template !== rejected;
}

/** The batch, from 1, at which the release comes to a stop. With none it runs to its end. */
export function stopOf({ template, approvals }: State, { approveAfter }: Setup): number | undefined {
  return flawOf(template) ? 1 : approveAfter[approvals];
}

/** The pods that the template has at that stop. */
export function shareOf(state: State, setup: Setup): number {
  const amount = setup.batches[(stopOf(state, setup) ?? setup.batches.length) - 1]!;
  const count = typeof amount === 'number' ? amount : Math.ceil((parseInt(amount) * state.replicas) / 100);
  return Math.min(count, state.replicas);
}

/** The percentage of requests that the template has at that stop. */
export function weightOf(state: State, setup: Setup): number {
  if (flawOf(state.template) || state.replicas === 0) return 0;
  const stop = stopOf(state, setup);
  if (stop === undefined) return 100;
  return setup.traffic?.weights?.[stop - 1] ?? Math.ceil((100 * shareOf(state, setup)) / state.replicas);
}

/** Where the state goes if it is left alone. */
export function settled(state: State, setup: Setup): State {
  if (!isPending(state) || state.replicas === 0) return state;
  if (stopOf(state, setup) === undefined) return resting(state.template, state.replicas);
  return released(state, setup);
}

/** Its batches have run, and it is not promoted yet. */
export function released(state: State, setup: Setup): State {
  if (!isPending(state) || state.replicas === 0) return state;
  const given = Math.max(state.given, shareOf(state, setup));
  const wasEverywhere = state.wasEverywhere || (given >= state.replicas && !flawOf(state.template));
  return { ...state, given, wasEverywhere };
}

export function applied(state: State, version: string): State[] {
  if (version === state.template) return [state];
  const stables = isPending(state) && state.wasEverywhere ? [state.stable, state.template] : [state.stable];
  return stables.map((stable) => {
    const next = { ...resting(stable, state.replicas), template: version };
    return version === stable || version === state.rejected ? { ...next, rejected: state.rejected } : next;
  });
}

export function rejected(state: State): State {
  const { template, stable, replicas } = state;
  return { ...resting(stable, replicas), template, rejected: template };
}

/** The release or the policy was deleted, and another takes over. */
export function restarted(state: State): State[] {
  if (isPending(state)) {
    const again = { ...state, approvals: 0 };
    return state.wasEverywhere ? [again, resting(state.template, state.replicas)] : [again];
  }
  // Only the rejection of the template that the workload has is promised to last.
  return state.template === state.rejected ? [state] : [state, { ...state, rejected: undefined }];
}
