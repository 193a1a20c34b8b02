import { isRecord } from '../../api/core/annotations.js';
import type { KubeObject, ObjectMeta } from '../../api/core/meta.js';

export const OUR_FIELD_MANAGER = 'sandglass';

export type Writer = NonNullable<ObjectMeta['managedFields']>[number];

/** Those who have written the object itself, and not a subresource. The latest comes first. */
export function writersOf({ metadata }: KubeObject): Writer[] {
  return (metadata.managedFields ?? [])
    .filter(({ subresource }) => !subresource)
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
}

/** When anyone last wrote it or its status. Unlike a `resourceVersion`, this compares across resources. */
export function lastWrittenAt({ metadata: { creationTimestamp, managedFields = [] } }: KubeObject): number {
  return Math.max(
    ...managedFields.map(({ time }) => Date.parse(time ?? creationTimestamp)),
    Date.parse(creationTimestamp),
  );
}

/** `field` is a path such as `spec.paused`. */
export function owns({ fieldsV1 }: Writer, field: string): boolean {
  return valueAt(fieldsV1, field.replace(/\w+/g, 'f:$&')) !== undefined;
}

export function valueAt(root: unknown, field: string): unknown {
  return field.split('.').reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);
}
