import assert from 'node:assert/strict';
import { Annotation, containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { pods } from '../../src/api/core/objects.js';
import { findContainerStatus } from '../../src/domain/core/pod.js';
import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.js';
import { startOperator } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { concurrently } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { kruiseCluster, startKruiseDaemon, startKruiseManager } from '../support/kruise.js';
import { createPod, createRequest, restartCounts, succeeded, trace } from './helpers.js';
import { checkDrain, checkPlainRestart, checkTwoRequests } from './shared-checks.js';

describe('ContainerRecreateRequest with kruise-daemon in place of our agent', () => {
  const test = concurrently();
  let sandbox: Sandbox | undefined;
  let fixture: Fixture;

  before(async function () {
    sandbox = await kruiseCluster(this, 'KRUISE_DAEMON');
    fixture = await new Fixture(sandbox, 'crr').open();
    await Promise.all([startOperator(sandbox), startKruiseDaemon(sandbox)]);
  });

  after(() => sandbox && fixture.close().finally(() => sandbox!.stop()));

  test('the named container restarts in place, and its neighbour does not', () => checkPlainRestart(fixture));

  test('a gated pod is held unready for the unready grace, then released', () => checkDrain(fixture));

  test('a forced request stops its container once', async () => {
    await createPod(fixture, 'forced');
    await createRequest(fixture, 'forced', ['app'], { strategy: { forceRecreate: true } });
    await succeeded(fixture, 'forced', ['app']);
    assert.deepEqual(await restartCounts(fixture, 'forced'), { app: 1, side: 0 });
  });

  test('two requests for one pod take turns, and both finish', () => checkTwoRequests(fixture));
});

describe('ContainerRecreateRequest beside stock Kruise', () => {
  const test = concurrently();
  let sandbox: Sandbox | undefined;
  let operator: SandboxProcess;
  let fixture: Fixture;

  before(async function () {
    sandbox = await kruiseCluster(this, 'KRUISE_DAEMON', 'KRUISE_MANAGER');
    fixture = await new Fixture(sandbox, 'crr').open();
    await startKruiseManager(sandbox);
    [operator] = await Promise.all([startOperator(sandbox), startKruiseDaemon(sandbox)]);
  });

  after(() => sandbox && fixture.close().finally(() => sandbox!.stop()));

  test('we write no spec, and the two controllers agree on the snapshot', async () => {
    await createPod(fixture, 'both');
    const versions = await trace(fixture, containerRecreateRequests, 'both');
    // The wait for the new container to age is when a disagreement would show.
    const created = await createRequest(fixture, 'both', ['app'], { strategy: { minStartedSeconds: 5 } });
    assert.ok(created.spec?.containers[0]?.statusContext, "Kruise's webhook fills the request in");
    const request = await succeeded(fixture, 'both', ['app']);

    assert.ok(request.metadata.annotations?.[Annotation.record], 'our operator took part');
    assert.equal(request.metadata.generation, 1);
    assert.doesNotMatch(operator.output(), /denied the request/);
    const snapshots = (await versions(request))
      .flatMap(({ metadata }) => metadata.annotations?.[Annotation.snapshot] ?? [])
      .filter((snapshot, index, all) => snapshot !== all[index - 1]);
    const { containerID } = findContainerStatus(await fixture.get(pods, 'both'), 'app')!;
    assert.equal(
      snapshots.at(-1),
      `[{"name":"app","ready":true,"restartCount":1,"containerID":"${containerID!}"}]`,
    );
    // Kruise reads from a cache, so it may once put back a value that we had just replaced.
    assert.ok(snapshots.length <= new Set(snapshots).size + 2, `rewritten in a loop: ${snapshots.join(' ')}`);
    await waitFor(
      'our outcome Event',
      async () => (await fixture.events(request.metadata, 'Succeeded')).length === 1,
    );
    assert.deepEqual(await restartCounts(fixture, 'both'), { app: 1, side: 0 });
  });

  test('a gated pod is held unready for the unready grace, then released', () => checkDrain(fixture));

  test('two requests for one pod take turns, and both finish', () => checkTwoRequests(fixture));
});
