import assert from 'node:assert/strict';
import {
  Annotation,
  containerRecreateRequests,
  DRAIN_FINALIZER,
  READINESS_GATE,
} from '../../src/api/container-recreate/wire.js';
import { hasFinalizer } from '../../src/api/core/meta.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import { findContainerStatus, isPodReady, podCondition } from '../../src/domain/core/pod.js';
import type { Fixture } from '../support/fixture.js';
import { versionOf } from '../support/watch.js';
import { createPod, createRequest, GATED, readyPod, restartCounts, succeeded, trace } from './helpers.js';

// What must hold on a real node, whether our agent or kruise-daemon serves it.

/** Of `app`. On a busy node, the Pod's last status may no longer have it. */
export function firstExit(versions: Pod[]) {
  const exit = versions
    .map((version) => findContainerStatus(version, 'app'))
    .map((status) => status?.state?.terminated ?? status?.lastState?.terminated)
    .find(Boolean);
  assert.ok(exit, 'no status of the Pod shows an exit');
  return exit;
}

export async function checkPlainRestart(fixture: Fixture): Promise<void> {
  const before = await createPod(fixture, 'plain');
  await createRequest(fixture, 'plain', ['app']);
  await succeeded(fixture, 'plain', ['app']);

  const after = await fixture.get(pods, 'plain');
  assert.equal(after.metadata.uid, before.metadata.uid);
  assert.equal(after.status?.podIP, before.status?.podIP);
  assert.deepEqual(await restartCounts(fixture, 'plain'), { app: 1, side: 0 });
  assert.deepEqual(findContainerStatus(after, 'side'), findContainerStatus(before, 'side'));
}

export async function checkDrain(fixture: Fixture): Promise<void> {
  await createPod(fixture, 'drained', GATED);
  await readyPod(fixture, 'drained');
  const podVersions = await trace(fixture, pods, 'drained');
  const requestVersions = await trace(fixture, containerRecreateRequests, 'drained');
  await createRequest(fixture, 'drained', ['app'], { strategy: { unreadyGracePeriodSeconds: 5 } });
  const request = await succeeded(fixture, 'drained', ['app']);
  const pod = await readyPod(fixture, 'drained');

  const versions = await requestVersions(request);
  const guarded = versions.find((each) => hasFinalizer(each, DRAIN_FINALIZER));
  const stamped = versions.find((each) => each.metadata.annotations?.[Annotation.drainStamp]);
  const held = (await podVersions(pod)).find(
    (each) => podCondition(each, READINESS_GATE)?.status === 'False',
  );
  assert.ok(guarded && held && stamped);
  assert.ok(versionOf(guarded) < versionOf(held), 'the finalizer comes before the condition');
  assert.ok(versionOf(held) < versionOf(stamped), 'the condition comes before the stamp');
  assert.equal(isPodReady(held), false);

  const stamp = stamped.metadata.annotations![Annotation.drainStamp]!;
  const stoppedAt = firstExit(await podVersions(pod)).finishedAt!;
  assert.ok(Date.parse(stoppedAt) >= Date.parse(stamp) + 5000, `stamped ${stamp}, stopped ${stoppedAt}`);
  assert.equal(request.metadata.annotations?.[Annotation.drainStamp], stamp);
  assert.equal(podCondition(pod, READINESS_GATE)?.message, '[]');
  assert.deepEqual(await restartCounts(fixture, 'drained'), { app: 1, side: 0 });
}

export async function checkTwoRequests(fixture: Fixture): Promise<void> {
  await createPod(fixture, 'contended');
  // A container each, since the kubelet backs off when one is stopped twice.
  const names = ['app', 'side'];
  const versions = await trace(fixture, containerRecreateRequests, ...names);
  await Promise.all(names.map((name) => createRequest(fixture, name, [name], { podName: 'contended' })));
  const finished = await Promise.all(names.map((name) => succeeded(fixture, name, [name])));

  const recreating = new Set<string>();
  let most = 0;
  for (const { metadata, status } of await versions(
    finished.sort((a, b) => versionOf(b) - versionOf(a))[0]!,
  )) {
    if (status?.phase === 'Recreating') recreating.add(metadata.name);
    else recreating.delete(metadata.name);
    most = Math.max(most, recreating.size);
  }
  assert.equal(most, 1, 'requests that were Recreating at once');
  assert.deepEqual(await restartCounts(fixture, 'contended'), { app: 1, side: 1 });
}
