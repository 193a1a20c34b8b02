import type { Action } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { withArticle } from '../../api/core/words.js';
import { POLICY_UID_LABEL } from '../../api/release-policy/wire.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { pause } from '../../kube/backoff.js';
import { KubeError, messageOf, retryOnConflict } from '../../kube/errors.js';
import { logAfterwards, logged } from '../action-log.js';
import { findDelivery } from '../delivery.js';
import { ExitCode } from '../exit-code.js';
import { type FollowOptions, isTimeout, patience, versionsOf } from '../follow.js';
import { findRequest, parseReference, type Reference } from '../references.js';
import { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { print, printNote } from '../terminal/text.js';
import { nameOf } from '../views/index.js';
import { NOBODY_HAS_ACTED, whyUndelivered } from '../views/pending.js';
import type { Answer, KindView, Steering, Verb, VerbOptions } from '../views/view.js';
import { fateOf } from './wait.js';

const TAKEN_WITHIN_MS = 60 * SECOND;
const LOOK_EVERY_MS = 200;

type SteerOptions = FollowOptions & VerbOptions;

interface Steered extends Steering {
  kindView: KindView;
  object: KubeObject;
}

export async function steer(verb: Verb, words: string[], options: SteerOptions): Promise<number> {
  if (options.now && !options.reason) throw new Error('--now needs --reason, which says why it cannot wait');
  if (verb === 'override' && !options.reason)
    throw new Error('override needs --reason, which says why it cannot wait');
  const reference = parseReference(words);
  const session = await Session.open(options);
  const signal = patience({ timeout: options.timeout ?? TAKEN_WITHIN_MS });
  if (options.now && !options.dryRun) await untilReleased(session, reference, signal);

  const steered = await retryOnConflict(async () => {
    let steering = await plan(session, verb, reference, options);
    if (options.dryRun) return steering;
    if (steering.first) {
      await steering.first();
      steering = await plan(session, verb, reference, options);
    }
    await carryOut(session, steering, {
      verb: options.now ? 'override' : (steering.verb ?? verb),
      detail: steering.detail,
    });
    return steering;
  });

  const { kindView, object } = steered;
  const name = nameOf(kindView, object);
  const pending = options.dryRun ? undefined : await untilTaken(session, steered, options, signal);
  const answer = pending ? undefined : await untilAnswered(steered, options, signal);
  if (options.output)
    printData((await session.find(kindView.kind.resource, object.metadata.name)) ?? object, options.output);
  if (!answer) {
    printNote(`${name}: ${pending ?? `it is on record, and pending. ${NOBODY_HAS_ACTED}`}`);
    if (options.wait === false) return ExitCode.done;
    return signal.aborted && !isTimeout(signal) ? ExitCode.interrupted : ExitCode.stillRunning;
  }
  if (answer.isRefused) {
    printNote(`${name} ${answer.effect}`);
    return ExitCode.requestFailed;
  }
  if (!options.output)
    print([[`${options.dryRun ? 'This is a dry run. Otherwise: ' : ''}${name} ${answer.effect}`]]);
  return ExitCode.done;
}

async function plan(
  session: Session,
  verb: Verb,
  reference: Reference,
  options: SteerOptions,
): Promise<Steered> {
  const [kindView, object] = await findRequest(session, reference, verb);
  try {
    const steering = await kindView.verbs?.[verb]?.(object, session.kube, options);
    if (steering) return { ...steering, kindView, object };
    const verbs = Object.keys(kindView.verbs ?? {}).join(', ');
    throw new Error(`${withArticle(kindView.kind.resource.kind)} takes ${verbs || 'no steering'}`);
  } catch (cause) {
    if (cause instanceof KubeError) throw cause;
    throw new Error(`cannot ${verb} ${nameOf(kindView, object)}: ${messageOf(cause)}`, { cause });
  }
}

async function carryOut(
  session: Session,
  steered: Steered,
  action: Pick<Action, 'verb' | 'detail'>,
): Promise<void> {
  const { changes = [], write, through: [kindView, object] = [steered.kindView, steered.object] } = steered;
  if (changes.length > 0) await logged(session, object, changes, action);
  if (!write) return;
  await write();
  await logAfterwards(session, kindView, object, action);
}

/** Resolves to what is still pending, and why, if the operator does not act in time. */
async function untilTaken(
  { kube }: Session,
  steered: Steered,
  { wait }: SteerOptions,
  signal: AbortSignal,
): Promise<string | undefined> {
  const [kindView, { metadata }] = steered.through ?? [steered.kindView, steered.object];
  const { resource } = kindView.kind;
  const written = kindView.pending && (await kube.find(resource, metadata));
  let what = written && kindView.pending?.(written);
  let why: string | undefined;
  if (written && what && wait !== false) {
    for await (const { object, isGone } of versionsOf(kube, resource, written, signal)) {
      what = isGone ? undefined : kindView.pending?.(object);
      why = what && (await whyUndelivered(kube, object));
      if (!what || why) break;
    }
  }
  return what && `${what} is on record, and pending. ${why ?? NOBODY_HAS_ACTED}`;
}

async function untilAnswered(
  { effect, answer }: Steering,
  { wait, dryRun }: SteerOptions,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (!answer || dryRun) return { effect };
  for (;;) {
    const known = await answer();
    if (known || wait === false || signal.aborted) return known;
    await pause(LOOK_EVERY_MS, signal);
  }
}

/** A fix is hurried just after it is applied, when its policy may still have the release before it. */
async function untilReleased(session: Session, reference: Reference, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const delivery = await findDelivery(session, reference);
    if (!delivery?.policy || fateOf(delivery, delivery)) return;
    const { workload, release, policy, named } = delivery;
    const isActive = release && release.metadata.name === policy.status?.activeRelease;
    if (named.metadata.labels?.[POLICY_UID_LABEL] !== undefined) return;
    if (isActive && workload.hasCurrentStatus && pinOf(release) === workload.revision) return;
    await pause(LOOK_EVERY_MS, signal);
  }
  throw new Error('its policy has started no release of the template that is applied. Run sandglass status');
}
