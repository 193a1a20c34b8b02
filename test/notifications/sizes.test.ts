import assert from 'node:assert/strict';
import type { Terms } from '../../src/api/notifications/delivery.js';
import type { Message } from '../../src/api/notifications/message.js';
import { Queue, type QueueState } from '../../src/domain/notifications/queue.js';
import { OFFERED_AT_ONCE } from '../../src/watchers/outboxes.js';
import { everyText, messageAbout } from './samples.js';

/** Temporal refuses a payload of 2 MB. */
const LARGEST_PAYLOAD = 1_400_000;
/** A workflow task has 4 s. */
const LONGEST_TASK_MS = 1000;
const TERMS: Terms = { type: 'pagerduty', events: ['failed'], forMs: 0 };

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

const failures = (from: number, length: number, text = ''): Message[] =>
  Array.from({ length }, (_, index) => {
    const name = String(from + index).padEnd(253, 'n');
    const request = {
      kind: 'ContainerRecreateRequest',
      namespace: 'n'.repeat(63),
      name,
      uid: name.slice(0, 36),
    };
    return messageAbout(name, 0, { ...everyText(text), request, event: 'failed' });
  });

describe("a receiver's queue, with the longest names and texts", () => {
  let full: QueueState;

  before(() => {
    const queue = new Queue(TERMS);
    // As many pages and fates as it keeps.
    for (const [index, message] of failures(0, 2000).entries()) {
      queue.add(TERMS, [message]);
      queue.note(queue.next(index * 1000)!, { result: 'sent' }, index * 1000);
    }
    full = queue.state;
  });

  for (const [what, text] of [
    ['no text', ''],
    ['letters', 'x'.repeat(400)],
    ['characters of three bytes', '語'.repeat(400)],
    ['characters that JSON escapes', '\u0001'.repeat(400)],
  ] as const)
    it(`fits a payload and a workflow task: ${what}`, () => {
      const queue = new Queue(TERMS, structuredClone(full));
      const [flood, before] = [failures(2000, 1000, text), process.cpuUsage()];
      queue.add(TERMS, flood);
      const task = queue.next(2000 * 1000);
      const ms = process.cpuUsage(before).user / 1000;

      assert.ok(ms < LONGEST_TASK_MS, `it took ${ms} ms of CPU`);
      // The workflow hands its receipts in before it continues as new.
      for (const payload of [{ ...queue.state, receipts: [] }, task, flood.slice(0, OFFERED_AT_ONCE)])
        assert.ok(bytesOf(payload) < LARGEST_PAYLOAD, `one has ${bytesOf(payload)} bytes`);
    });
});
