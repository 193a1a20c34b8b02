import assert from 'node:assert/strict';
import { Metadata, status as grpc } from '@grpc/grpc-js';
import { ServiceError } from '@temporalio/client';
import { Runs, type RunsOptions, SignalLimitError } from '../../src/temporal/runs.js';

/** As the SDK wraps it. */
function answer(code: grpc): Promise<void> {
  if (code === grpc.OK) return Promise.resolve();
  const cause = Object.assign(new Error('any words'), {
    code,
    details: 'any words',
    metadata: new Metadata(),
  });
  return Promise.reject(new ServiceError('Failed to signal Workflow', { cause }));
}

describe('a signal-with-start that Temporal refuses', () => {
  const { INVALID_ARGUMENT, OK, UNAVAILABLE } = grpc;
  const rows: [title: string, withStart: grpc, bare: grpc, isFull: boolean, registersAgain: boolean][] = [
    ['shows a full run if a bare signal is invalid too', INVALID_ARGUMENT, INVALID_ARGUMENT, true, false],
    ['has the search attributes registered again if it is not', INVALID_ARGUMENT, OK, false, true],
    ['shows neither while Temporal is down', UNAVAILABLE, UNAVAILABLE, false, false],
  ];
  for (const [title, withStart, bare, isFull, registersAgain] of rows) {
    it(title, async () => {
      let hasForgotten = false;
      const client = {
        withDeadline: (_: number, call: () => unknown) => call(),
        workflow: {
          signalWithStart: () => answer(withStart),
          getHandle: () => ({ signal: () => answer(bare) }),
        },
      };
      const searchAttributes = { pairs: () => [], forget: () => (hasForgotten = true) };
      const runs = new Runs({ temporal: { client, searchAttributes } } as unknown as RunsOptions);
      const ref = { kind: 'Kind', name: 'a', uid: 'a' };
      await assert.rejects(
        runs.wake({ ref, workflowType: 'kind', target: '', hasWork: true }, []),
        (error) => error instanceof SignalLimitError === isFull,
      );
      assert.equal(hasForgotten, registersAgain);
    });
  }
});
