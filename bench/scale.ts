import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { batchReleases } from '../src/api/batch-release/wire.js';
import { leases } from '../src/kube/lease.js';
import { freePort } from '../src/sandbox/free-port.js';
import { failure } from '../src/sandbox/process/child.js';
import { findProgram, type Sandbox, type SandboxProcess } from '../src/sandbox/sandbox.js';
import { spawnOperator, SYSTEM_NAMESPACE } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { totalEvents, withTemporal } from './histories.js';
import {
  type Figure,
  growthOf,
  HEAP,
  inSandbox,
  megabytes,
  PATIENCE_MS,
  progress,
  scaled,
  secondsFor,
} from './measure.js';
import {
  isWaiting,
  namespaceOf,
  PAST_RELEASES,
  PODS_EACH,
  Population,
  waitingRelease,
} from './population.js';

/** Longer than any delay that the watchers put before a signal, and than two renewals of the Lease. */
const QUIET_MS = 12_000;
const POLL_MS = 500;
const WORK_DONE =
  /^(sandglass_signals_total|temporal_(activity|workflow_task)_execution_latency_seconds_count)\b/;
const WORK_IN_HAND = /^(sandglass_signals_pending|temporal_worker_task_slots_used)\b/;
const API_WRITES = /^apiserver_request_total\{.*dry_run="".*verb="(POST|PUT|PATCH|APPLY|DELETE)"/;
/** Heartbeats, and questions that are asked with a POST. */
const NOT_WRITES = /resource="(leases|nodes|\w+reviews|serviceaccounts)"/;

interface Replica {
  program: SandboxProcess;
  /** From its start until the last work that came before a quiet spell. */
  seconds: number;
}

interface Start {
  seconds: number;
  peak: number;
  figures: Figure[];
}

/** A start of the operator among many objects at rest, at a tenth of the size and then at all of it. */
export function scaleBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 10 }, async function* (sandbox) {
    let replica = await startAndSettle(sandbox);
    const empty = await megabytes(replica.program, 'VmHWM');
    yield { name: 'Peak memory of a start with no objects', value: empty, unit: 'MB' };
    const population = await Population.begin(sandbox);
    const countEvents = (): Promise<number> =>
      withTemporal(sandbox.temporal.address, (client) => totalEvents(client, population.workflowIds));
    let events = 0;

    const restart = async (isCold: boolean): Promise<Start> => {
      await replica.program.stop();
      for (const { metadata } of isCold
        ? await sandbox.kube.list(leases, { namespace: SYSTEM_NAMESPACE })
        : [])
        await sandbox.kube.delete(leases, metadata);
      const [eventsBefore, writesBefore] = [events, await apiWrites(sandbox)];
      replica = await startAndSettle(sandbox);
      const writes = (await apiWrites(sandbox)) - writesBefore;
      const probe = await serveProbe(sandbox);
      events = await countEvents();
      const [seconds, peak] = [replica.seconds + probe, await megabytes(replica.program, 'VmHWM')];
      const target = (atMost: number): Partial<Figure> => (isCold ? {} : { atMost });
      const title = isCold ? 'A start without the Lease' : 'A restart';
      const figures = [
        { name: `  ${title}: settled after`, value: seconds, unit: 's', ...target(120) },
        { name: '    of which a new request took', value: probe, unit: 's' },
        { name: '    peak memory', value: peak, unit: 'MB', atMost: 500 },
        { name: '    Lease lost', value: leasesLost(replica), unit: 'times', atMost: 0 },
        { name: '    history events added', value: events - eventsBefore, unit: 'events', ...target(0) },
        { name: '    API writes', value: writes, unit: 'writes', ...target(0) },
      ];
      return { seconds, peak, figures };
    };

    const [time, memory]: [number[], number[]] = [[], []];
    for (const share of [0.1, 1]) {
      const [policies, requests] = [scaled(2000 * share), scaled(5000 * share)];
      await replica.program.stop();
      await population.growTo({ policies, requests });
      replica = await startAndSettle(sandbox);
      events = await countEvents();
      console.log(
        `  ${policies} policies, ${policies * PAST_RELEASES} past releases, ` +
          `${requests} open requests and ${policies * PODS_EACH} pods`,
      );
      yield { name: '  Taking in the new ones', value: replica.seconds, unit: 's' };
      yield { name: '    peak memory', value: await megabytes(replica.program, 'VmHWM'), unit: 'MB' };
      yield { name: '    Lease lost', value: leasesLost(replica), unit: 'times', atMost: 0 };
      yield {
        name: '    objects not as expected',
        value: await population.countAmiss(),
        unit: '',
        atMost: 0,
      };

      const { seconds, peak, figures } = await restart(false);
      yield* figures;
      time.push(seconds / share);
      memory.push((peak - empty) / share);
      if (share < 1 || process.env.BENCH_COLD) yield* (await restart(true)).figures;
    }
    yield growthOf('Time for each object', time);
    yield growthOf('Added memory for each', memory);
  });
}

/** Settled: it is ready and leads, and has had no signal, workflow task or step in hand for `QUIET_MS`. */
async function startAndSettle(sandbox: Sandbox): Promise<Replica> {
  const address = `127.0.0.1:${await freePort()}`;
  const get = async (path: string): Promise<string> =>
    fetch(`http://${address}${path}`)
      .then((response) => response.text())
      .catch(() => '');
  const startedAt = performance.now();
  const program = await spawnOperator(sandbox, { args: ['--http-address', address], env: HEAP });
  const exit = new AbortController();
  void program.exited.then(() => exit.abort());
  let [busyAt, done, inHand] = [startedAt, 0, 0];
  await progress(
    () => `the operator has done ${done} signals, tasks and steps, and has ${inHand} in hand`,
    async () => {
      while (performance.now() - busyAt < QUIET_MS) {
        if (exit.signal.aborted || busyAt - startedAt > PATIENCE_MS)
          throw failure('the operator did not settle', program);
        // A scrape visits every open request, so it must not be a load of its own.
        await delay(Math.min(POLL_MS + (busyAt - startedAt) / 50, QUIET_MS / 4));
        const [metrics, readiness] = [await get('/metrics'), await get('/readyz')];
        const isLeading = readiness === 'ok\n' && sum(metrics, /^sandglass_leader /) === 1;
        const doneBefore = done;
        [done, inHand] = [sum(metrics, WORK_DONE), sum(metrics, WORK_IN_HAND)];
        if (!isLeading || inHand > 0 || done !== doneBefore) busyAt = performance.now();
      }
    },
  );
  return { program, seconds: (busyAt - startedAt) / 1000 };
}

/** The seconds until a new request, among the others, has its status. */
async function serveProbe({ kube }: Sandbox): Promise<number> {
  const probe = { namespace: namespaceOf(0), name: 'probe' };
  const seconds = await secondsFor(async () => {
    await kube.create(batchReleases, waitingRelease(probe.namespace, probe.name));
    await waitFor('a new request to be served', async () => isWaiting(await kube.get(batchReleases, probe)));
  });
  await kube.delete(batchReleases, (await kube.get(batchReleases, probe)).metadata);
  await waitFor('the request to go', async () => !(await kube.find(batchReleases, probe)));
  return seconds;
}

function leasesLost({ program }: Replica): number {
  return program.output().split('"msg":"no longer leading"').length - 1;
}

/** By anyone, as the API server counts them. */
async function apiWrites({ kubeconfig }: Sandbox): Promise<number> {
  const args = ['--kubeconfig', kubeconfig, 'get', '--raw', '/metrics'];
  const { stdout } = await promisify(execFile)(await findProgram('kubectl'), args, { maxBuffer: Infinity });
  return sum(stdout, API_WRITES, NOT_WRITES);
}

function sum(metrics: string, series: RegExp, except?: RegExp): number {
  return metrics
    .split('\n')
    .filter((line) => series.test(line) && !except?.test(line))
    .reduce((total, line) => total + Number(line.slice(line.lastIndexOf(' '))), 0);
}
