import { deployments } from '../src/api/core/apps.js';
import { RUN_LABEL, type RunbookRun, runbookRuns } from '../src/api/runbook-run/wire.js';
import { runbooks, type Spec } from '../src/api/runbook/wire.js';
import { type WorkloadRestart, workloadRestarts } from '../src/api/workload-restart/wire.js';
import { workloadRestart } from '../src/domain/workload-restart/lifecycle.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startAgent, startOperator } from '../src/sandbox/sandglass.js';
import { untilGuarded } from '../test/runbook/fixture.js';
import { familyCpuSeconds } from './cpu.js';
import { historyLength } from './histories.js';
import { type Figure, inLanes, inSandbox, median, Observer, scaled, secondsFor } from './measure.js';

const TARGETS = Array.from({ length: scaled(100) }, (_, index) => `app-${index}`);
const AT_ONCE = 10;
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const STEPS = 21;
const [namespace, fleet] = ['default', { fleet: 'bench' }];

const restartOf = (name: string): WorkloadRestart['spec'] => ({
  workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
});
const hasEnded = (restart: WorkloadRestart): boolean =>
  workloadRestart.summarise(restart).outcome !== undefined;

/** What a run adds to the requests that its steps make. Each restarts a Deployment of one pod. */
export function runbookBenchmark(): AsyncIterable<Figure> {
  return inSandbox({}, async function* (sandbox, signal) {
    await Promise.all([
      startOperator(sandbox),
      ...sandbox.simulated.map((node) => startAgent(sandbox, node)),
      untilGuarded(sandbox),
      createFleet(sandbox, signal),
    ]);
    yield* betweenSteps(sandbox, signal);
    yield* overFleet(sandbox, signal);
  });
}

/** From the end of one step's request to the creation of the next, both as one watch sees them. */
async function* betweenSteps(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const names = TARGETS.slice(0, STEPS);
  const byTarget = new Observer(sandbox, workloadRestarts, signal, ({ metadata, spec }) =>
    metadata.labels?.[RUN_LABEL] ? spec.workloadRef.name : '',
  );
  const gaps: number[] = [];
  const follow = async (): Promise<void> => {
    for (const name of names) {
      gaps.push(await secondsFor(() => byTarget.until(name, () => true)));
      await byTarget.until(name, hasEnded);
    }
  };
  const steps = names.map((name) => ({ name, restart: { ...restartOf(name) } }));
  await sandbox.kube.create(runbooks, { metadata: { namespace, name: 'steps' }, spec: { steps } });
  const [run] = await Promise.all([carryOut(sandbox, 'steps', signal), follow()]);

  const samples = gaps.slice(1);
  yield { ...figureOf(`Between two steps (median of ${samples.length})`, samples, 's'), atMost: 0.5 };
  const events = await historyLength(sandbox, runbookRuns, run, 'closed');
  yield { name: "  the run's history, for each step", value: events / names.length, unit: 'events' };
}

/** Each run is compared with the same requests made directly just before and after it, since their time drifts. */
async function* overFleet(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const { kube } = sandbox;
  const restarts = new Observer(sandbox, workloadRestarts, signal);
  const restart = async (target: string): Promise<void> => {
    const metadata = { namespace, generateName: `${target}-` };
    const { name } = (await kube.create(workloadRestarts, { metadata, spec: restartOf(target) })).metadata;
    const { outcome, message } = workloadRestart.summarise(await restarts.until(name, hasEnded));
    if (outcome !== 'Succeeded') throw new Error(`${name}: ${message ?? ''}`);
  };
  const directly = (): Promise<Cost> => costOf(() => inLanes(TARGETS, restart, AT_ONCE));
  const spec: Spec = {
    forEach: {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      selector: { matchLabels: fleet },
      concurrency: AT_ONCE,
    },
    steps: [{ name: 'restart', restart: { ...restartOf('${target.name}') } }],
  };
  await kube.create(runbooks, { metadata: { namespace, name: 'fleet' }, spec });

  const [direct, ours] = [[await directly()], [] as Cost[]];
  for (let round = 1; round <= ROUNDS; round++) {
    ours.push(await costOf(() => carryOut(sandbox, 'fleet', signal, `fleet-${round}`)));
    direct.push(await directly());
  }
  const ratios = (what: keyof Cost): number[] =>
    ours.map((cost, round) => cost[what] / median(direct.slice(round, round + 2).map((each) => each[what])));
  const seconds = (costs: Cost[]): number[] => costs.map((cost) => cost.seconds);
  yield figureOf(`${TARGETS.length} requests made directly, ${AT_ONCE} at a time`, seconds(direct), 's');
  yield figureOf(`A run with forEach, at a concurrency of ${AT_ONCE}`, seconds(ours), 's');
  yield { ...figureOf('  as a ratio', ratios('seconds'), 'times'), atMost: 1.2 };
  yield figureOf("  the same for the sandbox's CPU", ratios('cpu'), 'times');
}

function figureOf(name: string, values: number[], unit: string): Figure {
  return { name, value: median(values), spread: [Math.min(...values), Math.max(...values)], unit };
}

type Cost = Record<'seconds' | 'cpu', number>;

async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const before = await familyCpuSeconds(process);
  const seconds = await secondsFor(work);
  return { seconds, cpu: (await familyCpuSeconds(process)) - before };
}

async function carryOut(
  sandbox: Sandbox,
  runbook: string,
  signal: AbortSignal,
  name = runbook,
): Promise<RunbookRun> {
  const runs = new Observer(sandbox, runbookRuns, signal);
  await sandbox.kube.create(runbookRuns, { metadata: { namespace, name }, spec: { runbook } });
  const run = await runs.until(name, ({ status }) => status?.phase === 'Held' || !!status?.outcome);
  if (run.status?.outcome !== 'Succeeded') throw new Error(JSON.stringify(run.status?.conditions));
  return run;
}

async function createFleet(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const observer = new Observer(sandbox, deployments, signal);
  await inLanes(TARGETS, async (name) => {
    const labels = { app: name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'busybox:1.36' }] } };
    const spec = { replicas: 1, selector: { matchLabels: labels }, template };
    await sandbox.kube.create(deployments, { metadata: { namespace, name, labels: fleet }, spec });
    await observer.until(name, ({ status }) => status?.readyReplicas === 1);
  });
}
