import assert from 'node:assert/strict';
import type { Fault } from '../support/api-proxy.js';
import { WRITE_FAULTS } from './faults.js';
import { SweepFixture } from './fixture.js';
import { SCENARIOS } from './scenarios/index.js';
import { type Case, sample, Sweep } from './sweep.js';
import type { Result } from './trial.js';

const SEED = process.env.CRASH_SEED ?? '1';

describe(`a sample of the crash sweep, with seed ${SEED}`, () => {
  const results = new Map<string, Result>();
  const problems = () =>
    [...results].flatMap(([name, { problem }]) => (problem ? `${name}: ${problem}` : []));
  let fixture: SweepFixture;
  let sweep: Sweep;
  let cases: Case[];

  before(async () => {
    fixture = await SweepFixture.start(false);
    sweep = new Sweep(fixture, (name, result) => results.set(name, result));
    const names = Object.keys(SCENARIOS).filter((name) => !SCENARIOS[name]!.isLegacy);
    const chosen = sample(
      names.map((name) => ({ name })),
      10,
      SEED,
    ).map(({ name }) => name);
    cases = await sweep.record([...new Set([...chosen, 'restart-drained', 'notify-expired'])]);
    assert.deepEqual(problems(), []);
  });
  beforeEach(() => results.clear());
  after(() => (fixture as SweepFixture | undefined)?.close());

  it('ends as the clean run does, whichever write a fault hits', async () => {
    const ofWrites = cases.filter(({ fault }) => WRITE_FAULTS.some((each) => each === fault));
    await sweep.run(sample(ofWrites, 40, SEED));
    assert.deepEqual(problems(), []);
    assert.ok([...results.values()].filter(({ hit }) => hit).length >= 30);
  });

  it('keeps pods in service while Temporal is down', async () => {
    await sweep.run(cases.filter(({ name }) => name.startsWith('restart-drained/temporal-down/')));
    assert.deepEqual(problems(), []);
    assert.ok(results.size >= 5);
  });

  it('fails when writes lose their preconditions', async () => {
    const strip: Fault = (request) => {
      if (request.method !== 'PATCH') return undefined;
      const without = (key: string, value: unknown) => (key === 'resourceVersion' ? undefined : value);
      request.body = JSON.stringify(JSON.parse(request.body), without);
      return undefined;
    };
    for (const { faults } of fixture.proxies) faults.add(strip);
    await sweep.run(cases.filter(({ name }) => name.startsWith('restart-drained/late/')));
    assert.match(problems().join('\n'), /a final status changed|differs from the clean run|left behind/);
  });
});
