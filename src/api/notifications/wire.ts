/** On a request, a policy or a Namespace: the names of receivers, with commas between them. */
export const NOTIFY = 'sandglass.dev/notify';

/** On a request that has a receiver. */
export const OUTBOX = 'sandglass.dev/outbox';
