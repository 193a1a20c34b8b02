import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Annotation, Control, STABLE_FINALIZER } from '../../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { autoscalers } from '../../../src/api/core/apps.js';
import { pods } from '../../../src/api/core/objects.js';
import type { Finding } from '../../../src/cli/doctor/check.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { withoutUserSettings } from '../../../src/sandbox/process/environment.js';
import { PROGRAM } from '../../../src/sandbox/sandglass.js';
import { addAutoscaler, canariesOf, replicaSetsOf } from '../../batch-release/fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../../batch-release/fixture/drivers.js';
import { TestRelease } from '../../batch-release/fixture/release.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { createPod, createRequest, GATED, readyPod } from '../../container-recreate/helpers.js';
import type { OpsFixture, Scenario } from '../../ops-request/fixture/fixture.js';
import { TestPolicy } from '../../release-policy/fixture.js';
import { eventually } from '../../support/eventually.js';
import { User } from '../user.js';

/** Types `keys` at the question, in a real terminal. Resolves to the exit code. */
async function answer(kubeconfig: string, args: string[], keys: string): Promise<number | null> {
  const command = [process.execPath, PROGRAM, ...args].map((word) => `'${word}'`).join(' ');
  const env = { ...withoutUserSettings(process.env), KUBECONFIG: kubeconfig };
  const child = spawn('script', ['-qec', `exec ${command}`, '/dev/null'], { env, timeout: 60_000 });
  const closed = once(child, 'close');
  let output = '';
  child.stdout.on('data', (chunk: Buffer) => (output += chunk.toString()));
  await eventually('the question', () => output.includes('Go ahead?'));
  child.stdin.write(keys);
  await closed;
  return child.exitCode;
}

/** What `doctor --uninstall` says of a workload and its parts, a line for each finding. */
async function stranded({ fixture, name }: TestWorkload): Promise<string> {
  return (await new User(fixture).json<Finding[]>('doctor --uninstall', 1))
    .filter(({ message }) => message.includes(`/${name}`))
    .map(({ result, message, fix = '' }) => `${result} ${message}: ${fix}`)
    .join('\n');
}

async function reject(app: TestWorkload): Promise<void> {
  const policy = await TestPolicy.over(app);
  await app.change('v2');
  await policy.reason('WaitingForApproval');
  await (await policy.release(1)).annotate({ [Control.abort]: 'true' });
  await policy.reason('Rejected');
}

/** Each gets its target stuck, and resolves to the rest of the test, which runs once the operator is dead. */
const STUCK: Record<string, (user: User, fixture: OpsFixture) => Promise<() => Promise<void>>> = {
  async 'asks first, and resumes a workload that has nothing pending'(user, fixture) {
    const app = await TestWorkload.create(fixture, statefulSet, { replicas: 1 });
    const release = await TestRelease.create(app);
    await release.reason('WaitingForNewRevision');
    return async () => {
      const line = `unstick sts/${app.name}`;
      const typing = (keys: string) => answer(fixture.sandbox.kubeconfig, user.args(line), keys);
      assert.match((await user.runs(line, 2)).stderr, /Pass --yes/);
      assert.deepEqual([await typing('\r'), await typing('\x03')], [2, 130]);
      assert.equal(await app.claimant(), release.ref.uid);
      assert.equal(await typing('y\r'), 0);
      await release.gone();
      assert.deepEqual([await app.marks(), await app.isHeld()], [[], false]);
    };
  },

  async 'deletes a canary, and keeps a pending version held'(user, fixture) {
    const app = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const plan = { batches: [1, '100%'], rollingStyle: 'Canary', enableExtraWorkloadForCanary: true };
    const metrics = [
      {
        type: 'Resource',
        resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } },
      },
    ];
    await addAutoscaler(app);
    const { spec: own } = await fixture.patch(autoscalers, app.name, { spec: { metrics } });
    const release = await TestRelease.create(app, plan);
    await release.batch(0);
    return async () => {
      assert.notDeepEqual((await fixture.get(autoscalers, app.name)).spec, own);
      assert.match((await user.runs(`unstick deploy/${app.name} --dry-run`)).stdout, /delete the canary/);
      assert.equal(await app.claimant(), release.ref.uid);
      assert.match((await user.runs(`unstick deploy/${app.name} --yes`)).stdout, /It stays held, since/);
      await release.gone();
      await app.settles({ v1: 2 });
      assert.deepEqual([await app.marks(), await app.isHeld(), await canariesOf(app)], [[], true, []]);
      assert.deepEqual((await fixture.get(autoscalers, app.name)).spec, own);
    };
  },

  async 'keeps a rejected version held, and doctor says so before and after'(user, fixture) {
    const app = await TestWorkload.create(fixture, deployment, { replicas: 2 });
    await reject(app);
    await app.scale(0);
    await app.settles({});
    return async () => {
      assert.match(
        await stranded(app),
        /^failed .* held with a rejected template: .*first apply the stable/m,
      );
      for (let runs = 0; runs < 2; runs++)
        assert.match(
          await user.read(`unstick deploy/${app.name} --yes`),
          /stays held.*first apply the stable/s,
        );
      assert.ok(await app.isHeld());
      assert.match(await stranded(app), /^failed .* held with a rejected template: .*first apply the stable/);
    };
  },

  async 'leaves a hold with nothing behind it to doctor'(_, fixture) {
    const app = await TestWorkload.pending(fixture, daemonSet, { replicas: 2 });
    const release = await TestRelease.create(app, { batches: [1, '100%'] });
    await release.batch(0);
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborted');
    await release.delete();
    return async () => {
      assert.match(await stranded(app), /^failed .* is held: To resume it, set spec.updateStrategy.type/);
    };
  },

  async 'honours an abort that no operator has seen, and frees the ReplicaSets'(user, fixture) {
    const app = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
    const release = await TestRelease.create(app, { batches: [1, '100%'] });
    await release.batch(0);
    return async () => {
      const finalizers = async () =>
        (await replicaSetsOf(app)).flatMap(({ metadata }) => metadata.finalizers ?? []);
      assert.deepEqual(await finalizers(), [STABLE_FINALIZER]);
      assert.match(await stranded(app), /^failed ReplicaSet .* has the finalizer/m);
      const seen = app.record();
      await release.annotate({ [Control.abort]: 'true' });
      assert.match(await user.read(`unstick deploy/${app.name} --yes`), /first apply the stable/);
      await app.settles({ v1: 2, v2: 1 });
      assert.deepEqual(
        [await finalizers(), await app.marks(), seen.most('v2')],
        [[], [Annotation.rejected], 1],
      );
    };
  },

  async "closes a pending version's partition, which doctor lists"(user, fixture) {
    const app = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    const policy = await TestPolicy.over(app);
    await app.change('v2');
    await policy.reason('WaitingForApproval');
    return async () => {
      // As it is while a batch is being updated.
      await app.patch({ spec: { updateStrategy: { rollingUpdate: { partition: 1 } } } });
      assert.match(await user.read(`unstick sts/${app.name} --yes`), /stays held.*To resume it/s);
      await app.scale(3);
      await app.settles({ v1: 2, v2: 1 });
      assert.match(await stranded(app), /^failed .* held with a pending template: .*To resume it/);
    };
  },

  async "ends a pod's drain"(user, fixture) {
    const node = await fixture.addNode();
    await fixture.startAgent(node);
    await createPod(fixture, 'stuck', { ...GATED, nodeName: node.name });
    await readyPod(fixture, 'stuck');
    await createRequest(fixture, 'stuck', ['app'], { strategy: { unreadyGracePeriodSeconds: 600 } });
    await fixture.until(pods, 'stuck', 'to drain', (pod) => !isPodReady(pod));
    return async () => {
      await user.runs('unstick pod/stuck --yes');
      await readyPod(fixture, 'stuck');
      const ref = { namespace: fixture.namespace, name: 'stuck' };
      assert.equal(await fixture.sandbox.kube.find(containerRecreateRequests, ref), undefined);
      assert.match((await user.runs('unstick pod/stuck')).stdout, /has none of our marks/);
    };
  },

  async "empties a Cluster's queue"(user, fixture) {
    const db = await fixture.cluster({ components: [{ replicas: 1 }] });
    await db.hold(0);
    const running = await db.restart();
    await running.phase('Running');
    const waiting = await db.restart();
    await waiting.queued();
    return async () => {
      await user.runs(`unstick cluster/${db.name} --yes`);
      await Promise.all([running.gone(), waiting.gone()]);
      assert.equal(await db.queue(), undefined);
    };
  },
};

/** Resolves to the rest of each test. */
async function stickAll(fixture: OpsFixture) {
  const args = ['--kinds', 'BatchRelease,ReleasePolicy,ContainerRecreateRequest,OpsRequest'];
  const [user, operator] = await Promise.all([User.confinedTo(fixture), fixture.startOperator({ args })]);
  const rests = await Promise.all(Object.values(STUCK).map((stick) => stick(user, fixture)));
  await operator.stop('SIGKILL');
  return rests;
}

/** They share a fixture, and start its operator. */
export function unstick(scenario: Scenario): void {
  let rests: ReturnType<typeof stickAll> | undefined;
  for (const [index, title] of Object.keys(STUCK).entries())
    scenario(title, async (fixture) => (await (rests ??= stickAll(fixture)))[index]!());
}
