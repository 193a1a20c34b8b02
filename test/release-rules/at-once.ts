import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import { actionsOf } from '../../src/api/core/audit.js';
import { templateOf } from '../batch-release/fixture/template.js';
import { conditionOf } from '../batch-release/fixture/release.js';
import { User } from '../cli/user.js';
import { approve } from '../release-policy/fixture.js';
import {
  admitted,
  applyFromGit,
  BLUE_GREEN,
  CANARY,
  type Case,
  DAEMON_SET,
  DECLARED,
  type Governed,
  ORDERED_SET,
  PLAIN,
} from './subjects.js';

export function atOnce(rule: Case): void {
  undo(rule);
  rollbackWindow(rule);
  promoteNow(rule);
}

function nameOf({ workload }: Governed): string {
  return `${workload.ref.kind.toLowerCase()}/${workload.name}`;
}

/** Resolves when v2 is the stable version. */
async function promoteV2(app: Governed): Promise<void> {
  await approve(await app.firstBatch());
  await app.policy.rests('Promoted');
  await app.workload.settles({ v2: app.replicas });
}

function undo(rule: Case): void {
  for (const subject of [PLAIN, admitted(DECLARED), CANARY, BLUE_GREEN, admitted(ORDERED_SET), DAEMON_SET]) {
    rule(subject, 'undo needs no approval, and what it leaves stays out', async (start, fixture) => {
      const [app, user] = [await start(), new User(fixture)];
      const { workload, policy } = app;
      const { template } = (await workload.read()).spec;
      await promoteV2(app);
      const undone = (await workload.read()).spec.template;
      const pods = workload.record();
      const said = await user.read(`undo ${nameOf(app)} --reason drops-orders`);
      assert.match(said, /goes back: app:v2 → app:v1[^]*app:v1 is on all of its 2 pods/);
      assert.match(await app.isBack(), /it was undone by \S+: drops-orders/);
      assert.ok(pods.fewestReady >= 1, 'no pod was ready');
      await app.says(/\(app:v2\) is rejected.*the pods have app:v1/);

      const later = workload.record();
      await applyFromGit(workload, { ...subject.declares, template: undone });
      assert.match(
        await user.read(`rollback policy/${workload.name}`),
        /taken back already: app:v2 → app:v1/,
      );
      await workload.settles({ v1: 2 });
      await applyFromGit(workload, { ...subject.declares, template: { ...template, ...v3Of(app) } });
      await (await policy.release(3)).reason('WaitingForApproval');
      await workload.someOn('v3');
      assert.deepEqual([later.most('v2'), later.most('v3')], [0, 1]);
    });
  }

  rule(admitted(PLAIN), 'undo in mid-release stops it, and can go further back', async (start, fixture) => {
    const [app, user] = [await start(), new User(fixture)];
    const { workload, policy } = app;
    await promoteV2(app);
    await workload.change('v3');
    await (await policy.release(2)).reason('WaitingForApproval');
    const waiting = user.starts(`wait ${nameOf(app)}`);
    await waiting.shows(/WaitingForApproval/);
    await user.isRefused(`undo ${nameOf(app)} --to-revision 9`, /no revision "9"/);
    assert.match(await user.read(`undo ${nameOf(app)}`), /goes back: app:v3 → app:v2/);
    assert.match(await waiting.exits(1), /app:v3 is rejected, because it was undone/);
    await workload.settles({ v2: 2 });

    assert.match(await user.read(`undo ${nameOf(app)} --to-revision 1`), /goes back: app:v2 → app:v1/);
    await workload.settles({ v1: 2 });
    const pods = workload.record();
    await workload.change('v2');
    await app.says(/\(app:v2\) is rejected/);
    assert.match((await user.runs(`wait ${nameOf(app)}`, 1)).stdout, /app:v2 is rejected/);
    await workload.change('v1');
    assert.match(await user.read(`wait ${nameOf(app)}`), /app:v1 is on all of its 2 pods/);
    assert.match(await user.read(`undo ${nameOf(app)}`), /taken back already/);
    assert.deepEqual([pods.most('v2'), pods.most('v3')], [0, 0]);
  });

  rule(PLAIN, 'an undo to a version that was never promoted is refused', async (start) => {
    const app = await start();
    const { currentRevision = '' } = (await app.rejected().then(() => app.policy.read())).status ?? {};
    await app.policy.patch({ metadata: { annotations: { [Control.undo]: `any:${currentRevision}:1` } } });
    const { status } = await app.policy.until('to refuse it', (now) => now.status?.undoRefusal);
    assert.match(status!.undoRefusal!, /none that this policy has promoted/);
    assert.notEqual(status!.stableRevision, currentRevision);
  });
}

/** It keeps what a DaemonSet's template has besides. */
function v3Of({ workload }: Governed) {
  const { fixture, name, driver } = workload;
  return templateOf(name, 'v3', driver.perNode ? { nodeSelector: fixture.nodes.selector(name) } : {});
}

function rollbackWindow(rule: Case): void {
  for (const subject of [PLAIN, admitted(ORDERED_SET)]) {
    rule(subject, 'a revert within rollbackWindow has no release, and the way forth has', async (start) => {
      const app = await start({ policy: { rollbackWindow: { revisions: 1 } } });
      await promoteV2(app);
      await app.workload.change('v1');
      const { status } = await app.policy.rests('Promoted', 'RolledBack');
      await app.workload.settles({ v1: 2 });
      assert.deepEqual([status?.releaseCount, status?.history?.[0]?.change], [1, 'app:v2 → app:v1']);
      await app.workload.change('v2');
      await (await app.policy.release(2)).reason('WaitingForApproval');
    });
  }

  rule(
    PLAIN,
    'with no window a revert waits for approval, and undo does not cancel it',
    async (start, fixture) => {
      const [app, user] = [await start(), new User(fixture)];
      await promoteV2(app);
      await app.workload.change('v1');
      await (await app.policy.release(2)).reason('WaitingForApproval');
      await app.policy.reason('WaitingForApproval');
      const { stderr } = await user.runs(`undo ${nameOf(app)}`, 2);
      await user.runs(`undo ${nameOf(app)} ${/--to-revision \w+/.exec(stderr)![0]}`);
      await app.workload.settles({ v1: 2 });
      await app.policy.reason('UpToDate');
    },
  );
}

function promoteNow(rule: Case): void {
  const slow = { batches: [1, '100%'], soak: '1h', checks: ['absent'] };

  rule(
    admitted(PLAIN),
    'promote --now skips soaks, checks and approvals, for one version',
    async (start, fixture) => {
      const [app, user] = [await start(), new User(fixture)];
      await app.policy.patch({ spec: slow });
      await app.policy.reason('InvalidCheck');
      await user.isRefused(`promote ${nameOf(app)} --now`, /--now needs --reason/);
      const pods = app.workload.record();
      await app.workload.change('v2');
      assert.match(await user.read(`promote ${nameOf(app)} --now --reason outage`), /skips its soaks/);
      assert.match(await user.read(`status ${nameOf(app)} --watch`), /app:v2 is on all of its 2 pods/);
      const release = await app.policy.release(1);
      assert.deepEqual(
        actionsOf(await release.completed()).map(({ verb, reason }) => [verb, reason]),
        [['override', 'outage']],
      );
      assert.equal(pods.fewestReady, 2);
      await app.workload.change('v3');
      await (await app.policy.release(2)).reason('InvalidCheck');
    },
  );

  for (const subject of [PLAIN, ORDERED_SET]) {
    rule(subject, 'a commit hurries its own revision, if the policy allows that', async (start) => {
      const app = await start({ policy: { soak: '1h' } });
      const { workload, policy } = app;
      const metadata = { annotations: { [Control.promoteNow]: 'outage' } };
      await workload.patch({ metadata, spec: { template: templateOf(workload.name, 'v2') } });
      await workload.fixture.event(policy.ref, 'PromoteNowIgnored');
      const first = await policy.release(1);
      await first.reason('Soaking');
      await policy.patch({ spec: { allowPromoteNow: true } });
      await policy.rests('Promoted');
      assert.ok(!first.versions.some((each) => conditionOf(each)?.reason === 'WaitingForApproval'));

      await workload.change('v3');
      const second = await policy.release(2);
      await policy.until('to follow it', ({ status }) => status?.activeRelease === second.ref.name);
      assert.equal((await second.reason('Soaking')).metadata.annotations?.[Control.promoteNow], undefined);
    });
  }
}
