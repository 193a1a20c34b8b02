import { setTimeout as delay } from 'node:timers/promises';
import { cpuDuring, type CpuTimes } from './cpu.js';
import { type Figure, median, secondsFor } from './measure.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const KUBELET_PERIOD_MS = 1000;
const NOTABLE_CPU_SECONDS = 0.5;

/** One way to get the work done on an object of the given name. */
export interface Side {
  /** Starts its controllers, and resolves to what stops them. Only one side's controllers run at a time. */
  enter(): Promise<() => Promise<unknown>>;
  /** Not timed. */
  prepare(name: string): Promise<unknown>;
  work(name: string): Promise<unknown>;
  /** Not timed. */
  tidy?(name: string): Promise<unknown>;
}

export interface Comparison {
  /** Such as "restart". */
  noun: string;
  /** `upstream` is absent where its programs are not given. */
  sides: { floor: Side; upstream?: Side; ours: Side };
  /** Timed one by one in each turn, after one that warms up. */
  singles: number;
  burst: number;
  /** Ours over upstream's. */
  targets: Record<Load, number>;
  /** One of ours over the floor. */
  floorTarget?: number;
}

type Load = 'single' | 'burst';
type SideName = keyof Comparison['sides'];
/** Seconds, one for each round. */
type Series = Record<Load, number[]> & { cpu: CpuTimes[] };

const LABELS: Record<SideName, string> = { floor: 'the floor', upstream: 'upstream', ours: 'Sandglass' };

/** The sides take turns, each round in another order. A ratio is taken within each round. */
export async function* compare(comparison: Comparison): AsyncIterable<Figure> {
  const { noun, sides, burst, targets, floorTarget } = comparison;
  const names = (['floor', 'upstream', 'ours'] as const).filter((name) => sides[name]);
  const times = new Map<SideName, Series>(names.map((name) => [name, { single: [], burst: [], cpu: [] }]));
  for (let round = 0; round < ROUNDS; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      const [side, series] = [sides[name], times.get(name)];
      if (side && series) await takeTurn(side, comparison, series);
    }
  }

  for (const load of ['single', 'burst'] as const) {
    const title = load === 'single' ? `One ${noun}` : `${burst} ${noun}s at once`;
    const of = (name: SideName): number[] => times.get(name)?.[load] ?? [];
    const over = (name: SideName, atMost?: number): Figure => {
      const ratios = of('ours').map((ours, round) => ours / (of(name)[round] ?? NaN));
      return { ...spreadOf(ratios), name: `  Sandglass over ${LABELS[name]}`, unit: 'times', atMost };
    };
    for (const name of names) yield { ...spreadOf(of(name)), name: `${title}: ${LABELS[name]}`, unit: 's' };
    yield over('floor', load === 'single' ? floorTarget : undefined);
    if (sides.upstream) yield over('upstream', targets[load]);
  }
  for (const [name, { cpu }] of times) yield* profileOf(LABELS[name], cpu);
}

function profileOf(side: string, rounds: CpuTimes[]): Figure[] {
  return [...(rounds[0]?.keys() ?? [])]
    .map((program) => ({
      ...spreadOf(rounds.map((times) => times.get(program) ?? 0)),
      name: `CPU in a burst of ${side}: ${program}`,
      unit: 's',
    }))
    .filter(({ value }) => value >= NOTABLE_CPU_SECONDS)
    .sort((a, b) => b.value - a.value);
}

async function takeTurn(side: Side, { singles, burst }: Comparison, series: Series): Promise<void> {
  const leave = await side.enter();
  const names = Array.from({ length: 1 + singles + burst }, (_, index) => `work-${index}`);
  await Promise.all(names.map((name) => side.prepare(name)));

  const samples: number[] = [];
  for (const [index, name] of names.slice(0, 1 + singles).entries()) {
    // Each sample ends as the kubelet looks, so this spreads the starts evenly over its period.
    await delay((index / singles) * KUBELET_PERIOD_MS);
    const seconds = await secondsFor(() => side.work(name));
    if (index > 0) samples.push(seconds);
  }
  series.single.push(samples.reduce((sum, seconds) => sum + seconds) / singles);
  const allAtOnce = (): Promise<unknown> => Promise.all(names.slice(-burst).map((name) => side.work(name)));
  series.cpu.push(await cpuDuring(async () => series.burst.push(await secondsFor(allAtOnce))));

  for (const name of names) await side.tidy?.(name);
  await leave();
}

export function spreadOf(values: number[]): Pick<Figure, 'value' | 'spread'> {
  return { value: median(values), spread: [Math.min(...values), Math.max(...values)] };
}
