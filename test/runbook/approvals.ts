import assert from 'node:assert/strict';
import { approvals as resource } from '../../src/api/approval/wire.js';
import { namespaces } from '../../src/api/core/objects.js';
import { NOTIFY } from '../../src/api/notifications/wire.js';
import { CHANGED_SIGNAL, requestRefOf, workflowIdOf } from '../../src/api/request.js';
import type { CloudEvent } from '../../src/domain/notifications/formats/webhook.js';
import { runbookRun } from '../../src/domain/runbook-run/lifecycle.js';
import type { TestReceiver } from '../notifications/receiver.js';
import { reconfigure } from '../ops-request/scenarios/helpers.js';
import { eventually } from '../support/eventually.js';
import { addPerson, administrator, phasesOf, type Scenario, TestRun } from './fixture.js';
import { createTargets, fleetOf, gate, quick } from './helpers.js';
import { RECEIVER } from './stage.js';

export function approvals(scenario: Scenario, receiver: () => TestReceiver): void {
  scenario('two distinct people must approve, and the requester is not one', async (fixture) => {
    const [alice, bob, carol] = [
      await addPerson(fixture, 'alice'),
      await addPerson(fixture, 'bob'),
      await addPerson(fixture, 'carol'),
    ];
    const step = 'sign-off';
    const approval = { count: 2, notRequester: true, message: 'Upgrade?' };
    const run = await TestRun.start(fixture, { steps: [{ name: step, approval }] }, { by: alice });
    await run.asks(step);
    assert.match((await run.decide(alice, { step })).message, /has started the run, so others must approve/);
    await run.decide(bob, { step, comment: 'fine' });
    await run.until('to have one', ({ message }) => message.includes('(1 of 2 approvals'));
    await run.decide(bob, { step });
    const workflowId = workflowIdOf(requestRefOf(runbookRun, run.created));
    await fixture.temporal.workflow.getHandle(workflowId).signal(CHANGED_SIGNAL, ['Approval']);
    // What is counted stays so.
    for (const { metadata } of await fixture.list(resource)) await fixture.kube.delete(resource, metadata);

    assert.equal((await run.decide(carol, { step })).reason, 'Counted');
    const [{ approvals: counted = [] } = {}] = (await run.ends('Succeeded')).steps ?? [];
    assert.deepEqual(
      counted.map(({ by, comment }) => [by, comment]),
      [
        [bob.name, 'fine'],
        [carol.name, undefined],
      ],
    );
  });

  scenario(
    'one rejection fails the step, which cannot be skipped, and a retry asks afresh',
    async (fixture) => {
      const [admin, bob] = [await administrator(fixture), await addPerson(fixture, 'bob')];
      const step = 'sign-off';
      const run = await TestRun.start(fixture, { steps: [{ name: step, approval: { count: 2 } }] });
      await run.answer(step);
      await run.decide(bob, { step, decision: 'Reject', comment: 'not tonight' });
      assert.match((await run.reason('Held')).message, /bob has rejected it: not tonight/);
      await run.steer('skip');
      assert.match(
        (await fixture.event(run.created.metadata, 'SteeringIgnored')).message!,
        /only approvers can pass/,
      );
      assert.match((await run.decide(bob, { step, attempt: 1 })).message, /does not wait for approval/);

      await run.steer('retry');
      assert.equal((await run.asks(step, 1)).message, '0 of 2 approvals');
      assert.match((await run.decide(bob, { step })).message, /its step waits at attempt 1/);
      await run.decide(admin, { step, attempt: 1 });
      await run.until('to have one', ({ message }) => message.includes('1 of 2 approvals'));
      await run.decide(bob, { step, attempt: 1 });
      await run.ends('Succeeded');
    },
  );

  scenario('an approval counts for no later step, no other target and no other run', async (fixture) => {
    const admin = await administrator(fixture);
    await createTargets(fixture, ['a', 'b']);
    const run = await TestRun.start(fixture, {
      forEach: { ...fleetOf(), concurrency: 2 },
      steps: [gate('first'), gate('second')],
    });
    await run.asks('a · first');
    for (const wrong of [
      { step: 'second' },
      { target: undefined },
      { runUID: 'another' },
      { runbook: 'another' },
    ])
      assert.equal((await run.decide(admin, { step: 'first', target: 'a', ...wrong })).reason, 'Ignored');
    await run.answer('a · first');
    await run.asks('a · second');
    await run.steer('abort');
    assert.deepEqual(phasesOf(await run.ends('Aborted')), [
      'a · first Succeeded',
      'b · first Failed',
      'a · second Failed',
    ]);
  });

  scenario('its timeout fails the step', async (fixture) => {
    const run = await TestRun.start(fixture, {
      steps: [{ name: 'sign-off', approval: { timeout: '1s' } }, quick('next')],
    });
    assert.match(
      (await run.reason('Held')).message,
      /sign-off failed: it took more than 1s; it had 0 of 1 approval/,
    );
  });

  scenario('a run tells once that it needs approval, and its requests tell nothing', async (fixture) => {
    const { namespace } = fixture;
    await fixture.patch(
      namespaces,
      { name: namespace },
      { metadata: { annotations: { [NOTIFY]: RECEIVER } } },
    );
    const bob = await addPerson(fixture, 'bob');
    const run = await TestRun.start(fixture, {
      onFailure: 'Undo',
      steps: [
        { name: 'sign-off', approval: { count: 2 } },
        { name: 'tune', operation: { ...reconfigure(), clusterName: 'absent' } },
      ],
    });
    await run.answer('sign-off');
    await run.until('to have one', ({ message }) => message.includes('1 of 2 approvals'));
    await run.decide(bob, { step: 'absent' });
    await run.decide(bob, { step: 'sign-off' });
    await run.ends('Failed', 'Undone');

    const heard = () =>
      receiver()
        .calls.map(({ body }) => body as CloudEvent)
        .filter(({ subject }) => subject?.includes(`/${namespace}/`))
        .map(({ type, subject }) => `${type} ${subject!}`);
    const told = ['needs-approval', 'rolled-back'].map(
      (event) => `dev.sandglass.${event} RunbookRun/${namespace}/${run.name}`,
    );
    // A receiver gets its messages in order, so any from the request would have come by then.
    await eventually('the end to be told', () => heard().includes(told[1]!));
    assert.deepEqual(heard(), told);
  });
}
