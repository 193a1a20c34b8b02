import assert from 'node:assert/strict';
import { status as Code } from '@grpc/grpc-js';
import type { Sandbox, StopCall } from '../../src/sandbox/sandbox.js';
import { callCri, criId, isReady, podManifest, podWhen, statusOf } from './helpers.js';

export function describeSimulatedCri(sandbox: () => Sandbox): void {
  async function runPod(name: string, behaviour?: Record<string, string>) {
    const node = sandbox().simulated[1]!;
    await sandbox().apply([podManifest(name, { nodeName: node.name }, behaviour)]);
    const pod = await podWhen(sandbox(), name, isReady);
    const containerId = criId(pod, 'app');
    return {
      node,
      uid: pod.metadata.uid,
      containerId,
      stop: (timeout: number) => callCri(node.criEndpoint, 'StopContainer', { containerId, timeout }),
      exec: (cmd: string[], timeout = 5) =>
        callCri(node.criEndpoint, 'ExecSync', { containerId, cmd, timeout }),
      status: async () => (await callCri(node.criEndpoint, 'ContainerStatus', { containerId })).status!,
    };
  }

  describe('CRI', () => {
    it('stops a container by its ID, once, and the kubelet replaces it', async () => {
      const { node, uid, containerId, stop } = await runPod('stopped');
      await stop(7);
      await podWhen(sandbox(), 'stopped', (pod) => statusOf(pod, 'app')?.restartCount === 1);
      await stop(2);

      const labelSelector = { 'io.kubernetes.pod.uid': uid, 'io.kubernetes.container.name': 'app' };
      const { containers } = await callCri(node.criEndpoint, 'ListContainers', { filter: { labelSelector } });
      assert.deepEqual(
        containers.map(({ state, annotations }) => [
          state,
          annotations['io.kubernetes.container.restartCount'],
        ]),
        [
          ['CONTAINER_RUNNING', '1'],
          ['CONTAINER_EXITED', '0'],
        ],
      );
      assert.deepEqual(
        node.stops(uid, 'app').map((call) => [call.containerId, call.timeoutSeconds]),
        [
          [containerId, 7],
          [containerId, 2],
        ],
      );
    });

    it('kills a container that outlasts the timeout', async () => {
      const { stop, status } = await runPod('stubborn', { 'stop-after': '60000' });
      await stop(0);
      assert.equal((await status()).exitCode, 137);
    });

    it('fails a stop, chooses its exit code, or acts before the answer, as a test asks', async () => {
      const { node, uid, stop, status } = await runPod('faulty');
      node.onStop(uid, 'app', { error: 'device is busy' });
      await assert.rejects(stop(2), { details: 'device is busy' });
      assert.equal((await status()).state, 'CONTAINER_RUNNING');

      let seen: [StopCall['container'], number] | undefined;
      const afterStop = async ({ container }: StopCall) => {
        seen = [container, (await status()).exitCode];
      };
      node.onStop(uid, 'app', { exitCode: 143, afterStop });
      await stop(2);
      assert.deepEqual(seen, ['app', 143]);
    });

    it('interprets commands, within their timeout', async () => {
      const { node, uid, exec } = await runPod('hooked');
      assert.equal((await exec(['true'])).exitCode, 0);
      assert.equal((await exec(['/bin/sh', '-c', 'sleep 0.05 && false && true'])).exitCode, 1);
      assert.equal((await exec(['touch', 'file'])).exitCode, 127);
      await assert.rejects(exec(['sleep', '600'], 1), { code: Code.DEADLINE_EXCEEDED });
      assert.deepEqual(node.execs(uid).at(-1)?.command, ['sleep', '600']);
    });

    it("reports times by the node's clock", async () => {
      const { node, status } = await runPod('skewed');
      node.setClockOffset(-300_000);
      const isBehind = (time: number) => Math.abs(Date.now() - 300_000 - time) < 30_000;
      assert.ok(isBehind((await status()).startedAt / 1e6));
      await podWhen(sandbox(), 'skewed', (pod) =>
        isBehind(Date.parse(statusOf(pod, 'app')!.state!.running!.startedAt!)),
      );
      node.setClockOffset(0);
    });
  });
}
