import { imageNamespaces, registryNamespaces } from '../../api/image-namespace/wire.js';
import type { Example } from './example.js';

export const imageNamespaceExamples: Example[] = [
  {
    title: 'An ImageNamespace gets a registry namespace, mirrors its lock, and takes it along when deleted',
    async run(stage) {
      const { kube } = stage;
      const { metadata } = await stage.apply('image-namespace/web.yaml');
      const phase = (wanted: string): Promise<boolean> =>
        stage.until(
          `it to be ${wanted}`,
          async () => (await kube.get(imageNamespaces, metadata)).status?.phase === wanted,
        );

      await phase('Available');
      const [made] = await kube.list(registryNamespaces);
      stage.expect('the registry has a namespace web', made?.spec?.name === 'web');
      if (made) await kube.setStatus(registryNamespaces, made, { locked: true });
      stage.expect('a lock in the registry shows on it', await phase('Locked'));

      await kube.delete(imageNamespaces, metadata);
      await stage.until('it to go', async () => !(await kube.find(imageNamespaces, metadata)));
      stage.expect('the registry namespace went with it', (await kube.list(registryNamespaces)).length === 0);
    },
  },
];
