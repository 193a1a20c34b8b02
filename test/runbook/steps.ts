import assert from 'node:assert/strict';
import { createTemplate, phasesOf, type Scenario, TestRun } from './fixture.js';

export function steps(scenario: Scenario): void {
  scenario('a plain run takes its steps in turn, and then those of finally', async (fixture) => {
    const run = await TestRun.start(fixture, {
      steps: [
        { name: 'nap', sleep: '1s' },
        { name: 'sign-off', approval: {} },
      ],
      finally: [{ name: 'tidy', job: await createTemplate(fixture, 'tidy') }],
    });
    await run.answer('sign-off');
    assert.deepEqual(phasesOf(await run.ends('Succeeded')), [
      'nap Succeeded',
      'sign-off Succeeded',
      'tidy Succeeded',
    ]);
  });
}
