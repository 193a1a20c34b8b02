import type { KubeObject } from '../../src/api/core/meta.js';
import { volumeClaims } from '../../src/api/core/storage.js';
import { Mark } from '../../src/domain/ops-request/operations/rebuild/volume-swap.js';
import { RIVAL_LABEL } from './faults.js';
import { kindOf } from './invariants.js';
import type { Life, Story } from './journal.js';

interface Stated extends KubeObject {
  spec?: { containers?: { image?: string }[] };
  data?: Record<string, string>;
  status?: {
    phase?: string;
    progress?: string;
    conditions?: { type: string; status: string }[];
    containerStatuses?: { restartCount: number }[];
  };
}

/** What differs between any two runs. */
const INCIDENTAL = [
  // First, since by chance one of these values can look like one below.
  /(?<="(nodePort|resourceVersion|pod-template-hash|nodeName)":)"?[\w-]+"?/g,
  /t\d{5}x/g,
  /nightly-\d{5}/g,
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g,
  /\d{4}-\d\d-\d\dT[\d:.]+Z|\d{14}/g,
  /\b[\da-f]{8}\b/g,
  /\b\d+(\.\d+){3}\b/g,
];

/** Whether Kubernetes writes these depends on how soon the provisioner answers. */
const VOLUME_BINDING = /^(pv|volume(\.beta)?)\.kubernetes\.io\//;

/** One line for each object that the trial ever had, so that one made twice or deleted in vain shows too. */
export function endStateOf(story: Story): string[] {
  const interim = interimClaims(story);
  return [...story.lives.values()]
    .filter(
      ({ latest: { metadata } }) =>
        !interim.some(({ uid, isGone }) => metadata.name.endsWith(uid) || (isGone && metadata.uid === uid)),
    )
    .map((life) => `${life.resource.kind} ${JSON.stringify(describe(life))}`)
    .map((line) => INCIDENTAL.reduce((text, pattern) => text.replace(pattern, '*'), line))
    .sort();
}

/**
 * In a volume swap KubeBlocks races us to make the claim again, fault or no fault. That claim is then deleted, or
 * bound to our volume. Either way the one that is provisioned for it, and named for its UID, is left over.
 */
function interimClaims(story: Story): { uid: string; isGone: boolean }[] {
  const claims = story.of(volumeClaims).map(({ latest, isGone }) => ({ ...latest.metadata, isGone }));
  return claims
    .filter(({ name }, index) => claims.findIndex((first) => first.name === name) < index)
    .filter(({ isGone, annotations }) => !isGone || !annotations?.[Mark.rebuiltBy]);
}

function describe({ resource, latest, isGone }: Life<Stated>): unknown {
  const { metadata, spec, data, status } = latest;
  const kind = kindOf(resource);
  // Its last phase is brief, and the journal misses it if the API server is away.
  const summary = isGone && kind?.isLongLived ? undefined : kind?.summarise(latest);
  if (summary) return { isGone, phase: summary.phase, outcome: summary.outcome, progress: summary.progress };
  if (isGone) return 'gone';
  const isPod = resource.kind === 'Pod';
  return {
    labels: Object.keys(metadata.labels ?? {})
      .filter((key) => key !== RIVAL_LABEL)
      .sort(),
    annotations: Object.keys(metadata.annotations ?? {})
      .filter((key) => !VOLUME_BINDING.test(key))
      .sort(),
    finalizers: metadata.finalizers,
    isDeleting: metadata.deletionTimestamp !== undefined,
    spec: isPod ? spec?.containers?.map(({ image }) => image) : spec,
    data,
    phase: status?.phase,
    ready: isPod ? status?.conditions?.find(({ type }) => type === 'Ready')?.status : undefined,
    restarts: status?.containerStatuses?.map(({ restartCount }) => restartCount),
  };
}
