import { idOf, type Parcel } from '../../../api/notifications/message.js';
import type { Place } from './notice.js';

/** CloudEvents 1.0, in structured mode. */
export interface CloudEvent {
  specversion: '1.0';
  id: string;
  source: string;
  type: string;
  subject?: string;
  time: string;
  datacontenttype: 'application/json';
  data: Record<string, string | number | undefined>;
}

export function cloudEvent(parcel: Extract<Parcel, { is: 'message' | 'test' }>, place: Place): CloudEvent {
  const cluster = place.clusterId;
  const envelope = (id: string, event: string, at: number): Omit<CloudEvent, 'data'> => ({
    specversion: '1.0',
    id,
    source: `/sandglass/${encodeURIComponent(cluster)}`,
    type: `dev.sandglass.${event}`,
    time: new Date(at).toISOString(),
    datacontenttype: 'application/json',
  });
  if (parcel.is === 'test')
    return { ...envelope(parcel.id, 'test', parcel.at), data: { cluster, by: parcel.by } };

  const { request, event, at, number, target, title, change, reason, message, by, why, next } =
    parcel.message;
  const { kind, namespace, name, uid } = request;
  const timeline = place.timelineOf(parcel.message);
  return {
    ...envelope(idOf(parcel.message), event, at),
    subject: [kind, namespace, name].filter(Boolean).join('/'),
    data: {
      cluster,
      kind,
      namespace,
      name,
      uid,
      number,
      target,
      title,
      change,
      reason,
      message,
      by,
      why,
      next,
      timeline,
    },
  };
}
