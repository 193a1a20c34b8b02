import { imageNamespaces } from '../../api/image-namespace/wire.js';
import { servesFinalize } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';
import { type KindChecks, warning } from './check.js';

export const imageNamespaceChecks: KindChecks = {
  async conflictingOwners(kube) {
    const isTkeStack = await ignoring(servesFinalize(kube, imageNamespaces), 'ResourceAbsent');
    const message =
      'TKEStack serves the ImageNamespace API, and we cannot see whether its own controller runs';
    return isTkeStack
      ? [warning(message, 'Stop that controller, or take ImageNamespace out of --kinds')]
      : [];
  },
};
