import assert from 'node:assert/strict';
import { refOf } from '../../src/api/core/meta.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { IMAGE, isReady, podManifest, podWhen, statusOf } from './helpers.js';

export function describeSimulatedPods(sandbox: () => Sandbox): void {
  const apply = (name: string, spec: object = {}, behaviour?: Record<string, string>) =>
    sandbox().apply([podManifest(name, { nodeName: 'node-1', ...spec }, behaviour)]);
  const when = (name: string, holds: (pod: Pod) => unknown) => podWhen(sandbox(), name, holds);
  const waitingFor = (reason: string) => (pod: Pod) =>
    statusOf(pod, 'app')?.state?.waiting?.reason === reason;

  describe('pods', () => {
    it('run init containers to their end, and keep sidecars running', async () => {
      const initContainers = [
        { name: 'proxy', image: IMAGE, restartPolicy: 'Always' },
        { name: 'setup', image: IMAGE },
      ];
      await apply('inits', { initContainers });
      const pod = await when('inits', isReady);
      assert.match(pod.status!.podIP!, /^127\./);
      assert.equal(statusOf(pod, 'setup')?.state?.terminated?.exitCode, 0);
      assert.ok(statusOf(pod, 'proxy')?.state?.running);
    });

    for (const [restartPolicy, exitCode, phase] of [
      ['Always', 0, 'Running'],
      ['OnFailure', 3, 'Running'],
      ['OnFailure', 0, 'Succeeded'],
      ['Never', 3, 'Failed'],
    ] as const) {
      it(`are ${phase} after exit code ${exitCode} under restartPolicy ${restartPolicy}`, async () => {
        const name = `${restartPolicy.toLowerCase()}-${exitCode}`;
        const initContainers = [{ name: 'proxy', image: IMAGE, restartPolicy: 'Always' }];
        await apply(name, { restartPolicy, initContainers, containers: [{ name: 'app', image: IMAGE }] });
        sandbox().simulated[0]!.crash((await when(name, isReady)).metadata.uid, 'app', exitCode);
        const pod = await when(
          name,
          (p) => p.status?.phase !== 'Running' || statusOf(p, 'app')?.restartCount,
        );
        const { state, lastState } = statusOf(pod, 'app')!;
        assert.equal(pod.status?.phase, phase);
        assert.equal((phase === 'Running' ? lastState : state)?.terminated?.exitCode, exitCode);
      });
    }

    it("follow a readiness gate, and keep others' conditions", async () => {
      await apply('gated', { readinessGates: [{ conditionType: 'Gate' }] });
      const setGate = (status: string) =>
        retryOnConflict(async () => {
          const pod = await when('gated', (p) => statusOf(p, 'app')?.ready);
          const others = pod.status!.conditions!.filter(({ type }) => type !== 'Gate');
          const conditions = [...others, { type: 'Gate', status, message: 'mine' }];
          return sandbox().kube.patch(pods, pod, { status: { conditions } }, 'status');
        });
      assert.ok(!isReady(await setGate('True')));
      await when('gated', isReady);
      await setGate('False');
      const pod = await when('gated', (p) => !isReady(p));
      assert.equal(pod.status?.conditions?.find(({ type }) => type === 'Gate')?.message, 'mine');
    });

    it('restart only the container whose image changed', async () => {
      const containers = (image: string) => [
        { name: 'app', image },
        { name: 'side', image: IMAGE },
      ];
      await apply('image', { containers: containers(IMAGE) });
      const before = await when('image', isReady);
      await apply('image', { containers: containers('busybox:missing') });
      await when('image', waitingFor('ImagePullBackOff'));
      await apply('image', { containers: containers('busybox:1.37') });
      const after = await when('image', isReady);
      assert.equal(statusOf(after, 'app')?.image, 'busybox:1.37');
      assert.equal(statusOf(after, 'app')?.restartCount, 1);
      assert.deepEqual(statusOf(after, 'side'), statusOf(before, 'side'));
    });

    it('crash or stay unready for as long as an annotation says', async () => {
      await apply('moody', {}, { 'crash.app': 'true', unready: 'true' });
      assert.equal(statusOf(await when('moody', waitingFor('CrashLoopBackOff')), 'side')?.ready, false);
      await apply('moody');
      await when('moody', isReady);
    });

    it('take as long to become ready, and to be deleted, as annotations say', async () => {
      const { kube } = sandbox();
      const createdAt = Date.now();
      await apply('slow', {}, { 'ready-after': '300', 'stop-after.side': '300' });
      const ref = refOf(await when('slow', isReady));
      const readyAt = Date.now();
      await kube.delete(pods, ref);
      await waitFor('the pod to go', async () => !(await kube.find(pods, ref)));
      assert.ok(readyAt - createdAt >= 300 && Date.now() - readyAt >= 300);
    });

    it('serve Deployments, StatefulSets and DaemonSets, as nodes come and go', async () => {
      const workload = (kind: string, replicas?: number) => {
        const labels = { kind };
        const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: IMAGE }] } };
        const spec = { replicas, selector: { matchLabels: labels }, template };
        return { apiVersion: 'apps/v1', kind, metadata: { name: kind.toLowerCase() }, spec };
      };
      const untilReady = (kind: string, count: number) =>
        waitFor(`${count} pods of the ${kind}`, async () => {
          return (await sandbox().kube.list(pods, { labels: { kind } })).filter(isReady).length === count;
        });
      await sandbox().apply([workload('Deployment', 10), workload('StatefulSet', 2), workload('DaemonSet')]);
      await Promise.all([untilReady('Deployment', 10), untilReady('StatefulSet', 2)]);
      await sandbox().addSimulatedNode('extra');
      await untilReady('DaemonSet', 4);
      await sandbox().removeSimulatedNode('extra');
      await untilReady('DaemonSet', 3);
    });
  });
}
