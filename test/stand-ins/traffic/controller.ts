import { WorkQueue } from '../../../src/kube/work-queue.js';
import type { Fixture } from '../../support/fixture.js';

/** Calls `work` after each change that one of the watches shows, until the fixture closes. */
export function control(
  fixture: Fixture,
  watches: { listeners: { add(listener: () => void): unknown } }[],
  work: () => Promise<void>,
): void {
  const backoff = { initialMs: 20, maxMs: 1000 };
  const queue = new WorkQueue({ work, onError: () => undefined, concurrency: 1, backoff });
  for (const { listeners } of watches) listeners.add(() => queue.add(fixture.namespace));
  fixture.defer(() => queue.stop());
}
