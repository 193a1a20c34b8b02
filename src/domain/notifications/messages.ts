import { REQUESTED_BY } from '../../api/core/annotations.js';
import { ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';
import { clipped } from '../../api/description.js';
import type { Message, News } from '../../api/notifications/message.js';
import { readOutbox } from '../../api/notifications/outbox.js';
import type { Standing } from '../../api/notifications/standing.js';
import { type RequestKind, requestRefOf } from '../../api/request.js';
import type { Transition } from './transitions.js';

/** All of a message that the object may no longer say by the time that it is sent. */
export function newsOf<T extends KubeObject>(
  kind: RequestKind<T>,
  object: T,
  standing: Standing,
  transition: Transition,
  at: number,
): News {
  const { namespace, name, annotations = {} } = object.metadata;
  const { title, change } = kind.summarise(object);
  const { event } = transition;
  const look = `sandglass status ${kind.resource.kind.toLowerCase()}/${name}`;
  const next = event === 'recovered' ? look : (standing.next ?? look);
  return {
    ...transition,
    at,
    title: clipped(title) ?? '',
    change: clipped(change),
    reason: event === 'recovered' ? undefined : clipped(standing.reason),
    message: clipped(standing.message),
    by: clipped(annotations[ON_BEHALF_OF] ?? annotations[REQUESTED_BY]),
    why: clipped(annotations[REASON]),
    next: clipped(namespace ? `${next} -n ${namespace}` : next),
    mendsTarget: event === 'succeeded' ? standing.mendsTarget : undefined,
  };
}

/** By receiver, oldest first. Users can edit the outbox, so what a message is about comes from the object. */
export function unsentOf<T extends KubeObject>(
  kind: RequestKind<T>,
  object: T,
  outbox = readOutbox(object),
): Map<string, Message[]> {
  const about = { request: requestRefOf(kind, object), target: clipped(kind.targetOf(object)) ?? '' };
  const unsent = new Map<string, Message[]>();
  for (const { news, to } of outbox?.unsent ?? [])
    for (const name of new Set(to)) unsent.set(name, [...(unsent.get(name) ?? []), { ...news, ...about }]);
  return unsent;
}
