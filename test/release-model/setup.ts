import fc from 'fast-check';

/** What a seed picks before its first command. */
export interface Setup {
  kind: 'Deployment' | 'StatefulSet' | 'DaemonSet';
  /** Left out for the policy's default. */
  style?: 'Canary' | 'BlueGreen';
  /** A Deployment's `rollingUpdate`, where its manifest declares one. */
  declared?: { maxSurge: number; maxUnavailable: number };
  /** A StatefulSet that starts each pod only when the one before is ready. */
  ordered?: boolean;
  /** Whether the admission policy holds it. */
  admitted: boolean;
  /** The version that it has before the policy comes. */
  first: string;
  replicas: number;
  batches: (number | string)[];
  approveAfter: number[];
  /** Whether a route moves its requests, and how. */
  traffic?: Traffic;
}

export interface Traffic {
  /** Left out for each batch's share of pods. */
  weights?: number[];
  /** Whether a header leads to the new pods. */
  hasMatch: boolean;
}

type Subject = Pick<Setup, 'kind' | 'style' | 'declared' | 'ordered'>;

const SUBJECTS: fc.Arbitrary<Subject>[] = [
  fc.constant({ kind: 'Deployment' }),
  fc
    .constantFrom(0, 1)
    .map((maxUnavailable) => ({ kind: 'Deployment', declared: { maxSurge: 1, maxUnavailable } })),
  fc.constant({ kind: 'Deployment', style: 'Canary' }),
  fc.constant({ kind: 'Deployment', style: 'BlueGreen' }),
  fc.boolean().map((ordered) => ({ kind: 'StatefulSet', ordered })),
  fc.constant({ kind: 'DaemonSet' }),
];

const PLANS = fc.constantFrom<Pick<Setup, 'batches' | 'approveAfter'>[]>(
  { batches: [1, '100%'], approveAfter: [] },
  { batches: [1, '100%'], approveAfter: [1] },
  { batches: [1, '100%'], approveAfter: [1, 2] },
  { batches: [1, '50%', '100%'], approveAfter: [2] },
);

const WEIGHTS = [undefined, [0, 10, 50], [10, 50, 100]];

const FIRST_VERSIONS = fc.oneof(
  { weight: 9, arbitrary: fc.constant('v1') },
  { weight: 1, arbitrary: fc.constant('v1-missing') },
);

export const MOST_REPLICAS = 4;
export const sizes = fc.integer({ min: 2, max: MOST_REPLICAS });

/** Any six seeds in a row have every subject, and any twelve from 1 have each with and without admission. */
export function setups(seed: number): fc.Arbitrary<Setup> {
  const index = seed - 1;
  const admitted = (index + Math.floor(index / SUBJECTS.length)) % 2 === 1;
  return fc
    .tuple(SUBJECTS[index % SUBJECTS.length]!, sizes, PLANS, FIRST_VERSIONS)
    .map(([subject, replicas, plan, first]) => ({ ...subject, admitted, first, replicas, ...plan }));
}

/** Canary has it in seeds 1 to 12, BlueGreen in the next twelve, and so on. */
export function withTraffic(setup: Setup, seed: number): Setup {
  const routed = Math.floor((seed - 1) / (2 * SUBJECTS.length)) % 2 === 0 ? 'Canary' : 'BlueGreen';
  if (setup.style !== routed) return setup;
  const weights = WEIGHTS.map((each) => each?.slice(0, setup.batches.length));
  const choices = fc.record({ weights: fc.constantFrom(...weights), hasMatch: fc.boolean() });
  return { ...setup, traffic: fc.sample(fc.noBias(choices), { seed, numRuns: 1 })[0] };
}

export function titleOf({ kind, style, declared, admitted, traffic }: Setup): string {
  const how = style ? ` in ${style} style` : declared ? ' with a declared strategy' : '';
  return `a ${kind}${how}${traffic ? ' with traffic' : ''}, ${admitted ? 'with' : 'without'} admission`;
}

/** Reads a list such as `1-6,17`. */
export function seedsOf(text: string): number[] {
  return text.split(',').flatMap((part) => {
    const [, from = '', to = from] = /^([1-9]\d*)(?:-(\d+))?$/.exec(part.trim()) ?? [];
    if (!from || Number(to) < Number(from))
      throw new Error(`SEEDS is "${text}"; expected numbers from 1 and ranges, such as 17 or 1-200`);
    return Array.from({ length: Number(to) - Number(from) + 1 }, (_, offset) => Number(from) + offset);
  });
}
