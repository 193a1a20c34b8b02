import { REQUESTED_BY } from '../../api/core/annotations.js';
import { type Action, actionsOf, attribution, ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';
import { events } from '../../api/core/objects.js';
import { MINUTE, SECOND, timestamp } from '../../api/core/time.js';
import { kindKeyOf, UNSEEN } from '../../api/request.js';
import { whyKept } from '../../domain/core/expiry.js';
import { lastWrittenAt } from '../../domain/core/writers.js';
import { loadParts } from '../../kinds/descriptor.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { pendingNote, whyUndelivered } from './pending.js';
import type { Details, Headline, KindView, View } from './view.js';

export const KIND_VIEWS: readonly KindView[] = await loadParts(DESCRIPTORS, ({ view }) => view?.());

const TAKEN_WITHIN_MS = 5 * SECOND;
const ACTIONS_SHOWN = 3;

export function shortNamesOf({ kind }: KindView): string[] {
  return (
    DESCRIPTORS.find(({ key }) => key === kindKeyOf(kind))?.shortNames ?? [kind.resource.kind.toLowerCase()]
  );
}

export function nameOf(kindView: KindView, { metadata }: KubeObject): string {
  return `${shortNamesOf(kindView)[0] ?? ''}/${metadata.name}`;
}

export function headlineOf(kindView: KindView, object: KubeObject): Headline {
  const { kind } = kindView;
  const { namespace, creationTimestamp: createdAt } = object.metadata;
  return {
    name: nameOf(kindView, object),
    namespace,
    target: kind.targetOf(object),
    createdAt,
    ...kind.summarise(object),
  };
}

/** A user who may read the request and not its pods still gets its headline. */
export async function viewOf(kindView: KindView, object: KubeObject, kube: KubeClient): Promise<View> {
  const headline = headlineOf(kindView, object);
  const [details = { rows: [], notes: [] }, notes = []] = await Promise.all([
    ignoring(Promise.resolve(kindView.details(object, kube)), 'Forbidden', 'ResourceAbsent'),
    headline.outcome ? [] : ignoring(blockersOf(object, headline, kube), 'Forbidden'),
  ]);
  const kept = kindView.kind.hasTtl?.(object) && whyKept(object);
  const { timer } = details;
  const isOverdue = timer !== undefined && kube.now() - timer.at > TAKEN_WITHIN_MS;
  const pending =
    kindView.pending?.(object) ??
    (isOverdue ? `${timer.what}, which was due at ${timestamp(timer.at)}` : undefined);
  const waiting = pending === undefined ? [] : [await pendingNote(kube, object, pending)];
  // What it said before is no longer the whole truth.
  const own = pending === undefined ? details.notes : details.notes.filter(({ label }) => label !== 'Remedy');
  const all = [
    ...waiting,
    ...own,
    ...peopleOf(object),
    ...notes,
    ...(kept ? [{ label: 'Kept', text: kept }] : []),
  ].map((note) =>
    note.label === 'Remedy' ? { ...note, text: withNamespace(note.text, headline.namespace) } : note,
  );
  return { ...headline, ...details, notes: all, ...(pending && { timer: undefined }) };
}

/** Who has asked for it, and who has steered it last. `history` says which names are proved. */
function peopleOf(object: KubeObject): Details['notes'] {
  const { annotations = {} } = object.metadata;
  const start = {
    verb: 'start',
    by: annotations[ON_BEHALF_OF] ?? annotations[REQUESTED_BY],
    reason: annotations[REASON],
  };
  return [...(start.by ? [start] : []), ...actionsOf(object).slice(-ACTIONS_SHOWN)].map((action: Action) => ({
    label: 'Action',
    text: `${action.verb}${action.at ? ` at ${action.at}` : ''}${attribution(action)}`,
  }));
}

/** A remedy gets pasted, and without `-n` it would miss, or hit a namesake. */
function withNamespace(remedy: string, namespace = 'default'): string {
  return namespace === 'default'
    ? remedy
    : remedy.replace(/(?:sandglass|kubectl) \w+ \w+\/[\w.-]+/g, `$& -n ${namespace}`);
}

/** What keeps the operator itself from going on shows only in Events. */
async function blockersOf(
  object: KubeObject,
  { message, createdAt }: Headline,
  kube: KubeClient,
): Promise<Details['notes']> {
  const { metadata } = object;
  const fields = { 'involvedObject.uid': metadata.uid, type: 'Warning' };
  const blocker = (await kube.list(events, { namespace: metadata.namespace ?? 'default', fields }))
    .filter(({ reason }) => reason === 'Blocked' || reason === 'StandingDown')
    .filter(
      (event) =>
        message === UNSEEN ||
        Date.parse(event.metadata.creationTimestamp) >= lastWrittenAt(object) ||
        kube.now() - Date.parse(event.metadata.creationTimestamp) < MINUTE,
    )
    .at(-1);
  if (blocker) return [{ label: 'Blocked', text: blocker.message ?? '' }];
  const isNeglected = message === UNSEEN && kube.now() - Date.parse(createdAt) > TAKEN_WITHIN_MS;
  if (!isNeglected) return [];
  const undelivered = await whyUndelivered(kube, object);
  return [
    undelivered ? { label: 'Pending', text: undelivered } : { label: 'Remedy', text: 'Run sandglass doctor' },
  ];
}
