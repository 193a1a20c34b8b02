import { approvals } from '../../../src/api/approval/wire.js';
import { maintenanceWindows } from '../../../src/api/maintenance-window/wire.js';
import type { Step } from '../../../src/api/runbook/schema.js';
import { createRunbook, createTemplate, TestRun, untilGuarded } from '../../runbook/fixture.js';
import { Fixture } from '../../support/fixture.js';
import { type Recipe, record } from '../recorder.js';

const playing =
  (play: (fixture: Fixture) => ReturnType<Recipe['play']>): Recipe['play'] =>
  async (sandbox, namespace) => {
    await untilGuarded(sandbox);
    return play(await new Fixture(sandbox, namespace).open());
  };

const nap = (name: string, sleep = '1s'): Step => ({ name, sleep, undo: { sleep: '1s' } });
const SIGN_OFF = { name: 'sign-off', approval: {} };
const FROZEN = { freezes: [{ from: '2000-01-01T00:00:00Z', until: '2999-01-01T00:00:00Z' }] };

/** Held at a rejection, after branches that ran side by side. */
async function held(fixture: Fixture): Promise<TestRun> {
  const parallel = [nap('long', '2s'), { name: 'job', job: await createTemplate(fixture, 'task') }];
  const run = await TestRun.start(fixture, {
    steps: [nap('first'), { name: 'both', parallel }, SIGN_OFF],
    finally: [{ name: 'tidy', sleep: '1s' }],
  });
  await run.answer('sign-off', 'Reject');
  await run.reason('Held');
  return run;
}

await record('runbook', {
  suspended: {
    play: playing((fixture) => createRunbook(fixture, { schedule: { cron: '0 0 29 2 *', suspend: true }, steps: [nap('a')] })),
    openAt: 'Its schedule is suspended',
  },
  window: {
    play: playing(({ kube, namespace }) => kube.create(maintenanceWindows, { metadata: { namespace, name: 'night' }, spec: FROZEN })),
    openAt: 'It is frozen, and opens at 2999-01-01T00:00:00Z',
  },
  approval: {
    play: playing(async (fixture) => {
      await (await TestRun.start(fixture, { steps: [SIGN_OFF] })).answer('sign-off');
      return (await fixture.list(approvals))[0]!;
    }),
  },
  'run-held': {
    play: playing(async (fixture) => (await held(fixture)).created),
    openAt: 'Held at sign-off: retry, skip, undo or abort',
  },
  'run-undone': {
    play: playing(async (fixture) => {
      const run = await held(fixture);
      await run.steer('retry');
      await run.answer('sign-off', 'Reject', 1);
      await run.step('sign-off', { phase: 'Failed', attempt: 1 });
      await run.reason('Held');
      await run.steer('undo');
      await run.ends('Failed', 'Undone');
      return run.created;
    }),
  },
});
