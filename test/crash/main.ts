import { Command, InvalidArgumentError } from 'commander';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { SweepFixture } from './fixture.js';
import { Progress } from './progress.js';
import { SCENARIOS } from './scenarios/index.js';
import { type Shard, SHARDS } from './shards.js';
import { type Case, sample, Sweep } from './sweep.js';
import type { Result } from './trial.js';

const command = new Command('npm run test:crash --')
  .argument('[cases...]', 'only these, as scenario/fault/write; a part may be left off the end, or hold a *')
  .option('--shard <number>', `only this shard, from 1 to ${SHARDS.length}`, upTo(SHARDS.length))
  .option('--list', 'print the shards, and which of them have passed')
  .option('--sample <count>', 'only so many cases', upTo(10_000))
  .option('--seed <seed>', 'of the sample', '1')
  .option('--verbose', 'print the writes and the end state of each case')
  .parse();
const options = command.opts<{
  shard?: number;
  list?: true;
  sample?: number;
  seed: string;
  verbose?: true;
}>();

function upTo(most: number) {
  return (text: string) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a number from 1 to ${most}.`);
  };
}

const tally = { passed: 0, gaveUp: 0, missed: 0, failed: 0 };

/** Resolves to whether no case failed, and enough faults hit. Cases that `progress` has are left out. */
async function run(
  { isLegacy, scenarios }: Omit<Shard, 'faults'>,
  choose: (cases: Case[]) => Case[],
  progress?: Progress,
) {
  const here = { passed: 0, gaveUp: 0, missed: 0, failed: 0 };
  const report = (name: string, { problem, hit, writes, gaveUp, endState }: Result) => {
    const isClean = name.endsWith('/clean');
    const outcome = problem ? 'failed' : !hit ? 'missed' : gaveUp ? 'gaveUp' : 'passed';
    if (problem || !isClean) for (const counts of [here, tally]) counts[outcome]++;
    if (hit && !problem) progress?.add(name);
    const where = isClean ? `${writes.length} writes` : (hit ?? 'the fault missed');
    console.log(`${problem ? 'FAILED' : isClean || hit ? 'ok    ' : 'missed'} ${name} (${where})`);
    // A failure may be too rare to see again.
    const details = [
      ...(problem?.split('\n') ?? []),
      ...(problem || options.verbose ? writes : []),
      ...(options.verbose ? endState : []),
    ];
    for (const line of details) console.log(`         ${line}`);
  };
  const fixture = await SweepFixture.start(isLegacy);
  try {
    const sweep = new Sweep(fixture, report);
    const cases = choose(await sweep.record(scenarios));
    await sweep.run(cases.filter(({ name }) => !progress?.has(name)));
    const provesLittle = cases.length === 0 || here.missed > cases.length / 6;
    if (provesLittle) console.error('too few faults have hit; check the names of the cases');
    return here.failed === 0 && !provesLittle;
  } finally {
    await fixture.close();
  }
}

async function runShards() {
  const progress = new Progress(packageFile('.crash-sweep'), ['dist', 'test'].map(packageFile));
  const verdicts = [];
  for (const [index, shard] of SHARDS.entries()) {
    if (options.shard && options.shard !== index + 1) continue;
    const name = `shard ${index + 1}`;
    const { scenarios, faults } = shard;
    const what =
      scenarios.length > faults.length
        ? `${faults.join(', ')} in ${scenarios.length} scenarios`
        : scenarios.join(', ');
    console.log(`${name} of ${SHARDS.length}: ${what}${progress.has(name) ? ' (has passed)' : ''}`);
    if (options.list || progress.has(name)) continue;
    const startedAt = Date.now();
    const passed = await run(shard, (cases) => cases.filter(({ fault }) => faults.includes(fault)), progress);
    console.log(
      `${name} ${passed ? 'passed' : 'FAILED'} in ${Math.round((Date.now() - startedAt) / 1000)} s`,
    );
    if (passed) progress.add(name);
    verdicts.push(passed);
  }
  return verdicts;
}

/** Cases that are asked for run whether or not they have passed before. */
async function runChosen() {
  const patterns = (command.args.length > 0 ? command.args : ['*']).map((text) =>
    text.split('/').map((part) => new RegExp(`^${part.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '.*')}$`)),
  );
  const isChosen = (name: string) =>
    patterns.some((pattern) => name.split('/').every((part, index) => pattern[index]?.test(part) ?? true));
  const chosen = Object.keys(SCENARIOS).filter(isChosen);
  if (chosen.length === 0)
    command.error(`no scenario has that name; choose from ${Object.keys(SCENARIOS).join(', ')}`, {
      exitCode: 2,
    });

  const verdicts = [];
  for (const isLegacy of [false, true]) {
    const scenarios = chosen.filter((name) => (SCENARIOS[name]!.isLegacy ?? false) === isLegacy);
    const share = Math.ceil(((options.sample ?? Infinity) * scenarios.length) / chosen.length);
    const choose = (cases: Case[]) => {
      const named = cases.filter(({ name }) => isChosen(name));
      return options.sample ? sample(named, share, options.seed) : named;
    };
    if (scenarios.length > 0) verdicts.push(await run({ isLegacy, scenarios }, choose));
  }
  return verdicts;
}

const isChoice = command.args.length > 0 || options.sample !== undefined;
if (isChoice && (options.shard ?? options.list))
  command.error('give either cases or --sample, or else --shard or --list', { exitCode: 2 });
const verdicts = await (isChoice ? runChosen() : runShards());
if (verdicts.length > 0) {
  console.log(
    `\n${tally.passed} cases ended as the clean run, ${tally.gaveUp} gave up a call, ` +
      `${tally.missed} were missed by their fault, and ${tally.failed} failed`,
  );
}
process.exit(verdicts.every(Boolean) ? 0 : 1);
