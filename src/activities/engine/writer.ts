import type { KubeObject } from '../../api/core/meta.js';
import { OUTBOX } from '../../api/notifications/wire.js';
import type { Decision, StepContext } from '../../domain/decision.js';
import { applyChanges } from '../../kube/changes.js';
import { classify, KubeError, retryOnConflict } from '../../kube/errors.js';
import { diff } from '../../kube/merge-patch.js';
import type { ActivityContext } from './context.js';
import type { Model } from './model.js';

/** Carries out decisions on one reading of a request. Each write to it is guarded by the version before. */
export class Writer<C extends StepContext, R> {
  constructor(
    readonly model: Model<C, R>,
    readonly context: ActivityContext<C['object']>,
    /** As last read or written. */
    public object: C['object'] & { status?: object },
  ) {}

  /** Resolves to the decision that stands, which is another after `onError`, and whether its changes had no effect. */
  async carryOut(decision: Decision<C, R>): Promise<{ decision: Decision<C, R>; wasFutile: boolean }> {
    const { intent, changes = [], once, events = [], state, next } = decision;
    const { resourceVersion } = this.object.metadata;
    if (intent !== undefined) await this.save(intent, !once);
    if (decision.ifUnchanged) await this.#confirm();
    let changed = false;
    for (const change of changes) {
      try {
        if (await applyChanges(this.context.kube, [change])) changed = true;
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        const { reason, message } = error;
        const isLasting = classify(error) === 'lasting';
        const instead = decision.onError?.({ reason, message, isLasting, cause: error, change });
        if (instead) return this.carryOut(instead);
        throw error;
      }
    }
    if (once) {
      if (this.object.metadata.resourceVersion === resourceVersion) throw new Error('no intent was written');
      await this.#saveOutcome(await once());
    }
    for (const event of events) await this.context.recordEvent(event);
    if (state !== undefined) await this.save(state, next !== undefined);
    if (decision.error) throw decision.error;
    return { decision, wasFutile: changes.length > 0 && !changed };
  }

  /** Writes what differs: the metadata and the spec, then the status, then the Events that tell of it. */
  async save(state: C['state'], mayDefer = false): Promise<void> {
    const { model, context, object: before } = this;
    const { kube, resource, now } = context;
    const wanted: typeof before = this.#numbered(model.store(before, state, now));
    // A state that is a copy of the request may be older than its outbox.
    const patch = diff(besidesStatus(before), besidesStatus(wanted, before.metadata.annotations?.[OUTBOX]));
    if (patch) this.object = await kube.patch<KubeObject>(resource, before, patch);
    if (!wanted.status || !diff(before.status, wanted.status)) return;
    if (mayDefer && model.mayDefer?.(before, wanted, now)) return;
    this.object = await kube.setStatus<KubeObject & { status?: object }>(
      resource,
      this.object,
      wanted.status,
    );
    for (const event of model.eventsOf?.(before, this.object) ?? []) await context.recordEvent(event);
  }

  /** Not between an intent and its effect, where a lost race would leave the outcome unknown. */
  async announce(): Promise<void> {
    this.object = (await this.context.announce?.(this.object)) ?? this.object;
  }

  /** A transition's number is in the write that makes it, so no crash can skip one or use one twice. */
  #numbered(wanted: C['object']): C['object'] {
    const { transitions } = this.model;
    if (!transitions) return wanted;
    const last = transitions.numberOf(this.object);
    const number = transitions.nameOf(wanted) === transitions.nameOf(this.object) ? last : (last ?? 0) + 1;
    return number === undefined ? wanted : transitions.withNumber(wanted, number);
  }

  /** Not `context.read`, which may write the outbox: nothing may come between an action and its record. */
  #latest(): Promise<C['object'] | undefined> {
    const { kube, resource, ref } = this.context;
    return kube.find(resource, ref);
  }

  async #confirm(): Promise<void> {
    const latest = await this.#latest();
    if (latest?.metadata.resourceVersion !== this.object.metadata.resourceVersion)
      throw KubeError.fromStatus(409, { reason: 'Conflict', message: 'the request has changed' }, '');
  }

  /** A lost race must not send the step back to its top, where the outcome would be unknown. */
  #saveOutcome(edit: (state: C['state']) => void): Promise<void> {
    return retryOnConflict(async () => {
      const latest = await this.#latest();
      if (!latest) return;
      this.object = latest;
      const state = this.model.load(latest);
      edit(state);
      await this.save(state);
    });
  }
}

function besidesStatus({ metadata, spec }: KubeObject & { spec?: unknown }, outbox?: string): object {
  const { labels, finalizers, ownerReferences } = metadata;
  const annotations =
    outbox === undefined ? metadata.annotations : { ...metadata.annotations, [OUTBOX]: outbox };
  return { metadata: { labels, annotations, finalizers, ownerReferences }, spec };
}
