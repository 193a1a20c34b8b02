import assert from 'node:assert/strict';
import { ON_BEHALF_OF } from '../../src/api/core/audit.js';
import { jobs } from '../../src/api/core/objects.js';
import { jobOutcome } from '../../src/domain/core/job.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import { runbookRuns } from '../../src/api/runbook-run/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { deployment } from '../batch-release/fixture/drivers.js';
import { templateOf } from '../batch-release/fixture/template.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import type { Scenario as OpsScenario } from '../ops-request/fixture/fixture.js';
import { behave, MAIN, reconfigure, scaleOut, SINGLE } from '../ops-request/scenarios/helpers.js';
import { createCheck } from '../release-policy/fixture.js';
import { passes } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';
import { POOL } from '../workload-restart/fleet.js';
import { hasRestarts } from '../workload-restart/fixture.js';
import {
  addPerson,
  createTemplate,
  phasesOf,
  RUNBOOK_KINDS,
  type Scenario,
  TestRun,
  untilGuarded,
} from './fixture.js';
import { doomed, gate, openWindow, quick, TIDY } from './helpers.js';

const RESTART = { type: 'Restart', restart: [MAIN] };

export function steps(scenario: Scenario): void {
  scenario(
    'a plain run takes its steps in turn, then those of finally, and goes at its TTL',
    async (fixture) => {
      const spec = {
        steps: [{ name: 'nap', sleep: '1s' }, gate()],
        finally: [{ name: 'tidy', job: await createTemplate(fixture, 'tidy') }],
      };
      const run = await TestRun.start(fixture, spec);
      await run.answer('gate');
      const ended = await run.ends('Succeeded');
      assert.deepEqual(phasesOf(ended), ['nap Succeeded', 'gate Succeeded', 'tidy Succeeded']);
      assert.equal(ended.type, 'Ready');
      assert.equal((await run.made(jobs)).length, 1);
      await fixture.patch(runbookRuns, run.name, { spec: { ttlSecondsAfterFinished: 0 } });
      await run.gone();
    },
  );

  scenario('an operation shows who has started the run, and has no TTL', async (fixture) => {
    const [db, alice] = await Promise.all([fixture.cluster(SINGLE), addPerson(fixture, 'alice')]);
    const operation = { ...RESTART, clusterName: db.name, ttlSecondsAfterSucceed: 1 };
    const run = await TestRun.start(fixture, { steps: [{ name: 'bounce', operation }] }, { by: alice });
    assert.deepEqual((await run.ends('Succeeded')).locks, [`Cluster/${db.name}`]);
    const made = await run.made(opsRequests);
    assert.deepEqual(
      made.map(({ metadata, spec, status }) => [
        metadata.annotations?.[ON_BEHALF_OF],
        spec?.ttlSecondsAfterSucceed,
        status?.phase,
      ]),
      [[alice.name, undefined, 'Succeed']],
    );
  });

  scenario('an abort cancels an operation that can be, and drops one that is queued', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await db.hold(1);
    const clusterName = db.name;
    const window = 'later';
    const parallel = [
      { name: 'grow', operation: { ...scaleOut(1), clusterName } },
      { name: 'bounce', operation: { ...RESTART, clusterName }, window },
    ];
    const run = await TestRun.start(fixture, { steps: [{ name: 'both', parallel }], finally: TIDY });
    await db.phase('Updating');
    await openWindow(fixture, window);
    const { request } = await run.step('bounce', { phase: 'Running' });
    await fixture.until(opsRequests, request!.name, 'to wait', ({ status }) => status?.phase === 'Pending');
    await run.steer('abort');
    assert.deepEqual(phasesOf(await run.ends('Aborted')), ['grow Failed', 'bounce Failed', 'tidy Succeeded']);
    await passes('only the cancelled one to be left', async () =>
      assert.deepEqual(
        (await run.made(opsRequests)).map(({ status }) => status?.phase),
        ['Cancelled'],
      ),
    );
    assert.equal((await db.component()).replicas, 1);
  });

  scenario(
    'after a timeout, an undo waits for the end of a request that cannot be cancelled',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await behave(db, { tasks: 'hold' });
      const tune = {
        name: 'tune',
        operation: { ...reconfigure(), clusterName: db.name },
        undo: { sleep: '0s' },
      };
      const run = await TestRun.start(fixture, {
        onFailure: 'Undo',
        steps: [quick('first'), { ...tune, timeout: '30s' }],
      });
      const waiting = await run.reason('TimedOut');
      assert.match(waiting.message, /it took more than 30s; OpsRequest \S+ cannot be cancelled, and goes on/);
      assert.deepEqual(phasesOf(waiting), ['first Succeeded', 'tune Running']);

      await behave(db, { tasks: 'run' });
      const ended = await run.ends('Failed', 'Undone');
      assert.deepEqual(phasesOf(ended), [
        'first Succeeded',
        'tune Failed',
        'undo tune Succeeded',
        'undo first Succeeded',
      ]);
      assert.equal((await run.made(opsRequests))[0]?.status?.phase, 'Succeed');
    },
  );

  scenario(
    'an undo that is asked for in the last step undoes it, though it goes on to succeed',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await behave(db, { tasks: 'hold' });
      const tune = {
        name: 'tune',
        operation: { ...reconfigure(), clusterName: db.name },
        undo: { sleep: '0s' },
      };
      const run = await TestRun.start(fixture, { steps: [tune] });
      await passes('it to run', async () =>
        assert.equal((await run.made(opsRequests))[0]?.status?.phase, 'Running'),
      );
      await run.steer('undo');
      await run.step('tune', { phase: 'Running', reason: 'Undone' });
      await behave(db, { tasks: 'run' });
      assert.deepEqual(phasesOf(await run.ends('Failed', 'Undone')), [
        'tune Succeeded',
        'undo tune Succeeded',
      ]);
    },
  );

  scenario(
    'a request that is deleted holds the run, even with Undo, and only a retry makes another',
    async (fixture) => {
      const db = await fixture.cluster(SINGLE);
      await behave(db, { tasks: 'hold' });
      const tune = { name: 'tune', operation: { ...reconfigure(), clusterName: db.name } };
      const run = await TestRun.start(fixture, { onFailure: 'Undo', steps: [quick('first'), tune] });
      await run.until('to have made it', ({ steps }) => steps?.[1]?.request?.isMade);
      const [first] = await run.made(opsRequests);
      await fixture.kube.delete(opsRequests, first!.metadata);
      const held = await run.reason('Held');
      assert.deepEqual(phasesOf(held), ['first Succeeded', 'tune Failed']);
      assert.match(held.message, /was deleted before its result was known, and is not made again/);

      await behave(db, { tasks: 'run' });
      await run.steer('retry');
      await run.ends('Succeeded');
      const [second] = await run.made(opsRequests);
      await fixture.versionsOf(opsRequests, second!.metadata.name);
      const ever = new Set(fixture.requests.versions().map(({ metadata }) => metadata.uid));
      assert.deepEqual([...ever], [first!.metadata.uid, second!.metadata.uid]);
    },
  );

  scenario('a restart succeeds, and one that is aborted starts no further pod', async (fixture) => {
    const nodeSelector = fixture.nodes.selector(POOL);
    const name = uniqueName('web');
    const web = await TestWorkload.create(fixture, deployment, {
      name,
      replicas: 2,
      spec: { template: templateOf(name, 'v1', { nodeSelector }) },
    });
    const workloadRef = web.ref;
    const run = await TestRun.start(fixture, {
      steps: [
        { name: 'once', restart: { workloadRef } },
        { name: 'paused', restart: { workloadRef, paused: true } },
      ],
    });
    await run.step('paused', { phase: 'Running' });
    await passes('both to be made', async () => assert.equal((await run.made(workloadRestarts)).length, 2));
    await run.steer('abort');
    assert.deepEqual(phasesOf(await run.ends('Aborted')), ['once Succeeded', 'paused Failed']);
    const made = await run.made(workloadRestarts);
    assert.deepEqual(made.map((each) => currentCondition(each)?.reason).sort(), [
      'DeadlineExceeded',
      'Restarted',
    ]);
    await hasRestarts(web, [1, 1]);
  });

  scenario('checks must pass for their time, and one that fails fails its step', async (fixture) => {
    const [good, bad] = [
      await createCheck(fixture, { query: 'vector(0)', max: 1 }),
      await createCheck(fixture, { query: 'vector(2)', max: 1, failureLimit: 1 }),
    ];
    const run = await TestRun.start(fixture, {
      steps: [
        { name: 'good', checks: { names: [good], for: '2s' } },
        { name: 'bad', checks: { names: [bad], for: '1h' } },
      ],
    });
    const { steps: [passed, failed] = [] } = await run.reason('Held');
    assert.ok(Date.parse(passed!.completionTime!) - Date.parse(passed!.startTime!) >= 2000);
    assert.deepEqual([passed?.phase, failed?.reason], ['Succeeded', 'CheckFailed']);
    assert.match(failed!.message!, /is 2, expected at most 1/);
  });

  scenario(
    'a parameter stays text in a Job and in a request, and a whole one keeps its type',
    async (fixture) => {
      const text = 'it\'s "quoted" ${params.count} $${x} $(HOME)\n- type: Stop';
      const db = await fixture.cluster(SINGLE);
      const reconfigures = [{ ...MAIN, parameters: [{ key: 'motd', value: '<${params.text}>' }] }];
      const operation = {
        type: 'Reconfiguring',
        clusterName: db.name,
        reconfigures,
        timeoutSeconds: '${params.count}',
      };
      const parallel = [
        { name: 'task', job: await createTemplate(fixture, 'task') },
        { name: 'tune', operation },
      ];
      const parameters = { text: {}, count: { type: 'integer', default: 600 } } as const;
      const run = await TestRun.start(
        fixture,
        { parameters, steps: [{ name: 'both', parallel }] },
        { parameters: { text } },
      );
      await run.ends('Succeeded');

      const [[job], [request]] = [await run.made(jobs), await run.made(opsRequests)];
      const env = job!.spec.template.spec!.containers[0]!.env!.map(({ name, value = '' }) => [name, value]);
      assert.deepEqual(Object.fromEntries(env), {
        // The kubelet reads `$$` as `$`.
        text: 'it\'s "quoted" $${params.count} $$$${x} $$(HOME)\n- type: Stop',
        count: '600',
        SANDGLASS_RUN: run.name,
        SANDGLASS_STEP: 'task',
        SANDGLASS_TARGET: '',
      });
      const { type, timeoutSeconds, reconfigures: made } = request!.spec!;
      assert.deepEqual(
        [type, timeoutSeconds, made?.[0]?.parameters],
        ['Reconfiguring', 600, [{ key: 'motd', value: `<${text}>` }]],
      );
    },
  );

  scenario('a Job that times out has ended before the run goes on', async (fixture) => {
    const job = await createTemplate(fixture, 'task', 'hangs');
    const run = await TestRun.start(fixture, { steps: [{ name: 'task', job, timeout: '2s' }] });
    assert.match((await run.reason('Held')).message, /task failed: it took more than 2s; Job \S+ failed/);
    assert.deepEqual((await run.made(jobs)).map(jobOutcome), ['Failed']);
  });

  scenario('a request that the API server refuses fails its step, and no other', async (fixture) => {
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', plural: 'resourcequotas', namespaced: true };
    await fixture.sandbox.apply(
      [
        {
          apiVersion: 'v1',
          kind: quota.kind,
          metadata: { name: 'one' },
          spec: { hard: { 'count/jobs.batch': '1' } },
        },
      ],
      fixture.namespace,
    );
    await fixture.until(quota, 'one', 'to count', (each) => JSON.stringify(each).includes('"used"'));
    const job = await createTemplate(fixture, 'task');
    const parallel = ['a', 'b'].map((name) => ({ name, job }));
    const run = await TestRun.start(fixture, { steps: [{ name: 'both', parallel }] });
    const held = await run.reason('Held');
    assert.deepEqual(held.steps?.map(({ phase, reason }) => [phase, reason]).sort(), [
      ['Failed', 'Refused'],
      ['Succeeded', undefined],
    ]);
    assert.match(held.message, /exceeded quota/);
    assert.match((await fixture.event(run.created.metadata, 'StepFailed')).message!, /exceeded quota/);
  });

  scenario('the members of a parallel run together, and the next step waits for all', async (fixture) => {
    const run = await TestRun.start(fixture, {
      steps: [{ name: 'both', parallel: [gate('a'), gate('b')] }, quick('next')],
    });
    await run.answer('b');
    await run.step('b', { phase: 'Succeeded' });
    await run.answer('a');
    await run.ends('Succeeded');
    await passes('the watch to show its end', async () =>
      assert.ok((await run.versions()).at(-1)?.status?.outcome),
    );
    const begun = (await run.versions()).find(({ status }) => status?.steps?.length === 3)!;
    assert.deepEqual(phasesOf(begun.status!), ['a Succeeded', 'b Succeeded', 'next Succeeded']);
  });

  scenario('a member that fails ends the wait of another for its window', async (fixture) => {
    const parallel = [{ ...quick('late'), window: 'absent' }, doomed('bad')];
    const run = await TestRun.start(fixture, { steps: [{ name: 'both', parallel }] });
    assert.deepEqual(phasesOf(await run.reason('Held')), ['late Pending', 'bad Failed']);
    await run.steer('skip');
    await run.reason('WaitingForWindow');
  });
}

/** For the suite of the legacy dialect, whose cluster cannot have the current one. */
export function legacySteps(scenario: OpsScenario): void {
  scenario("a runbook's operation with clusterRef is a legacy OpsRequest", async (fixture) => {
    const kinds = ['OpsRequest', ...RUNBOOK_KINDS].join();
    const [db] = await Promise.all([
      fixture.cluster(SINGLE),
      fixture.startOperator({ args: ['--kinds', kinds] }),
      untilGuarded(fixture.sandbox),
    ]);
    const { apiVersion, kind } = fixture.dialect.clusters;
    const run = await TestRun.start(fixture, {
      forEach: { apiVersion, kind, selector: {} },
      steps: [{ name: 'bounce', operation: { ...RESTART, clusterRef: '${target.name}' } }],
    });
    assert.deepEqual(phasesOf(await run.ends('Succeeded')), [`${db.name} · bounce Succeeded`]);
    assert.deepEqual(
      (await run.made(fixture.dialect.requests)).map(({ status }) => status?.phase),
      ['Succeed'],
    );
  });
}
