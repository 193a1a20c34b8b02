import assert from 'node:assert/strict';
import { Control } from '../../../src/api/batch-release/wire.js';
import { PROGRAM, SYSTEM_NAMESPACE } from '../../../src/sandbox/sandglass.js';
import { daemonSet, deployment, statefulSet } from '../../batch-release/fixture/drivers.js';
import { TestRelease } from '../../batch-release/fixture/release.js';
import { broken } from '../../batch-release/fixture/template.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { grantAll, type Scenario, type User } from '../user.js';
import { gated, releaseOf, releasesOf, waitsAfter, web } from './releases.js';

/** Runs a command, and kills it once so many of its writes are stored. */
async function killAfter(writes: number, user: User, line: string): Promise<void> {
  const { sandbox, namespace } = user.fixture;
  // The proxy's users have the agent's account, which by itself may not release anything.
  await grantAll(user.fixture, SYSTEM_NAMESPACE, 'sandglass-agent');
  const proxy = await user.fixture.startProxy('agent');
  const env = { KUBECONFIG: proxy.kubeconfig };
  const child = sandbox.spawn('cli', process.execPath, [PROGRAM, ...user.args(line)], { env });
  let left = writes;
  proxy.afterWrite.add(async ({ path }) => {
    if (path.includes(`/namespaces/${namespace}/`) && --left === 0) await child.stop('SIGKILL');
  });
  await child.exited;
  assert.equal(left, 0, child.output());
}

const lineFor = ({ driver, name }: TestWorkload, flags = '') =>
  `release ${driver.resource.plural}/${name} --image app:v3 --batches 1,100%${flags}`;

/** As the minute would, for which a release is slowed while its template changes. */
const hurry = (release: TestRelease) => release.annotate({ [Control.soak]: null });

export function killedReleases(scenario: Scenario): void {
  for (const writes of [1, 2]) {
    const killed = `release, killed after write ${writes},`;
    const version = writes === 1 ? 'v2' : 'v3';

    scenario(`${killed} leaves a release under way to go on`, async (user, fixture) => {
      const app = await TestWorkload.pending(fixture, statefulSet, { replicas: 2 });
      const metadata = { annotations: { [Control.soak]: '1h' } };
      const plan = { batches: [1, '100%'], batchPartition: undefined, metadata };
      const release = await TestRelease.create(app, plan);
      await release.reason('Soaking');
      await killAfter(writes, user, lineFor(app));
      assert.equal((await release.read()).metadata.annotations?.[Control.paused], undefined);
      await hurry(release);
      await release.completed();
      await app.settles({ [version]: 2 });
    });

    scenario(`${killed} skips no approval, and can be run again`, async (user, fixture) => {
      const app = await web(fixture);
      const release = await gated(user, app);
      await killAfter(writes, user, lineFor(app));
      await app.someOn(version);
      await waitsAfter(release, 0);
      await user.runs(lineFor(app));
      await app.settles({ v3: 3 });
    });

    scenario(`${killed} releases no version that was pending`, async (user, fixture) => {
      const app = await TestWorkload.pending(fixture, deployment, { replicas: 2 });
      const pods = app.record();
      await killAfter(writes, user, lineFor(app));
      if (writes === 1) {
        assert.equal((await releasesOf(app)).length, 0);
        await user.runs(lineFor(app));
      }
      await app.settles({ v3: 2 });
      assert.equal(pods.most('v2'), 0);
    });

    scenario(`${killed} lets a rollout that it has caught go on`, async (user, fixture) => {
      const app = await web(fixture, 2);
      await app.change(broken('v2'));
      await app.someOn(broken('v2'));
      await killAfter(writes, user, lineFor(app));
      const release = await releaseOf(app);
      assert.equal((await release.read()).metadata.annotations?.[Control.paused], undefined);
      await hurry(release);
      // Every version inherits the annotation that keeps v2 unready, so none gets further.
      await release.batch(1, 'Verifying');
    });
  }

  scenario(
    'release, killed after one write, has retried the version that was rejected',
    async (user, fixture) => {
      const app = await TestWorkload.create(fixture, daemonSet, { replicas: 2 });
      await user.runs(lineFor(app, ' --manual --wait=false'));
      const release = await releaseOf(app);
      await waitsAfter(release, 0);
      await release.annotate({ [Control.abort]: 'true' });
      await release.reason('Aborted');
      await killAfter(1, user, lineFor(app));
      assert.equal((await release.read()).metadata.annotations?.[Control.paused], undefined);
      await release.completed();
      await app.settles({ v3: 2 });
    },
  );
}
