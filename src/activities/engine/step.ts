import { setTimeout as delay } from 'node:timers/promises';
import { canonicalJson, type Change } from '../../api/core/change.js';
import { isDeleting, type KubeObject } from '../../api/core/meta.js';
import { ANYTHING } from '../../api/inbox.js';
import type { StepResult } from '../../api/request.js';
import type { Decide, Decision, StepContext } from '../../domain/decision.js';
import { addFinalizer } from '../../kube/finalizers.js';
import type { ActivityContext } from './context.js';
import { Follower } from './follower.js';
import type { Model } from './model.js';
import { Writer } from './writer.js';

/** Well within the time that Temporal allows one attempt. */
const STEP_AT_MOST_MS = 45_000;
/** With no wait between them. More may mean that another writer fights us, so the step pauses and ends. */
const PASSES_AT_MOST = 10;
const PAUSE_MS = 1000;

/** To linger on the leader takes a step of its own. */
const WORTH_A_STEP_MS = 1000;
const ON_THE_LEADER = { continues: true, needsLeader: true } satisfies Partial<StepResult>;

/** Every kind's result has this stage. */
const GONE: StepResult = { stage: 'Gone' };

export type Step<T extends KubeObject, R, A extends unknown[] = []> = (
  context: ActivityContext<T>,
  ...args: A
) => Promise<R>;

/**
 * The one way to run a step. A pass reads the request, lets the guard turn it away, observes, decides, and
 * carries the decision out. Every pass starts from the stored request, so a step is safe to run twice.
 */
export function defineStep<C extends StepContext, R extends StepResult, A extends unknown[] = []>(
  model: Model<C, R>,
  decide: Decide<NoInfer<C>, NoInfer<R>, A>,
): Step<C['object'], R, A> {
  return async (context, ...args) => {
    const startedAt = performance.now();
    const follower = new Follower(context);
    const ownRule: Decide<C, R> = (step) => decide(step, ...args);
    let first: R | undefined;
    let isAfresh = true;
    for (let rule = ownRule, passes = 1, isQuiet = false; ;) {
      const readAt = performance.now();
      const changed = (isAfresh ? context.inbox?.take() : undefined) ?? [];
      const object = await context.read();
      if (!object) return GONE as R;
      // The attempt before may have died between a status write and its Events.
      if (context.isRetry && !first)
        for (const event of model.eventsOf?.(undefined, object) ?? []) await context.recordEvent(event);

      const timeAt = (moment: number): number => Math.round(context.now + moment - startedAt);
      const isFirstPass = !first;
      const mayHaveChanged = (kind: string): boolean =>
        isFirstPass || changed.includes(kind) || changed.includes(ANYTHING);
      const writer = new Writer(model, { ...context, now: timeAt(readAt), mayHaveChanged }, object);
      const { result, next, state, once, carriesOver }: Decision<C, R> = await pass(writer, rule, isQuiet);
      first ??= result;
      await writer.announce();
      // The outcome of `once` is saved over whatever came meanwhile.
      if (isAfresh) context.saw(once ? object : writer.object);
      isAfresh = !(carriesOver && next);
      const endedAt = performance.now();
      const leftMs = follower.isDismissed ? 0 : startedAt + STEP_AT_MOST_MS - endedAt;

      if (next === undefined) {
        const continues = model.continues?.(result, first);
        const lingerMs = Math.min(model.lingerMs?.(result, timeAt(endedAt)) ?? 0, leftMs);
        if (context.mayMove && (continues === true || lingerMs > WORTH_A_STEP_MS))
          return { ...result, ...ON_THE_LEADER };
        if (context.inbox && continues) return { ...result, continues };
        if (!(await follower.linger(lingerMs, endedAt - readAt))) return result;
        [rule, passes, isQuiet] = [ownRule, 1, false];
        continue;
      }

      const isOver =
        typeof next === 'object' ? isQuiet || follower.hasPassedMilestone(next) : passes >= PASSES_AT_MOST;
      const moves = !isOver && context.mayMove && typeof next === 'object' && !next.evenIfBusy;
      if (isOver || moves || leftMs <= 0) {
        // The model may have deferred it.
        if (state !== undefined) await writer.save(state).then(() => writer.announce());
        if (isOver && typeof next !== 'object') await delay(PAUSE_MS);
        return moves ? { ...result, ...ON_THE_LEADER } : result;
      }
      if (typeof next === 'function') rule = next;
      passes = typeof next === 'object' ? 1 : passes + 1;
      isQuiet = typeof next === 'object' && (await follower.wait(next, result, endedAt - readAt));
    }
  };
}

async function pass<C extends StepContext, R>(
  writer: Writer<C, R>,
  decide: Decide<C, R>,
  isQuiet: boolean,
): Promise<Decision<C, R>> {
  const { model, context } = writer;
  const { kube, resource, settings } = context;
  const guarded = await model.guard?.(writer.object, context);
  if (guarded) return (await writer.carryOut(guarded)).decision;
  const labels = model.labels?.(writer.object);
  if (model.finalizer)
    writer.object = await addFinalizer(kube, resource, writer.object, model.finalizer, labels);

  let state = model.load(writer.object);
  const observed = await model.observe(writer.object, state, context);
  const futile = new Set<string>();
  const needs = (changes: Change[]): boolean =>
    changes.length > 0 && (futile.size === 0 || !futile.has(canonicalJson(changes)));
  for (let rule = decide, { now } = context; ; state = model.load(writer.object)) {
    const step = { object: writer.object, state, observed, now, settings, isQuiet, needs } as C;
    const { decision, wasFutile } = await writer.carryOut(await decideOrRecover(model, rule, step));
    const { changes = [], next, afterwards } = decision;
    if (afterwards) {
      [rule, now] = [afterwards, Math.max(now, kube.now())];
      continue;
    }
    if (!wasFutile || next !== 'again' || !needs(changes)) return decision;
    // Reading again would find the same, so the rule is asked what comes after these changes.
    futile.add(canonicalJson(changes));
  }
}

async function decideOrRecover<C extends StepContext, R>(
  model: Model<C, R>,
  decide: Decide<C, R>,
  step: C,
): Promise<Decision<C, R>> {
  try {
    return await decide(step);
  } catch (error) {
    const instead = model.recover?.(step, error);
    if (instead) return instead;
    throw error;
  }
}

/** The step that deletes a request once its TTL is up. `expiresAt` has no time for one that is not to expire. */
export function defineExpiry<T extends KubeObject, R extends StepResult>(
  expiresAt: (object: T) => number | undefined,
  resultOf: (object: T) => R,
): Step<T, R> {
  return async (context) => {
    context.inbox?.take();
    let object = await context.read();
    if (object && !isDeleting(object) && context.now >= (expiresAt(object) ?? Infinity)) {
      await context.handOver?.(object);
      await context.kube.delete(context.resource, context.ref);
      object = object.metadata.finalizers?.length ? await context.read() : undefined;
    }
    return object ? resultOf(object) : (GONE as R);
  };
}
