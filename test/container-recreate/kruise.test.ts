import assert from 'node:assert/strict';
import { Annotation, containerRecreateRequests } from '../../src/resources/container-recreate/wire.js';
import { findContainerStatus } from '../../src/resources/core/pod.js';
import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.js';
import { startOperator } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { concurrently } from '../support/concurrently.js';
import { kruiseCluster, startKruiseDaemon, startKruiseManager } from '../support/kruise.js';
import { checkDrain, checkPlainRestart, checkTwoRequests } from './shared-checks.js';
import { Workbench } from './workbench.js';

describe('ContainerRecreateRequest with kruise-daemon in place of our agent', () => {
  const test = concurrently();
  let sandbox: Sandbox | undefined;
  let bench: Workbench;

  before(async function () {
    sandbox = await kruiseCluster(this, 'KRUISE_DAEMON');
    bench = await Workbench.open(sandbox, 'crr');
    await Promise.all([startOperator(sandbox), startKruiseDaemon(sandbox)]);
  });

  after(() => sandbox?.stop());

  test('1: the named container restarts in place, and its neighbour does not', () =>
    checkPlainRestart(bench));

  test('11: a gated pod is held unready for the unready grace, then released', () => checkDrain(bench));

  test('7: a forced request stops its container once', async () => {
    await bench.createPod('forced');
    await bench.createRequest('forced', ['app'], { strategy: { forceRecreate: true } });
    await bench.succeeded('forced', ['app']);
    assert.deepEqual(await bench.restartCounts('forced'), { app: 1, side: 0 });
  });

  test('20, F1: two requests for one pod take turns, and both finish', () => checkTwoRequests(bench));
});

describe('ContainerRecreateRequest beside stock Kruise', () => {
  const test = concurrently();
  let sandbox: Sandbox | undefined;
  let operator: SandboxProcess;
  let bench: Workbench;

  before(async function () {
    sandbox = await kruiseCluster(this, 'KRUISE_DAEMON', 'KRUISE_MANAGER');
    bench = await Workbench.open(sandbox, 'crr');
    await startKruiseManager(sandbox);
    [operator] = await Promise.all([startOperator(sandbox), startKruiseDaemon(sandbox)]);
  });

  after(() => sandbox?.stop());

  test('3: we write no spec, and the two controllers agree on the snapshot', async () => {
    await bench.createPod('both');
    const trace = await bench.trace(containerRecreateRequests, 'both');
    // The wait for the new container to age is when a disagreement would show.
    const created = await bench.createRequest('both', ['app'], { strategy: { minStartedSeconds: 5 } });
    assert.ok(created.spec?.containers[0]?.statusContext, "Kruise's webhook fills the request in");
    const request = await bench.succeeded('both', ['app']);

    assert.ok(request.metadata.annotations?.[Annotation.record], 'our operator took part');
    assert.equal(request.metadata.generation, 1);
    assert.doesNotMatch(operator.output(), /denied the request/);
    const snapshots = (await trace(request))
      .flatMap(({ metadata }) => metadata.annotations?.[Annotation.snapshot] ?? [])
      .filter((snapshot, index, all) => snapshot !== all[index - 1]);
    const { containerID } = findContainerStatus(await bench.pod('both'), 'app')!;
    assert.equal(
      snapshots.at(-1),
      `[{"name":"app","ready":true,"restartCount":1,"containerID":"${containerID!}"}]`,
    );
    // Kruise reads from a cache, so it may once put back a value that we had just replaced.
    assert.ok(snapshots.length <= new Set(snapshots).size + 2, `rewritten in a loop: ${snapshots.join(' ')}`);
    await waitFor('our outcome Event', async () => (await bench.events(request, 'Succeeded')).length === 1);
    assert.deepEqual(await bench.restartCounts('both'), { app: 1, side: 0 });
  });

  test('11: a gated pod is held unready for the unready grace, then released', () => checkDrain(bench));

  test('20, F1: two requests for one pod take turns, and both finish', () => checkTwoRequests(bench));
});
