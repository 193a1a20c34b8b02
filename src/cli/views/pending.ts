import type { KubeObject } from '../../api/core/meta.js';
import { events } from '../../api/core/objects.js';
import { UNDELIVERED } from '../../api/inbox.js';
import { lastWrittenAt } from '../../domain/core/writers.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import type { Details } from './view.js';

export const NOBODY_HAS_ACTED = 'No operator has acted on it yet. If that lasts, run sandglass doctor';

/** What the leader has said of a change that it cannot deliver. A team has no other way to tell. */
export async function whyUndelivered(kube: KubeClient, object: KubeObject): Promise<string | undefined> {
  const { namespace = 'default', uid } = object.metadata;
  const fields = { 'involvedObject.uid': uid, reason: UNDELIVERED };
  const told = await ignoring(kube.list(events, { namespace, fields }), 'Forbidden');
  return told?.find(({ metadata }) => Date.parse(metadata.creationTimestamp) >= lastWrittenAt(object))
    ?.message;
}

export async function pendingNote(
  kube: KubeClient,
  object: KubeObject,
  what: string,
): Promise<Details['notes'][number]> {
  const why = (await whyUndelivered(kube, object)) ?? NOBODY_HAS_ACTED;
  return { label: 'Pending', text: `${what}. ${why}` };
}
