import type { Handle, UpgradeFixture } from '../fixture.js';
import { etcds, imageNamespaces, monitors, pods, registryNamespaces } from '../resources.js';
import type { Recipes } from './recipe.js';
import { MISSING, podSpec } from './workloads.js';

/** Resolves to it and its registry namespace, once it is available. */
export async function createImageNamespace(user: UpgradeFixture): Promise<[Handle, Handle]> {
  const images = await user.submit(imageNamespaces, user.namespace, { tenantID: 'default' });
  await images.reaches('Available');
  return [images, await user.discover(registryNamespaces, ({ spec }) => spec?.name === user.namespace)];
}

export const LONG_LIVED: Recipes = {
  monitored: {
    title: 'a StaticPodMonitor that is degraded recovers',
    async start(user) {
      const { namespace, stage } = user;
      const nodeName = stage.sandbox.nodes[0]!.name;
      const monitor = await user.submit(monitors, 'cache', {
        namespace,
        staticPodName: 'cache',
        missingPodGraceSeconds: 1,
      });
      return {
        runs: [{ of: monitor, state: 'StaticPodsDegraded=True', waits: /^Degraded/, outcome: 'Deleted' }],
        async finish() {
          await user.submit(pods, `cache-${nodeName}`, { ...podSpec(), nodeName });
          await monitor.reaches('StaticPodsDegraded=False');
          await monitor.delete();
        },
      };
    },
  },

  'openshift-etcd': {
    title: 'an OpenShift target that is degraded recovers',
    async start(user) {
      const nodeName = user.sandbox.nodes[0]!.name;
      const pod = await user.submit(pods, `etcd-${nodeName}`, { ...podSpec(MISSING), nodeName });
      const etcd = await user.submit(etcds, 'cluster', { managementState: 'Managed' });
      await etcd.patch({ status: { nodeStatuses: [{ nodeName }] } }, 'status');
      return {
        runs: [{ of: etcd, state: 'StaticPodsDegraded=True', waits: /^Degraded/, outcome: 'Deleted' }],
        async finish() {
          await pod.delete();
          await user.submit(pods, `etcd-${nodeName}`, { ...podSpec(), nodeName });
          await etcd.reaches('StaticPodsDegraded=False');
          await etcd.delete();
        },
      };
    },
  },

  locked: {
    title: 'an ImageNamespace that is locked becomes available, and takes its registry namespace with it',
    async start(user) {
      const [images, registry] = await createImageNamespace(user);
      await registry.patch({ status: { locked: true } }, 'status');
      return {
        runs: [{ of: images, state: 'Locked', waits: /^Locked/, outcome: 'Deleted' }],
        async finish() {
          await registry.patch({ status: { locked: false } }, 'status');
          await images.reaches('Available');
          await images.delete();
          await registry.gone();
        },
      };
    },
  },
};
