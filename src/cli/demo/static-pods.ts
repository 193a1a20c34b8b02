import { pods } from '../../api/core/objects.js';
import { type StaticPodMonitor, staticPodMonitors } from '../../api/static-pods/wire.js';
import { degradedIn } from '../../domain/static-pods/assessment.js';
import type { Example } from './example.js';

export const staticPodExamples: Example[] = [
  {
    title:
      'A monitor reports a static pod that is missing, and its return (ordinary pods stand in for mirror pods)',
    async run(stage) {
      const { kube, namespace } = stage;
      const { metadata } = await stage.apply('static-pods/monitor.yaml');
      const status = (
        what: string,
        holds: (status: NonNullable<StaticPodMonitor['status']>) => boolean,
      ): Promise<NonNullable<StaticPodMonitor['status']>> =>
        stage.until(`the monitor to ${what}`, async () => {
          const latest = (await kube.get(staticPodMonitors, metadata)).status;
          return latest && holds(latest) && latest;
        });

      const degraded = await status(
        'be degraded',
        ({ conditions }) => degradedIn(conditions)?.status === 'True',
      );
      stage.expect(
        'it is degraded after its grace period',
        degradedIn(degraded.conditions)?.message?.includes('not found') === true,
      );
      for (const { name: nodeName } of degraded.nodes ?? []) {
        const containers = [{ name: 'cache', image: 'busybox:1.36' }];
        await kube.create(pods, {
          metadata: { namespace, name: `node-cache-${nodeName}` },
          spec: { nodeName, containers },
        });
      }
      const { conditions, versions } = await status(
        'have a version',
        (latest) => latest.versions !== undefined,
      );
      stage.expect('it has recovered', degradedIn(conditions)?.status === 'False');
      stage.expect('every node runs version 1.36', versions?.[0]?.version === '1.36');
    },
  },
];
