import type { KubeObject } from './meta.js';

/** Far above real use. Past them, a request's record or status might not fit on its object. */
export const LIMITS = {
  batches: 1000,
  containers: 200,
  components: 200,
  checks: 20,
  routes: 16,
  /** Of a runbook. */
  steps: 50,
  parameters: 30,
  targets: 500,
  /** Its steps times its `concurrency`. */
  stepsAtOnce: 500,
  approvers: 20,
  dependencies: 100,
  replicas: 16_384,
  selectorLabels: 64,
  /** Of a soak or a deadline. */
  days: 9999,
  messageCharacters: 4096,
  reasonCharacters: 300,
  /** That one step records for the pods or components of a request. */
  events: 20,
  /** Half of what an object may have, which leaves room for our record. */
  annotationBytes: 128 * 1024,
  /** The part of an OpsRequest's spec that its record freezes. */
  frozenSpecCharacters: 100_000,
} as const;

/** The refusal of a field that is over its limit. */
export function overLimit(field: string, size: number, limit: number, unit = 'entries'): string | undefined {
  return size > limit ? `${field} has ${size} ${unit}, and the limit is ${limit}` : undefined;
}

/** For a message that quotes what a user wrote. */
export function shortened(message: string): string {
  return message.slice(0, LIMITS.messageCharacters);
}

export function oversizedAnnotations({ metadata }: KubeObject): string | undefined {
  const texts = Object.entries(metadata.annotations ?? {}).flat();
  const bytes = new TextEncoder().encode(texts.join('')).length;
  return overLimit('metadata.annotations', bytes, LIMITS.annotationBytes, 'bytes');
}
