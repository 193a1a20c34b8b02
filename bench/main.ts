import { cpus } from 'node:os';
import { batchReleaseBenchmark } from './batch-release.js';
import { burstBenchmark, postgresBurstBenchmark } from './burst.js';
import { cliBenchmark } from './cli.js';
import { containerRecreateBenchmark } from './container-recreate.js';
import { failoverBenchmark } from './failover.js';
import { idleBenchmark, reactionBenchmark } from './long-lived.js';
import type { Benchmark, Figure } from './measure.js';
import { notificationsBenchmark } from './notifications.js';
import { opsRequestBenchmark } from './ops-request.js';
import { releasePolicyBenchmark } from './release-policy.js';
import { restBenchmark } from './rest.js';
import { resumeBenchmark } from './resume.js';
import { runbookBenchmark } from './runbook.js';
import { scaleBenchmark } from './scale.js';
import { standaloneReleaseBenchmark } from './standalone-release.js';
import { trafficBenchmark } from './traffic.js';
import { undoBenchmark } from './undo.js';
import { workloadRestartBenchmark } from './workload-restart.js';

const BENCHMARKS: Record<string, Benchmark> = {
  'container-recreate': containerRecreateBenchmark,
  'batch-release': batchReleaseBenchmark,
  'ops-request': opsRequestBenchmark,
  'standalone-release': standaloneReleaseBenchmark,
  'release-policy': releasePolicyBenchmark,
  undo: undoBenchmark,
  traffic: trafficBenchmark,
  'workload-restart': workloadRestartBenchmark,
  runbook: runbookBenchmark,
  notifications: notificationsBenchmark,
  resume: resumeBenchmark,
  burst: burstBenchmark,
  'burst-postgres': postgresBurstBenchmark,
  rest: restBenchmark,
  scale: scaleBenchmark,
  reaction: reactionBenchmark,
  idle: idleBenchmark,
  cli: cliBenchmark,
  failover: failoverBenchmark,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const chosen = names.map((name) => {
  const benchmark = BENCHMARKS[name];
  if (benchmark) return [name, benchmark] as const;
  console.error(`no benchmark is named ${name}; choose from ${Object.keys(BENCHMARKS).join(', ')}`);
  process.exit(2);
});

console.log(`${cpus().length} × ${cpus()[0]?.model ?? 'unknown CPU'}, Node ${process.version}`);
for (const [name, benchmark] of chosen) {
  console.log(`\n${name}`);
  for await (const figure of benchmark()) report(figure);
}

function report({ name, value, unit, spread, atMost }: Figure): void {
  const missed = atMost !== undefined && !(value <= atMost);
  const target = atMost === undefined ? '' : `at most ${atMost}: ${missed ? 'MISSED' : 'met'}`;
  const shown = Number.isInteger(value) ? String(value) : value.toFixed(2);
  const range = spread?.map((end) => end.toFixed(2)).join(' to ') ?? '';
  console.log(
    `  ${name.padEnd(58)}${shown.padStart(8)} ${unit.padEnd(8)}${range.padEnd(16)}${target}`.trimEnd(),
  );
  if (missed) process.exitCode = 1;
}
