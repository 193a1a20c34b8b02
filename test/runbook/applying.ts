import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import { maintenanceWindows, OVERRIDE_WINDOW } from '../../src/api/maintenance-window/wire.js';
import type { Step } from '../../src/api/runbook/schema.js';
import { runbooks } from '../../src/api/runbook/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { statefulSet } from '../batch-release/fixture/drivers.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { createRunbook, type Scenario } from './fixture.js';

const FOR_EVER = [{ from: '2000-01-01T00:00:00Z', until: '2999-01-01T00:00:00Z' }];

export function mistakes(scenario: Scenario): void {
  scenario('a Runbook shows each mistake by step and field, until it is corrected', async (fixture) => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const restart = { type: 'Restart', clusterName: 'db', restart: [{ componentName: '${params.part}' }] };
    const steps: [Omit<Step, 'name'>, RegExp][] = [
      [
        { operation: { ...restart, type: 'Restrat' } },
        /^step a: its OpsRequest would be refused: .*operation\.type: Unsupported value: "Restrat"/,
      ],
      [
        { operation: { ...restart, forse: true } },
        /^step a: its OpsRequest would be refused: .*unknown field "operation\.forse"/,
      ],
      [
        { restart: { workloadRef, podDeadlineSeconds: 'soon' } },
        /^step a: its WorkloadRestart would be refused: .*restart\.podDeadlineSeconds/,
      ],
      [{ job: '${params.prat}' }, /^step a: job has the unknown placeholder \$\{params\.prat\}/],
      [{ parallel: [{ name: 'a', sleep: '1s' }] }, /^step a: its name is used twice$/],
    ];
    const { name } = (
      await createRunbook(fixture, { parameters: { part: {} }, steps: [{ name: 'a', sleep: '1s' }] })
    ).metadata;
    const applied = async (step: Omit<Step, 'name'>, more?: object) => {
      const { metadata } = await fixture.patch(runbooks, name, {
        spec: { steps: [{ name: 'a', ...step }], ...more },
      });
      const isSeen = ({ status }: { status?: { observedGeneration?: number } }) =>
        status?.observedGeneration === metadata.generation;
      const { type, message } = currentCondition(
        await fixture.until(runbooks, name, 'to be checked', isSeen),
      )!;
      return { type, message };
    };

    for (const [step, expected] of steps) {
      const { type, message } = await applied(step);
      assert.match(message, expected);
      assert.equal(type, 'Stalled');
    }
    const schedule = { cron: '0 0 30 2 *', parameters: { part: 'main' } };
    assert.match(
      (await applied({ operation: restart }, { schedule })).message,
      /^spec\.schedule\.cron .* never comes$/,
    );
    assert.deepEqual(await applied({ operation: restart }, { schedule: null }), {
      type: 'Ready',
      message: 'It has 1 step, and can be run',
    });
  });
}

export function policyWindow(scenario: Scenario): void {
  scenario('it holds each batch, and never an abort or an undo', async (fixture) => {
    const freeze = (freezes: typeof FOR_EVER) =>
      fixture.patch(maintenanceWindows, 'night', { spec: { freezes } });
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    const policy = await TestPolicy.over(workload, { window: 'night' });
    const pods = workload.record();
    await workload.change('v2');
    const release = await policy.release(1);
    const waits = async (message: RegExp, updated: number) => {
      await policy.until(`to say ${message.source}`, (each) =>
        message.test(currentCondition(each)?.message ?? ''),
      );
      assert.equal(pods.most('v2'), updated);
    };
    await waits(/The first batch waits: MaintenanceWindow night does not exist/, 0);

    await fixture.create(maintenanceWindows, {
      metadata: { namespace: fixture.namespace, name: 'night' },
      spec: {},
    });
    await release.reason('WaitingForApproval');
    await freeze(FOR_EVER);
    await policy.patch({ spec: { approveAfter: [] } });
    await waits(/The next batch waits: MaintenanceWindow night is frozen, and opens at 2999/, 1);
    await release.annotate({ [Control.abort]: 'true' });
    await policy.reason('Rejected');
    await workload.settles({ v1: 2 });

    const stable = (await policy.read()).status!.stableRevision!;
    await workload.change('v3');
    const urgent = await policy.release(2);
    await urgent.reason('WaitingForWindow');
    await urgent.annotate({ [OVERRIDE_WINDOW]: 'night: INC-7' });
    assert.match(
      (await urgent.event('WindowOverridden')).message!,
      /begins though MaintenanceWindow night is frozen.*: INC-7$/,
    );
    const { status } = await policy.rests('Rejected', 'Promoted');
    await workload.settles({ v3: 2 });

    await policy.patch({
      metadata: { annotations: { [Control.undo]: `${status!.stableRevision!}:${stable}:now` } },
    });
    await workload.settles({ v1: 2 });
  });
}
