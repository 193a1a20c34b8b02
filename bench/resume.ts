import { EventEmitter, once } from 'node:events';
import { type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { type Figure, inSandbox, Observer } from './measure.js';

const SAMPLES = 5;
const REQUESTS = 30;
const AS_ONE_POD = { args: ['--replica-name', 'restarted'] };

/** The only replica is killed in the middle of a burst, with steps and workflow tasks in hand, and is started again. */
export function resumeBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, killInBursts);
}

async function* killInBursts(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const seen = new Observer<BatchRelease>(sandbox, batchReleases, signal);
  const served = new EventEmitter();
  const serve = async (name: string): Promise<number> => {
    const spec = {
      workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      releasePlan: { batches: [{ canaryReplicas: 1 }] },
    };
    await sandbox.kube.create(batchReleases, { metadata: { namespace: 'default', name }, spec });
    await seen.until(name, ({ status }) => status !== undefined);
    served.emit('one');
    return Date.now();
  };

  const [firsts, lasts]: [number[], number[]] = [[], []];
  let operator = await startOperator(sandbox, AS_ONE_POD);
  for (let sample = 0; sample < SAMPLES; sample++) {
    const burst = Array.from({ length: REQUESTS }, (_, index) => serve(`burst-${sample}-${index}`));
    await once(served, 'one');
    await operator.stop('SIGKILL');
    operator = await startOperator(sandbox, AS_ONE_POD);
    const readyAt = pollingSince(operator);
    const delays = (await Promise.all(burst))
      .map((at) => (at - readyAt) / 1000)
      .filter((seconds) => seconds > 0);
    if (delays.length === 0) throw new Error('the burst was over before the kill');
    firsts.push(Math.min(...delays));
    lasts.push(Math.max(...delays));
  }
  const worst = (samples: number[]): Pick<Figure, 'value' | 'spread' | 'unit'> => ({
    value: Math.max(...samples),
    spread: [Math.min(...samples), Math.max(...samples)],
    unit: 's',
  });
  yield { name: `The first request goes on (worst of ${SAMPLES})`, ...worst(firsts) };
  yield { name: `The last of ${REQUESTS} goes on (worst of ${SAMPLES})`, ...worst(lasts), atMost: 3 };
}

function pollingSince(operator: SandboxProcess): number {
  const line = operator
    .output()
    .split('\n')
    .find((each) => each.includes('"msg":"polling"'));
  return new Date((JSON.parse(line ?? '{}') as { time: string | number }).time).getTime();
}
