import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { readOutbox } from '../../../src/api/notifications/outbox.js';
import { NOTIFY } from '../../../src/api/notifications/wire.js';
import { deployment } from '../../batch-release/fixture/drivers.js';
import { TestRelease } from '../../batch-release/fixture/release.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { createPod } from '../../container-recreate/helpers.js';
import { eventually } from '../../support/eventually.js';
import { persistently, remove, type Scenario } from '../scenario.js';

const PATIENCE_MS = 180_000;

/** It is aborted at its first gate. The rollback is a stall, which is held back and then called off. */
const rolledBack: Scenario = {
  async prepare(fixture, story) {
    const { audience } = fixture;
    const workload = await TestWorkload.create(fixture, deployment, { name: story.name, replicas: 2 });
    await workload.holdAndChange('v2');
    const name = `${story.name}-release`;
    const annotations = { [NOTIFY]: audience.receiverFor(name) };
    const hasToldAll = () => {
      const outbox = readOutbox(story.of(batchReleases)[0]!.latest);
      if (outbox?.standing.state === 'rolled-back' && outbox.unsent.length === 0) return true;
      throw new Error(JSON.stringify(outbox));
    };
    return {
      async run() {
        const plan = { batches: [1, 2], batchPartition: 0 };
        const request = await TestRelease.create(workload, { ...plan, metadata: { name, annotations } });
        await persistently(() => request.reason('WaitingForApproval'));
        await persistently(() => request.annotate({ [Control.abort]: 'true' }));
        await persistently(() => request.reason('Aborted'));
        await persistently(() => workload.change('v1'));
        await persistently(() => request.phase('Completed'));
        await workload.settles({ v1: 2 });
        await eventually('nothing to be unsent', hasToldAll, PATIENCE_MS);
        await remove(fixture, story, request.ref);
      },
      check: () => audience.assertHeard(name, ['started', 'needs-approval', 'rolled-back']),
    };
  },
};

/** Its pod has no such container. Its receiver is down until its TTL has deleted it. */
const expired: Scenario = {
  async prepare(fixture, story) {
    const [{ audience, kube, namespace }, { name }] = [fixture, story];
    await createPod(fixture, name, { nodeName: fixture.sandbox.simulated[0]!.name });
    const isGone = () => story.of(containerRecreateRequests).some((life) => life.isGone);
    const annotations = { [NOTIFY]: audience.receiverFor(name, isGone) };
    return {
      async run() {
        await kube.create(containerRecreateRequests, {
          metadata: { namespace, name, annotations },
          spec: { podName: name, containers: [{ name: 'absent' }], ttlSecondsAfterFinished: 1 },
        });
        await eventually('its TTL to delete it', isGone, PATIENCE_MS);
        await eventually('a message', () => audience.heard(name).length > 0, PATIENCE_MS);
      },
      check() {
        audience.assertHeard(name, ['failed']);
        assert.match(String(audience.heard(name)[0]!.data.message), /absent/);
      },
    };
  },
};

export const NOTIFICATIONS = { 'notify-rolled-back': rolledBack, 'notify-expired': expired };
