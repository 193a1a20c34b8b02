import { batchReleases } from '../../api/batch-release/wire.js';
import { deployments } from '../../api/core/apps.js';
import type { KubeObject } from '../../api/core/meta.js';
import { isStalled, type ReleaseCondition } from '../../domain/batch-release/condition.js';
import { readState } from '../../domain/batch-release/status.js';
import { allPodsOn, type Example, type Stage } from './example.js';

const REPLICAS = 4;

export const batchReleaseExamples: Example[] = [
  {
    title: 'Release a new version of a Deployment in three batches',
    async run(stage) {
      await stage.apply('batch-release/deployment.yaml');
      await allPodsOn(stage, 'shop', REPLICAS, 'busybox:1.36');
      const { reason } = await release(stage, 'release.yaml', 'deployment-next.yaml');
      stage.expect('the release succeeded', reason === 'Promoted');
      stage.expect(
        `all ${REPLICAS} pods run the new image`,
        await allPodsOn(stage, 'shop', REPLICAS, 'busybox:1.37'),
      );
    },
  },
  {
    title: 'A broken release rolls itself back, and says so',
    async run(stage) {
      const { reason } = await release(stage, 'guarded-release.yaml', 'deployment-broken.yaml');
      stage.expect('the release was aborted', reason === 'Aborted');
      stage.expect(
        `all ${REPLICAS} pods run the stable image`,
        await allPodsOn(stage, 'shop', REPLICAS, 'busybox:1.37'),
      );
      const { spec } = await stage.kube.get(deployments, { namespace: stage.namespace, name: 'shop' });
      stage.expect(
        'the Deployment is still held, so the broken template cannot roll out',
        spec.paused === true,
      );
      await stage.hear('rolled-back', 'shop-guarded');
    },
  },
];

/** Hold first, then change the template. Resolves to how the release ends. */
async function release(stage: Stage, releaseFile: string, workloadFile: string): Promise<ReleaseCondition> {
  const object = await stage.apply(`batch-release/${releaseFile}`);
  await condition(stage, object, 'hold the Deployment', ({ reason }) => reason === 'WaitingForNewRevision');
  await stage.apply(`batch-release/${workloadFile}`);
  return condition(stage, object, 'end', (now) => now.reason === 'Promoted' || isStalled(now));
}

function condition(
  stage: Stage,
  { metadata }: KubeObject,
  what: string,
  holds: (condition: ReleaseCondition) => boolean,
): Promise<ReleaseCondition> {
  return stage.until(`release ${metadata.name} to ${what}`, async () => {
    const now = readState(await stage.kube.get(batchReleases, metadata)).condition;
    return now && holds(now) && now;
  });
}
