import { pods } from '../../api/core/objects.js';
import { workloadRestarts } from '../../api/workload-restart/wire.js';
import { findContainerStatus } from '../../domain/core/pod.js';
import { workloadRestart } from '../../domain/workload-restart/lifecycle.js';
import { allPodsOn, type Example } from './example.js';

export const workloadRestartExamples: Example[] = [
  {
    title: 'Restart a sidecar in every pod of a Deployment, two pods at a time',
    async run(stage) {
      const { kube, namespace } = stage;
      const restartsOf = async (container: string): Promise<string> =>
        (await kube.list(pods, { namespace, labels: { app: 'search' } }))
          .map((pod) => findContainerStatus(pod, container)?.restartCount)
          .join();
      await stage.apply('workload-restart/deployment.yaml');
      await allPodsOn(stage, 'search', 4, 'busybox:1.36');
      const { metadata } = await stage.apply('workload-restart/restart.yaml');
      const outcome = await stage.until(
        'the restart to end',
        async () => workloadRestart.summarise(await kube.get(workloadRestarts, metadata)).outcome,
      );
      stage.expect('the restart succeeded', outcome === 'Succeeded');
      stage.expect('proxy restarted once in each of the 4 pods', (await restartsOf('proxy')) === '1,1,1,1');
      stage.expect('app was not touched', (await restartsOf('app')) === '0,0,0,0');
    },
  },
];
