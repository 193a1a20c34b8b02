import { relabel } from '../api/core/change.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { applyChanges } from '../kube/changes.js';
import { ignoring } from '../kube/errors.js';
import { Controller, type JanitorContext } from './controller.js';

type Labels = Record<string, string | undefined>;

/** Labels the requests that no step will, since every neighbour has to read one that has no label. */
export function labeller<T extends KubeObject>(
  context: JanitorContext,
  resource: ApiResource<T>,
  wanted: (request: T) => Labels | undefined,
  standsDown?: () => Promise<boolean>,
): Controller<T> {
  const lacks = (request: T): boolean =>
    Object.entries(wanted(request) ?? {}).some(([key, value]) => request.metadata.labels?.[key] !== value);
  return new Controller(context, {
    resource,
    dependsOn: (request) => (lacks(request) ? [] : undefined),
    async tidy(request): Promise<void> {
      if (!lacks(request) || (await standsDown?.())) return;
      // One that its CRD no longer accepts is still found without them.
      await ignoring(
        applyChanges(context.kube, relabel(resource, request, wanted(request) ?? {})),
        'Invalid',
      );
    },
  });
}
