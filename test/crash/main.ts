import { parseArgs } from 'node:util';
import { SweepFixture } from './fixture.js';
import { SCENARIOS } from './scenarios/index.js';
import { sample, Sweep } from './sweep.js';
import type { Result } from './trial.js';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sample: { type: 'string' },
    seed: { type: 'string', default: '1' },
    verbose: { type: 'boolean' },
  },
});
// Each is `scenario/fault/write`, where a part may be left off the end or hold a `*`.
const patterns = (positionals.length > 0 ? positionals : ['*']).map((text) =>
  text.split('/').map((part) => new RegExp(`^${part.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '.*')}$`)),
);
const isChosen = (name: string) =>
  patterns.some((pattern) => name.split('/').every((part, index) => pattern[index]?.test(part) ?? true));

const scenarios = Object.keys(SCENARIOS).filter(isChosen);
if (scenarios.length === 0) {
  console.error(`no scenario has that name; choose from ${Object.keys(SCENARIOS).join(', ')}`);
  process.exit(2);
}

const tally = { scenarios: 0, writes: 0, passed: 0, gaveUp: 0, notReached: 0, failed: 0 };
function report(name: string, { problem, hit, writes, gaveUp, endState }: Result) {
  const isClean = name.endsWith('/clean');
  if (problem) tally.failed++;
  else if (isClean)
    Object.assign(tally, { scenarios: tally.scenarios + 1, writes: tally.writes + writes.length });
  else if (!hit) tally.notReached++;
  else tally[gaveUp ? 'gaveUp' : 'passed']++;
  const where = isClean ? `${writes.length} writes` : (hit ?? 'the fault missed');
  console.log(`${problem ? 'FAILED' : isClean || hit ? 'ok    ' : 'missed'} ${name} (${where})`);
  const details = [...(problem?.split('\n') ?? []), ...(options.verbose ? [...writes, ...endState] : [])];
  for (const line of details) console.log(`         ${line}`);
}

for (const isLegacy of [false, true]) {
  const here = scenarios.filter((name) => (SCENARIOS[name]!.isLegacy ?? false) === isLegacy);
  if (here.length === 0) continue;
  const fixture = await SweepFixture.start(isLegacy);
  try {
    const sweep = new Sweep(fixture, report);
    const cases = (await sweep.record(here)).filter(({ name }) => isChosen(name));
    const share = Math.ceil((Number(options.sample) * here.length) / scenarios.length);
    await sweep.run(options.sample ? sample(cases, share, options.seed) : cases);
  } finally {
    await fixture.close();
  }
}
console.log(
  `\n${tally.scenarios} scenarios with ${tally.writes} writes: ${tally.passed} cases ended as the clean run, ` +
    `${tally.gaveUp} gave up a call, ${tally.notReached} were missed by their fault, and ${tally.failed} failed`,
);
const struck = tally.passed + tally.gaveUp;
const provesLittle = struck === 0 || tally.notReached > struck / 5;
if (provesLittle) console.error('too few faults have hit; check the names of the cases');
process.exit(tally.failed > 0 || provesLittle ? 1 : 0);
