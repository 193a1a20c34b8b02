import { createHash } from 'node:crypto';
import { messageOf } from '../../src/kube/errors.js';
import { Injector, WRITE_FAULTS, type WriteFault } from './faults.js';
import type { SweepFixture } from './fixture.js';
import { kill, type Outage, OUTAGES } from './outages.js';
import { SCENARIOS } from './scenarios/index.js';
import { type Result, Trial } from './trial.js';

/** A write that waits for its answer holds one of the operator's 32 connections. */
const AT_ONCE = 24;

/** After this a writer gives up on its answer, and a kill would no longer come just after its write. */
const WRITER_WAITS_MS = 15_000;

/** A silent watch is given up only after its own timeout, of up to two minutes. */
const SILENCE_ENDS_MS = 180_000;

type Report = (each: Case, result: Result) => unknown;

export interface Case {
  /** `scenario/fault/write`. */
  name: string;
  scenario: string;
  /** One of `WRITE_FAULTS` or of `OUTAGES`. */
  fault: string;
  /** Counts from 1. */
  write: number;
}

/** Runs scenarios cleanly, and then again with each fault at each of their writes. */
export class Sweep {
  readonly clean = new Map<string, Result>();

  constructor(
    private readonly fixture: SweepFixture,
    private readonly onResult: (name: string, result: Result) => void,
  ) {}

  /** Resolves to every case of the scenarios that ran well. An outage strikes once, at the middle write. */
  async record(scenarios: string[]): Promise<Case[]> {
    await inParallel(scenarios, async (name) => {
      const result = await (await Trial.prepare(this.fixture, SCENARIOS[name]!, new Injector())).run();
      if (!result.problem && result.writes.length === 0) result.problem = 'no write was seen';
      if (!result.problem) this.clean.set(name, result);
      this.onResult(`${name}/clean`, result);
    });
    return scenarios.flatMap((scenario) => {
      const count = this.clean.get(scenario)?.writes.length ?? 0;
      const at = (fault: string, write: number) => ({
        name: `${scenario}/${fault}/${write}`,
        scenario,
        fault,
        write,
      });
      const everywhere: string[] = [
        ...WRITE_FAULTS,
        ...(SCENARIOS[scenario]!.drains ? ['temporal-down'] : []),
      ];
      const once = count > 0 ? Object.keys(OUTAGES).filter((outage) => !everywhere.includes(outage)) : [];
      return [
        ...everywhere.flatMap((fault) => Array.from({ length: count }, (_, index) => at(fault, index + 1))),
        ...once.map((outage) => at(outage, Math.ceil(count / 2))),
      ];
    });
  }

  /** A case whose fault has missed gets a second try, in less company. */
  async run(cases: Case[]): Promise<void> {
    const missed: Case[] = [];
    await this.#round(cases, AT_ONCE, (each, result) =>
      result.hit || result.problem ? this.onResult(each.name, result) : missed.push(each),
    );
    await this.#round(missed, AT_ONCE / 2, ({ name }, result) => this.onResult(name, result));
  }

  async #round(cases: Case[], waveSize: number, report: Report) {
    const outages: Record<string, Outage> = { killed: kill, ...OUTAGES };
    await inParallel(
      cases.filter(({ fault }) => !(fault in outages)),
      async (each) =>
        report(each, await this.#play(each, await this.#prepare(each, each.fault as WriteFault))),
    );
    for (const [fault, outage] of Object.entries(outages)) {
      const waiting = cases.filter((each) => each.fault === fault);
      while (waiting.length > 0) await this.#wave(waiting.splice(0, waveSize), outage, report);
    }
  }

  /** Each trial stops at its own write, so that one kill or outage meets them all. */
  async #wave(cases: Case[], outage: Outage, report: Report) {
    const trials = await Promise.all(cases.map((each) => this.#prepare(each, 'killed')));
    const endings = trials.map((trial, index) => this.#play(cases[index]!, trial));
    await Promise.all(trials.map(({ injector }, index) => Promise.race([injector.frozen, endings[index]])));
    const struckAt = Date.now();
    const thaw = () => trials.forEach(({ injector }) => injector.thaw());
    const trouble = await outage(this.fixture, thaw, () =>
      Promise.all(trials.map((trial) => trial.expectService())),
    ).then(() => undefined, messageOf);
    thaw();
    for (const [index, result] of (await Promise.all(endings)).entries()) {
      const wasWaiting = struckAt - (trials[index]!.injector.frozenAt ?? 0) < WRITER_WAITS_MS;
      const hit = wasWaiting || result.problem ? result.hit : undefined;
      report(cases[index]!, { ...result, hit, problem: result.problem ?? trouble });
    }
  }

  #prepare({ scenario, write }: Case, fault: WriteFault) {
    const injector = new Injector(fault, write, (path) => this.fixture.interfere(path));
    return Trial.prepare(this.fixture, SCENARIOS[scenario]!, injector);
  }

  #play({ scenario, fault }: Case, trial: Trial) {
    return trial.run(
      this.clean.get(scenario)!.endState,
      fault === 'watches-silent' ? SILENCE_ENDS_MS : undefined,
    );
  }
}

async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>) {
  const waiting = [...items];
  const lane = async () => {
    for (let item = waiting.shift(); item !== undefined; item = waiting.shift()) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}

/** The same for the same seed and names. */
export function sample<T extends { name: string }>(items: T[], count: number, seed: string): T[] {
  const rank = ({ name }: T) => createHash('sha256').update(`${seed} ${name}`).digest('hex');
  return items.toSorted((a, b) => rank(a).localeCompare(rank(b))).slice(0, count);
}
