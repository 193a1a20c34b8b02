import type { ImageNamespace } from '../../api/image-namespace/wire.js';
import { imageNamespace } from '../../domain/image-namespace/lifecycle.js';
import type { KindView } from './view.js';

export const imageNamespaceView: KindView<ImageNamespace> = {
  kind: imageNamespace,
  details: ({ metadata, status }) => ({
    rows: [],
    notes:
      status?.phase === 'Failed' ? [{ label: 'Remedy', text: `sandglass retry imn/${metadata.name}` }] : [],
  }),
  verbs: {
    retry(object, kube) {
      if (object.status?.phase !== 'Failed')
        throw new Error('it has not failed, so there is nothing to retry');
      const write = (): Promise<unknown> =>
        kube.setStatus(imageNamespace.resource, object, { phase: 'Pending' });
      return { effect: 'creates its registry namespace again', write };
    },
  },
};
