import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { pods } from '../src/api/core/objects.js';
import { failureOf, isFinished } from '../src/domain/container-recreate/lifecycle.js';
import { isPodReady } from '../src/domain/core/pod.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startAgent, startOperator } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { cpuSeconds, familyCpuSeconds } from './cpu.js';
import { totalEvents, withTemporal, workflowIdsOf } from './histories.js';
import {
  type Figure,
  growthOf,
  HEAP,
  inLanes,
  inSandbox,
  megabytes,
  Observer,
  PATIENCE_MS,
  scaled,
  secondsFor,
} from './measure.js';
import { POSTGRES_VARIABLES, type PostgresTemporal, replaceTemporal } from './postgres.js';

const namespace = 'default';
const containers = [{ name: 'app', image: 'busybox:1.36' }];

/** Restarts on simulated nodes, all asked for at once, and one more when half of them are done. */
export function burstBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 3 }, async function* (sandbox, signal) {
    const [operator, user] = await Promise.all([
      startOperator(sandbox, { env: HEAP }),
      userOf(sandbox, signal),
    ]);
    const idle = await megabytes(operator, 'VmRSS');
    const [perRequest, added]: [number[], number[]] = [[], []];
    for (const size of [scaled(100), scaled(1000)]) {
      const [names, late] = [namesOf(size), `late-${size}`];
      await user.createPods([...names, late]);
      const { seconds, failures, ended } = await user.restart(names, () => user.ask(late), [late]);
      perRequest.push(seconds / size);
      yield { name: `A burst of ${size} restarts`, value: seconds, unit: 's' };
      yield { name: '  that failed or timed out', value: failures, unit: '', atMost: 0 };
      yield {
        name: '  older ones that a late request overtook',
        value: size - ended.indexOf(late),
        unit: '',
        atMost: size / 10,
      };
      const peak = await megabytes(operator, 'VmHWM');
      added.push((peak - idle) / size);
      yield { name: "  the operator's peak memory", value: peak, unit: 'MB' };
    }
    yield growthOf('Time for each request', perRequest);
    yield growthOf('Added memory for each', added);
  });
}

/** The burst with two replicas and a Temporal server on PostgreSQL. The leader is killed when half are done. */
export async function* postgresBurstBenchmark(): AsyncIterable<Figure> {
  const missing = POSTGRES_VARIABLES.filter((variable) => !process.env[variable]);
  if (missing.length > 0) {
    console.log(`  skipped: set ${missing.join(', ')}`);
    return;
  }
  yield* inSandbox({ simulatedNodes: 3 }, async function* (sandbox, signal) {
    const temporal = await replaceTemporal(sandbox);
    try {
      yield* burstWithFailover(sandbox, temporal, signal);
    } finally {
      await temporal.stop();
    }
  });
}

async function* burstWithFailover(
  sandbox: Sandbox,
  temporal: PostgresTemporal,
  signal: AbortSignal,
): AsyncIterable<Figure> {
  const { address } = sandbox.temporal;
  const [leader, user] = await Promise.all([startOperator(sandbox, { env: HEAP }), userOf(sandbox, signal)]);
  await waitFor('the first replica to lead', () => leader.output().includes('"msg":"leading"'));
  const survivor = await startOperator(sandbox, { env: HEAP });
  const names = namesOf(scaled(1000));
  await user.createPods([...names, 'warm-up']);
  await user.restart(['warm-up']);

  const bytesBefore = await temporal.compactedBytes();
  const [serverBefore, databaseBefore] = [
    await cpuSeconds(temporal.server),
    await familyCpuSeconds(temporal.database),
  ];
  const { seconds, failures } = await user.restart(names, () => leader.stop('SIGKILL'));
  const requests = await sandbox.kube.list(containerRecreateRequests);
  const workflowIds = workflowIdsOf(
    containerRecreateRequests,
    requests.filter(({ metadata }) => metadata.name !== 'warm-up'),
  );
  const closing = await secondsFor(() => untilClosed(address, requests.length));
  const server = (await cpuSeconds(temporal.server)) - serverBefore;
  const database = (await familyCpuSeconds(temporal.database)) - databaseBefore;
  const grown = (await temporal.bytes()) - bytesBefore;
  const kept = (await temporal.compactedBytes()) - bytesBefore;
  const events = await withTemporal(address, (client) => totalEvents(client, workflowIds));

  yield { name: `A burst of ${names.length} restarts, the leader killed halfway`, value: seconds, unit: 's' };
  yield { name: '  until the last workflow has closed', value: seconds + closing, unit: 's' };
  yield { name: '  that failed or timed out', value: failures, unit: '', atMost: 0 };
  yield { name: "  the survivor's peak memory", value: await megabytes(survivor, 'VmHWM'), unit: 'MB' };
  yield { name: 'Events for each request', value: events / names.length, unit: 'events' };
  yield { name: "Temporal's CPU for each event", value: (server / events) * 1000, unit: 'ms' };
  yield { name: "PostgreSQL's CPU for each event", value: (database / events) * 1000, unit: 'ms' };
  yield { name: 'Growth of the databases for each event', value: Math.round(grown / events), unit: 'bytes' };
  yield { name: '  without dead rows', value: Math.round(kept / events), unit: 'bytes' };
}

function untilClosed(address: string, workflows: number): Promise<unknown> {
  return withTemporal(address, ({ workflow }) => {
    const areClosed = async (): Promise<boolean> =>
      (await workflow.count('ExecutionStatus != "Running"')).count >= workflows &&
      (await workflow.count('ExecutionStatus = "Running"')).count === 0;
    return waitFor('the workflows to close', areClosed, PATIENCE_MS);
  });
}

function namesOf(size: number): string[] {
  return Array.from({ length: size }, (_, index) => `pod-${size}-${index}`);
}

interface User {
  createPods(names: string[]): Promise<void>;
  ask(name: string): Promise<unknown>;
  /** Asks for all at once, and waits for them and for the requests that `halfway` makes. */
  restart(
    names: string[],
    halfway?: () => Promise<unknown>,
    later?: string[],
  ): Promise<{ seconds: number; failures: number; ended: string[] }>;
}

/** Starts an agent for each node. */
async function userOf(sandbox: Sandbox, signal: AbortSignal): Promise<User> {
  const { kube, simulated } = sandbox;
  await Promise.all(simulated.map((node) => startAgent(sandbox, node)));
  const seenPods = new Observer(sandbox, pods, signal);
  const seen = new Observer(sandbox, containerRecreateRequests, signal);
  const ask = (name: string): Promise<unknown> =>
    kube.create(containerRecreateRequests, {
      metadata: { namespace, name },
      spec: { podName: name, containers: [{ name: 'app' }] },
    });
  return {
    ask,
    createPods: (names) =>
      inLanes(names, async (name, index) => {
        const nodeName = simulated[index % simulated.length]?.name;
        await kube.create(pods, { metadata: { namespace, name }, spec: { containers, nodeName } });
        await seenPods.until(name, isPodReady);
      }),
    async restart(names, halfway, later = []) {
      const ended: string[] = [];
      let failures = 0;
      const follow = async (name: string): Promise<void> => {
        if (failureOf(await seen.until(name, isFinished))) failures++;
        if (ended.push(name) === Math.ceil(names.length / 2)) await halfway?.();
      };
      const seconds = await secondsFor(() =>
        Promise.all([inLanes(names, ask), ...[...names, ...later].map(follow)]),
      );
      return { seconds, failures, ended };
    },
  };
}
