import { type Pod, pods } from '../../api/core/objects.js';
import { containerRecreate, failureOf } from '../../domain/container-recreate/lifecycle.js';
import { findContainerStatus, isPodReady } from '../../domain/core/pod.js';
import { endOf, type Example, type Stage } from './example.js';

export const containerRecreateExamples: Example[] = [
  {
    title: 'Restart one container of a pod, after draining its traffic',
    async run(stage) {
      await stage.apply('container-recreate/pod.yaml');
      const before = await readyPod(stage);
      const failure = await outcomeOf(stage, 'container-recreate/restart.yaml');
      stage.expect('the request succeeded', failure === undefined);

      const after = await readyPod(stage);
      const [uid, ip] = [after.metadata.uid, after.status?.podIP ?? ''];
      stage.expect(`the pod kept its UID ${uid}`, uid === before.metadata.uid);
      stage.expect(`the pod kept its IP ${ip}`, ip === before.status?.podIP);
      stage.expect('app restarted once', restarts(after, 'app') === restarts(before, 'app') + 1);
      stage.expect('proxy was not touched', idOf(after, 'proxy') === idOf(before, 'proxy'));
    },
  },
  {
    title: 'A request that cannot work says why',
    async run(stage) {
      const failure = await outcomeOf(stage, 'container-recreate/refused.yaml');
      stage.expect('the request was refused', failure === 'container cache not found in Pod');
    },
  },
];

function readyPod(stage: Stage): Promise<Pod> {
  return stage.until('pod web to be ready', async () => {
    const pod = await stage.kube.get(pods, { namespace: stage.namespace, name: 'web' });
    return isPodReady(pod) && pod;
  });
}

/** Why the request in this file failed, if it did. */
async function outcomeOf(stage: Stage, file: string): Promise<string | undefined> {
  return failureOf(await endOf(stage, containerRecreate, await stage.apply(file)));
}

function restarts(pod: Pod, container: string): number {
  return findContainerStatus(pod, container)?.restartCount ?? NaN;
}

function idOf(pod: Pod, container: string): string | undefined {
  return findContainerStatus(pod, container)?.containerID;
}
