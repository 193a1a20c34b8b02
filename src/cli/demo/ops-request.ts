import { clusters } from '../../api/ops-request/kubeblocks.js';
import { readRecord } from '../../api/ops-request/record.js';
import { opsRequest } from '../../domain/ops-request/lifecycle.js';
import { endOf, type Example } from './example.js';

export const opsRequestExamples: Example[] = [
  {
    title: 'Two operations on one database take turns (on a stand-in for KubeBlocks)',
    async run(stage) {
      const { metadata } = await stage.apply('ops-request/cluster.yaml');
      await stage.until(
        'the Cluster to run',
        async () => (await stage.kube.get(clusters, metadata)).status?.phase === 'Running',
      );
      const first = await stage.apply('ops-request/restart.yaml');
      const second = await stage.apply('ops-request/scale-out.yaml');

      const restart = await endOf(stage, opsRequest, first);
      const scaleOut = await endOf(stage, opsRequest, second);
      stage.expect(
        'the restart succeeded at 2/2',
        restart.status?.phase === 'Succeed' && restart.status.progress === '2/2',
      );
      stage.expect('the scale-out waited for it', readRecord(scaleOut)?.queued === true);
      stage.expect('the scale-out succeeded', scaleOut.status?.phase === 'Succeed');
      const { spec } = await stage.kube.get(clusters, metadata);
      stage.expect('the Cluster has 3 replicas', spec.componentSpecs?.[0]?.replicas === 3);
    },
  },
];
