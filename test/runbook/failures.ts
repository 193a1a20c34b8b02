import assert from 'node:assert/strict';
import { cronJobs, jobs } from '../../src/api/core/objects.js';
import { runbooks, type Spec } from '../../src/api/runbook/wire.js';
import type { Fixture } from '../support/fixture.js';
import { createRunbook, createTemplate, phasesOf, type Scenario, TestRun } from './fixture.js';
import { doomed, fleetOf, gate, quick, TIDY } from './helpers.js';

const FIRST_TWO = ['one Succeeded', 'two Succeeded'];
const UNDONE = ['undo three Succeeded', 'undo two Succeeded', 'undo one Succeeded'];

function failingAtThree(more?: Partial<Spec>, third = doomed('three')): Spec {
  return { steps: [quick('one'), quick('two'), third, quick('four')], finally: TIDY, ...more };
}

async function held(fixture: Fixture, spec = failingAtThree()): Promise<TestRun> {
  const run = await TestRun.start(fixture, spec);
  const standing = await run.reason('Held');
  assert.deepEqual(
    [standing.phase, standing.type, phasesOf(standing)],
    ['Held', 'Stalled', [...FIRST_TWO, 'three Failed']],
  );
  return run;
}

export function failures(scenario: Scenario): void {
  scenario('Hold, then retry: each makes one more request, for that step alone', async (fixture) => {
    const job = await createTemplate(fixture, 'task', 'fails');
    const run = await held(fixture, failingAtThree({}, { name: 'three', job }));
    await run.steer('retry');
    await run.step('three', { attempt: 1, phase: 'Failed', reason: 'JobFailed' });
    await run.reason('Held');
    await fixture.kube.delete(cronJobs, (await fixture.get(cronJobs, job)).metadata);
    await createTemplate(fixture, job);
    await run.steer('retry');
    assert.deepEqual(phasesOf(await run.ends('Succeeded')), [
      ...FIRST_TWO,
      'three Succeeded',
      'four Succeeded',
      'tidy Succeeded',
    ]);
    assert.equal((await run.made(jobs)).length, 3);
  });

  scenario('Hold, then skip: the run goes on, and says so', async (fixture) => {
    const run = await held(fixture);
    await run.steer('skip');
    const ended = await run.ends('Succeeded');
    assert.deepEqual(phasesOf(ended), [...FIRST_TWO, 'three Skipped', 'four Succeeded', 'tidy Succeeded']);
    assert.match(ended.message, /Skipped: three/);
  });

  scenario('Hold, then undo: in reverse, from the step that failed', async (fixture) => {
    const run = await held(fixture);
    await run.steer('undo');
    assert.deepEqual(phasesOf(await run.ends('Failed', 'Undone')), [
      ...FIRST_TWO,
      'three Failed',
      ...UNDONE,
      'tidy Succeeded',
    ]);
  });

  scenario('Hold, then abort: nothing is undone', async (fixture) => {
    const run = await held(fixture);
    await run.steer('abort');
    assert.deepEqual(phasesOf(await run.ends('Aborted')), [...FIRST_TWO, 'three Failed', 'tidy Succeeded']);
  });

  scenario('Undo needs no person', async (fixture) => {
    const run = await TestRun.start(fixture, failingAtThree({ onFailure: 'Undo' }));
    const ended = await run.ends('Failed', 'Undone');
    assert.deepEqual(phasesOf(ended), [...FIRST_TWO, 'three Failed', ...UNDONE, 'tidy Succeeded']);
    assert.match(ended.message, /three failed: Deployment\/absent does not exist/);
  });

  scenario(
    'an undo that fails at its own time limit ends the undoing, and the run says so',
    async (fixture) => {
      const two = { ...quick('two'), undo: { sleep: '1h', timeout: '1s' } };
      const run = await TestRun.start(fixture, {
        onFailure: 'Undo',
        steps: [quick('one'), two, doomed('three')],
        finally: TIDY,
      });
      const ended = await run.ends('Failed', 'UndoFailed');
      assert.deepEqual(phasesOf(ended).slice(3), [
        'undo three Succeeded',
        'undo two Failed',
        'tidy Succeeded',
      ]);
      assert.match(
        ended.message,
        /undo two failed: it took more than 1s.*The steps before it are not undone/,
      );
    },
  );

  scenario('a step of finally that fails fails the run, and the next still runs', async (fixture) => {
    const last = [{ ...doomed('bad'), undo: undefined }, ...TIDY];
    const run = await TestRun.start(fixture, { steps: [quick('one')], finally: last });
    assert.deepEqual(phasesOf(await run.ends('Failed', 'StepFailed')), [
      'one Succeeded',
      'bad Failed',
      'tidy Succeeded',
    ]);
  });

  scenario(
    'a retry of a run that is not held is dropped, and does not act on a later failure',
    async (fixture) => {
      const run = await TestRun.start(fixture, { steps: [gate(), doomed('bad')] });
      await run.asks('gate');
      await run.steer('retry');
      assert.match(
        (await fixture.event(run.created.metadata, 'SteeringIgnored')).message!,
        /the run is not held/,
      );
      await run.answer('gate');
      await run.reason('Held');
      await run.steer('abort');
      assert.equal((await run.ends('Aborted')).steps?.[1]?.attempt, undefined);
    },
  );

  const long = { name: 'long', sleep: '1h' };
  const ABORTS: Record<string, [spec: Spec, waitsIn: string, phases: string[]]> = {
    'a sleep': [{ steps: [long, quick('next')] }, 'long', ['long Failed']],
    'an approval': [{ steps: [gate(), quick('next')] }, 'gate', ['gate Failed']],
    'checks that have no result': [
      { steps: [{ name: 'healthy', checks: { names: ['absent'] } }] },
      'healthy',
      ['healthy Failed'],
    ],
    'the wait for a window': [{ steps: [{ ...quick('late'), window: 'absent' }] }, 'late', []],
    'an undo': [
      { onFailure: 'Undo', steps: [quick('one'), { ...doomed('bad'), undo: { sleep: '1h' } }] },
      'undo bad',
      ['one Succeeded', 'bad Failed', 'undo bad Failed'],
    ],
    finally: [{ steps: [quick('one')], finally: [long, ...TIDY] }, 'long', ['one Succeeded', 'long Failed']],
  };
  for (const [state, [spec, waitsIn, phases]] of Object.entries(ABORTS))
    scenario(`an abort works in ${state}, and finally runs`, async (fixture) => {
      const run = await TestRun.start(fixture, { finally: TIDY, ...spec });
      await run.step(waitsIn, {});
      await run.steer('abort');
      assert.deepEqual(phasesOf(await run.ends('Aborted')), [...phases, 'tidy Succeeded']);
    });

  const parameters = { version: { pattern: '^[0-9.]+$' } };
  const REFUSALS: Record<
    string,
    [spec: Partial<Spec>, given: Record<string, unknown>, reason: string, message: RegExp]
  > = {
    'a parameter that does not match': [
      { parameters },
      { version: '1; stop' },
      'InvalidParameter',
      /spec\.parameters\.version/,
    ],
    'a parameter that is missing': [{ parameters }, {}, 'InvalidParameter', /spec\.parameters\.version/],
    'an unknown parameter': [{}, { verison: '1' }, 'InvalidParameter', /has no parameter "verison"/],
    'an empty selection': [{ forEach: fleetOf('none') }, {}, 'NoTargets', /selects no Deployment/],
    'a later request that its schema refuses': [
      {
        parameters,
        steps: [
          quick('one'),
          {
            name: 'bad',
            operation: { type: 'Stop', clusterName: 'db', timeoutSeconds: '${params.version}' },
          },
        ],
      },
      { version: '1.5' },
      'InvalidStep',
      /step bad: .*operation\.timeoutSeconds/,
    ],
  };
  scenario('bad input stops a run before its first step, and names the field', async (fixture) => {
    for (const [what, [spec, given, reason, message]] of Object.entries(REFUSALS)) {
      const run = await TestRun.start(
        fixture,
        { steps: [quick('one')], finally: TIDY, ...spec },
        { parameters: given },
      );
      const ended = await run.ends('Failed', reason);
      assert.match(ended.message, message, what);
      assert.equal(ended.steps, undefined, what);
    }
    assert.match(
      (await (await TestRun.start(fixture, 'absent')).ends('Failed', 'RunbookNotFound')).message,
      /absent/,
    );
  });

  scenario(
    'a run keeps to its Runbook as it was, though that is edited and then deleted',
    async (fixture) => {
      const { metadata } = await createRunbook(fixture, {
        steps: [gate('a'), gate('b'), quick('c')],
        finally: TIDY,
      });
      const run = await TestRun.start(fixture, metadata.name);
      await run.asks('a');
      await fixture.patch(runbooks, metadata.name, { spec: { steps: [doomed('b')], finally: [] } });
      await run.answer('a');
      await run.asks('b');
      await fixture.kube.delete(runbooks, metadata);
      await run.answer('b');
      assert.deepEqual(phasesOf(await run.ends('Succeeded')), [
        'a Succeeded',
        'b Succeeded',
        'c Succeeded',
        'tidy Succeeded',
      ]);
    },
  );
}
