import type { Pod } from '../../../api/core/objects.js';
import {
  type ComponentDefinition,
  componentDefinitions,
  type ComponentVersion,
  componentVersions,
} from '../../../api/ops-request/kubeblocks.js';
import type { FrozenSpec } from '../../../api/ops-request/wire.js';
import { findContainerStatus } from '../../core/pod.js';
import type { ObservedState, Target } from '../observed.js';
import { matchesName } from '../patterns.js';
import { ofRollout, trackRolling } from '../rollout.js';
import { type Outcome, refused } from '../status.js';
import { editing, firstRefusal, namedIn, namesOf, type Operation, snapshotOf, UP } from './operation.js';

type Entry = NonNullable<NonNullable<FrozenSpec['upgrade']>['components']>[number];
type Release = ComponentVersion['spec']['releases'][number];

const FIELD = 'spec.upgrade.components';
const SEMVER = /^v?(\d+\.\d+\.\d+)(-[\w.-]+)?(\+[\w.-]+)?$/;

export const upgrade: Operation = {
  field: 'upgrade',
  startCondition: { type: 'VersionUpgrading', reason: 'VersionUpgradeStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  canRepair: true,
  components: (spec) => namedIn('upgrade.components', spec.upgrade?.components),
  supersedes: ({ type }) => type === 'Upgrade',

  check: (observed) =>
    entriesOf(observed).length === 0
      ? refused(`${FIELD} is empty`)
      : firstRefusal(FIELD, entriesOf(observed), ({ serviceVersion }, path) =>
          serviceVersion && !SEMVER.test(serviceVersion)
            ? refused(`${path}.serviceVersion: "${serviceVersion}" is not a full version, such as 17.5.0`)
            : undefined,
        ),

  // Which versions are on offer depends on the definition, which an upgrade ahead of this one may change.
  checkAtTurn: (observed) =>
    firstRefusal(FIELD, entriesOf(observed), (entry, path) => checkOffer(observed, entry, path)),

  snapshot: (observed) =>
    snapshotOf(observed, entriesOf(observed), ({ spec }) => ({
      componentDefinitionName: spec.componentDef,
      serviceVersion: spec.serviceVersion,
    })),

  write: editing((observed, target, cluster) => {
    for (const entry of entriesOf(observed)) {
      const { componentName, componentDefinitionName: definition, serviceVersion } = entry;
      const { spec } = target(componentName);
      // An empty value lets KubeBlocks choose. For a definition, that needs a ClusterDefinition to choose by.
      if (definition) spec.componentDef = definition;
      else if (definition === '' && cluster.spec.clusterDef) spec.componentDef = undefined;
      if (serviceVersion !== undefined)
        spec.serviceVersion = serviceVersion === '' ? undefined : serviceVersion;
    }
  }),

  async track(observed) {
    // The images are worked out from the Cluster, so pods that never changed would pass once it is set back.
    const failure = entriesOf(observed)
      .map((entry) => reversal(observed, entry))
      .find(Boolean);
    if (failure) return { result: { failure } };
    return ofRollout(observed, namesOf(entriesOf(observed)), async (target) => {
      const images = await expectedImages(observed, target);
      const has = (imageOf: (container: string) => string | undefined): boolean =>
        images?.every(([container, image]) => tagged(imageOf(container)) === tagged(image)) ?? false;
      const inSpec = ({ spec }: Pod): boolean =>
        has((container) => spec.containers.find((each) => each.name === container)?.image);
      return trackRolling(observed, target, await observed.instances(target), {
        done: 'upgraded',
        isTouched: inSpec,
        isApplied: (pod) => inSpec(pod) && has((container) => findContainerStatus(pod, container)?.image),
      });
    });
  },
};

function reversal(
  observed: ObservedState,
  { componentName, componentDefinitionName, serviceVersion }: Entry,
): string | undefined {
  const { componentDef = '', serviceVersion: version = '' } = observed.target(componentName).spec;
  const changed = `Another writer has set component ${componentName} to`;
  if (serviceVersion && !satisfies(version, serviceVersion)) return `${changed} serviceVersion "${version}"`;
  if (componentDefinitionName && !matchesName(componentDef, componentDefinitionName))
    return `${changed} componentDef "${componentDef}"`;
  return undefined;
}

function entriesOf({ frozenSpec }: ObservedState): Entry[] {
  return frozenSpec.upgrade?.components ?? [];
}

async function checkOffer(observed: ObservedState, entry: Entry, path: string): Promise<Outcome | undefined> {
  const target = observed.target(entry.componentName);
  const { componentDefinitionName: prefix, serviceVersion = target.spec.serviceVersion } = entry;
  const candidates = prefix
    ? await definitionsFor(observed, prefix)
    : [(await observed.definition(target)) ?? []].flat();
  if (prefix && candidates.length === 0) {
    return refused(
      `${path}.componentDefinitionName: no ComponentDefinition is named "${prefix}", or starts so`,
    );
  }
  // With the definition left to KubeBlocks, we cannot know which versions it will offer.
  if (!serviceVersion || candidates.length === 0 || (prefix === '' && observed.cluster.spec.clusterDef))
    return undefined;

  const offered = new Set<string>();
  let lacking: string | undefined;
  for (const definition of candidates) {
    const releases = await releasesOf(observed, definition);
    const { serviceVersion: own, runtime } = definition.spec;
    if (own && satisfies(own, serviceVersion)) return undefined;
    for (const version of [own ?? [], releases.map((each) => each.serviceVersion)].flat(2))
      offered.add(version);
    const matching = releases.filter((release) => satisfies(release.serviceVersion, serviceVersion));
    if (matching.length === 0) continue;
    // The definition's images serve only its own version. KubeBlocks would try again for ever, without a word.
    lacking = [...(runtime.initContainers ?? []), ...runtime.containers].find(
      ({ name }) => !matching.some(({ images }) => images[name]),
    )?.name;
    if (!lacking) return undefined;
  }
  if (lacking)
    return refused(
      `${path}.serviceVersion: no release of ${serviceVersion} has an image for container ${lacking}`,
    );
  return refused(
    `${path}.serviceVersion: no release offers ${serviceVersion}; on offer: ${[...offered].join(', ') || 'none'}`,
  );
}

async function definitionsFor(observed: ObservedState, prefix: string): Promise<ComponentDefinition[]> {
  const exact = await observed.find(componentDefinitions, prefix);
  if (exact) return [exact];
  return (await observed.reader.list(componentDefinitions, {})).filter(({ metadata }) =>
    metadata.name.startsWith(prefix),
  );
}

async function releasesOf(
  observed: ObservedState,
  { metadata: { name } }: ComponentDefinition,
): Promise<Release[]> {
  const versions = await observed.reader.list(componentVersions, { labels: { [name]: name } });
  return versions.flatMap(({ spec: { releases, compatibilityRules } }) => {
    const rules = compatibilityRules.filter(({ compDefs }) =>
      compDefs.some((pattern) => matchesName(name, pattern)),
    );
    return releases.filter((release) => rules.some((rule) => rule.releases.includes(release.name)));
  });
}

/** By container. `undefined` until KubeBlocks has written back what it was left to choose. */
async function expectedImages(
  observed: ObservedState,
  { spec }: Target,
): Promise<[string, string][] | undefined> {
  const definition = await observed.find(componentDefinitions, spec.componentDef ?? '');
  if (!definition) return undefined;
  const releases = await releasesOf(observed, definition);
  const { serviceVersion = '' } = spec;
  if (!serviceVersion && releases.length > 0) return undefined;

  const isExact = (release: Release): number => Number(release.serviceVersion === serviceVersion);
  const bestFirst = releases
    .filter((release) => satisfies(release.serviceVersion, serviceVersion))
    .sort((a, b) => isExact(b) - isExact(a) || (a.name < b.name ? 1 : -1));
  const absent = spec.disableExporter ? definition.spec.exporter?.containerName : undefined;
  return definition.spec.runtime.containers.flatMap(({ name, image }) => {
    const expected = bestFirst.map(({ images }) => images[name]).find(Boolean) ?? image;
    return expected && name !== absent ? [[name, expected]] : [];
  });
}

/** A version without a pre-release part accepts any pre-release of itself. */
export function satisfies(offered: string, wanted: string): boolean {
  const [, core, preRelease] = SEMVER.exec(wanted) ?? [];
  return offered === wanted || (core !== undefined && !preRelease && SEMVER.exec(offered)?.[1] === core);
}

/** Without the registry, which KubeBlocks and the runtime both rewrite. */
function tagged(image = ''): string {
  const name = image.slice(image.lastIndexOf('/') + 1);
  return /[:@]/.test(name) ? name : `${name}:latest`;
}
