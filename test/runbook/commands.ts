import assert from 'node:assert/strict';
import { approvals } from '../../src/api/approval/wire.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { deployments } from '../../src/api/core/apps.js';
import { actionsOf } from '../../src/api/core/audit.js';
import { maintenanceWindows } from '../../src/api/maintenance-window/wire.js';
import { type RunbookRun, runbookRuns } from '../../src/api/runbook-run/wire.js';
import { runbooks, type Spec } from '../../src/api/runbook/wire.js';
import type { Entry } from '../../src/cli/history/entries.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { userRightsOf } from '../../src/kinds/roles.js';
import { exampleDeployment } from '../cli/looking/examples.js';
import { User } from '../cli/user.js';
import { eventually } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { createRunbook, createTemplate, type Scenario, TestRun } from './fixture.js';

const FROZEN = {
  freezes: [{ from: '2000-01-01T00:00:00Z', until: '2100-01-01T00:00:00Z', reason: 'Year end' }],
};

/** Has the rights of one of the chart's roles in the fixture's namespace, and no others. */
async function userWith(fixture: Fixture, role: 'runner' | 'approver' | 'overrider'): Promise<User> {
  const { sandbox, namespace } = fixture;
  const [apiGroup, metadata] = ['rbac.authorization.k8s.io', { namespace, name: role }];
  const rules = DESCRIPTORS.flatMap((kind) => userRightsOf(kind)[role] ?? []);
  const binding = {
    roleRef: { apiGroup, kind: 'Role', name: role },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  };
  await sandbox.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules },
    { apiVersion: `${apiGroup}/v1`, kind: 'RoleBinding', metadata, ...binding },
  ]);
  const spec = {
    user: `system:serviceaccount:${namespace}:${role}`,
    resourceAttributes: { namespace, group: 'sandglass.dev', resource: runbooks.plural, verb: 'get' },
  };
  await eventually(`the rights of ${role}`, async () => {
    const { status } = await sandbox.kube.request<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec },
    });
    return status.allowed;
  });
  return new User(fixture, { KUBECONFIG: await sandbox.kubeconfigFor(namespace, role) });
}

async function runOf(fixture: Fixture): Promise<TestRun> {
  const created = await eventually('the run', async () => (await fixture.list(runbookRuns))[0]);
  return new TestRun(fixture, created);
}

function logOf(run: RunbookRun): string[] {
  return actionsOf(run).map(({ verb, by = '', detail, reason }) =>
    [verb, by.split(':').at(-1), detail, reason].filter(Boolean).join(' '),
  );
}

export function commands(scenario: Scenario): void {
  scenario(
    'on-call staff rehearse and start a run, which others approve and let out of its window',
    async (fixture) => {
      const { kube, namespace } = fixture;
      const [onCall, approver, overrider] = await Promise.all([
        userWith(fixture, 'runner'),
        userWith(fixture, 'approver'),
        userWith(fixture, 'overrider'),
        exampleDeployment(fixture, 'shop'),
        kube.create(maintenanceWindows, { metadata: { namespace, name: 'night' }, spec: FROZEN }),
      ]);
      const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' };
      const spec: Spec = {
        parameters: { tag: { pattern: '^[0-9.]+$' } },
        steps: [
          { name: 'sign-off', approval: { count: 2 } },
          {
            name: 'ship',
            window: 'night',
            release: { workloadRef, images: { app: 'busybox:${params.tag}' }, batches: ['100%'] },
          },
        ],
      };
      await createRunbook(fixture, spec, { name: 'ship' });
      await onCall.isRefused('run ship -p tag=latest', /parameters\.tag is "latest"; expected .* matches/);
      const plan = await onCall.read('run ship -p tag=1.37 --dry-run');
      assert.match(plan, /^Window +MaintenanceWindow night is frozen \(Year end\)/m);
      assert.match(plan, /^Not checked +each BatchRelease, since you may not create batchreleases$/m);
      assert.deepEqual(await fixture.list(runbookRuns), []);

      const running = onCall.starts('run ship -p tag=1.37');
      await running.shows(new RegExp(`Remedy: sandglass approve run/ship-\\w+ -n ${namespace}, or reject`));
      assert.match(
        await approver.read('approve runbook/ship --reason fine'),
        /has counted your approval of sign-off, which has 1 of 2/,
      );
      assert.match(await overrider.read('approve runbook/ship'), /which has passed$/m);
      await running.shows(/Remedy: .*sandglass override run\/ship-/);
      await onCall.isRefused('override runbook/ship --reason mine', /takes the verb override/);
      assert.match(await overrider.read('override runbook/ship --reason urgent'), /outside window night$/m);
      assert.match(
        await running.exits(0),
        /Override: ship began outside its window: urgent\n[^]*: Succeeded 2\/2/,
      );
      assert.equal(
        (await fixture.get(deployments, 'shop')).spec.template.spec!.containers[0]!.image,
        'busybox:1.37',
      );
      assert.equal((await fixture.list(approvals)).length, 2);

      const admin = new User(fixture);
      const listed = await admin.json<{ name: string }[]>('list');
      assert.deepEqual(listed.map(({ name }) => name.split('/')[0]).sort(), ['run', 'runbook', 'window']);
      const entries = await admin.json<Entry[]>('history runbook/ship');
      assert.deepEqual(
        entries
          .map(
            ({ request, action, requestedBy = '' }) =>
              `${request.split('/')[0]!} ${action} ${requestedBy.split(':').at(-1)!}`,
          )
          .sort(),
        [
          'approval approve approver',
          'approval approve overrider',
          'release start runner',
          'run override overrider',
          'run start runner',
        ],
      );
      const timeline = await admin.read(`timeline run/${(await runOf(fixture)).name}`);
      assert.match(
        timeline,
        /^sign-off: wait for 2 approvals +░[^]*^Requests\n {2}ship {2}release\/ship-\w+\n$/m,
      );
    },
  );

  scenario('run exits with 1 at a hold, and on-call staff retry, skip and undo', async (fixture) => {
    const [onCall, broken] = await Promise.all([
      userWith(fixture, 'runner'),
      createTemplate(fixture, 'broken', 'fails'),
    ]);
    const steps = [
      { name: 'first', sleep: '1s', undo: { sleep: '1s' } },
      { name: 'mend', job: broken },
      { name: 'rest', sleep: '1h' },
    ];
    await createRunbook(fixture, { steps }, { name: 'mend' });
    const { stdout } = await onCall.runs('run mend', 1);
    assert.match(
      stdout,
      /Remedy: sandglass retry run\/mend-\w+ -n \S+, or skip, undo or abort\n[^]*: Failed \(Held\) 1\/3/,
    );
    const run = await runOf(fixture);
    assert.match(await onCall.read('retry runbook/mend --reason flaky'), /tries mend again$/m);
    await run.until('to be held again', ({ phase, steps }) => phase === 'Held' && steps?.[1]?.attempt === 1);
    assert.match(await onCall.read('skip runbook/mend'), /goes on without mend$/m);
    assert.match(await onCall.read('undo runbook/mend'), /undo · first: done[^]*: Succeeded \(Undone\)/);
    assert.deepEqual(logOf(await run.read()), ['retry runner mend flaky', 'skip runner mend', 'undo runner']);
  });

  scenario('a dry run checks each request, and unstick frees the locks of a run', async (fixture) => {
    const admin = new User(fixture);
    await exampleDeployment(fixture, 'shop');
    const forEach = { apiVersion: 'apps/v1', kind: 'Deployment', selector: {} };
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: '${target.name}' };
    await createRunbook(
      fixture,
      { forEach, steps: [{ name: 'bounce', restart: { workloadRef, nonsense: 1 } }] },
      { name: 'bad' },
    );
    await createRunbook(fixture, { forEach, steps: [{ name: 'ask', approval: {} }] }, { name: 'ask' });
    await admin.isRefused(
      'run bad --dry-run',
      /step bounce: its WorkloadRestart would be refused: .*restart\.nonsense/,
    );

    const first = await TestRun.start(fixture, 'ask');
    await first.asks('shop · ask');
    const second = await TestRun.start(fixture, 'ask');
    await second.reason('WaitingForLock');
    assert.match(await admin.read(`unstick run/${first.name} --yes`), /which frees Deployment\/shop/);
    await second.asks('shop · ask');
    await first.gone();
    assert.match(
      await admin.read('reject runbook/ask --target shop'),
      /your rejection of shop · ask, which has failed/,
    );
    assert.match(await admin.read('cancel runbook/ask'), /is aborted/);
    assert.match((await second.ends('Aborted')).message, /^It was aborted by /);
  });

  scenario(
    'approve promotes a release, and status shows its wait for a window and the override',
    async (fixture) => {
      const admin = new User(fixture);
      await exampleDeployment(fixture, 'shop');
      const started = await admin.read(
        'release shop --image busybox:1.37 --batches 1,100% --manual --wait=false',
      );
      const name = started.trim().replace('release/', '');
      const reaches = (phase: string) =>
        fixture.until(
          batchReleases,
          name,
          `to be ${phase}`,
          (each) => batchRelease.summarise(each).phase === phase,
        );
      await reaches('WaitingForApproval');
      await fixture.patch(batchReleases, name, { metadata: { annotations: { [Control.window]: 'absent' } } });
      assert.match(await admin.read('approve deployment/shop'), /may go on to batch 2 of 2$/m);
      await reaches('WaitingForWindow');
      assert.match(
        await admin.read('status deployment/shop'),
        /absent does not exist\n[^]*^Remedy .* sandglass override release\//m,
      );
      await admin.read('override deployment/shop --reason urgent');
      assert.match(
        await admin.read(`status release/${name}`),
        /^Override .* absent does not exist: urgent$/m,
      );
      assert.deepEqual(
        actionsOf(await fixture.get(batchReleases, name)).map(({ verb }) => verb),
        ['promote', 'override'],
      );
    },
  );
}
