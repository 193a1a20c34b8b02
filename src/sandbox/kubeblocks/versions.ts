import type { ComponentDefinition, ComponentVersion } from '../../api/ops-request/kubeblocks.js';
import type { Stores } from './world.js';

type Release = ComponentVersion['spec']['releases'][number];

/** What KubeBlocks chooses for a component that names no service version. */
export function latestVersion(stores: Stores, definition: ComponentDefinition): string | undefined {
  const offered = releasesOf(stores, definition).map(({ serviceVersion }) => serviceVersion);
  return [...offered, definition.spec.serviceVersion ?? []]
    .flat()
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
}

/** By container. */
export function imagesOf(
  stores: Stores,
  definition: ComponentDefinition,
  version?: string,
): Record<string, string> {
  return (
    releasesOf(stores, definition).find(({ serviceVersion }) => serviceVersion === version)?.images ?? {}
  );
}

/** KubeBlocks spells out the registry of an official image, so a pod's differs from its definition's. */
export function withRegistry(image: string | undefined): string | undefined {
  return image === undefined || image.includes('/') ? image : `docker.io/library/${image}`;
}

function releasesOf({ versions }: Stores, { metadata: { name } }: ComponentDefinition): Release[] {
  return versions
    .all()
    .flatMap(({ metadata, spec }) => (metadata.labels?.[name] === name ? spec.releases : []));
}
