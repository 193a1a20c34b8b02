import { type BatchRelease, batchReleases } from '../src/api/batch-release/wire.js';
import type { Sandbox, SandboxProcess } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { type Figure, inSandbox, Observer, secondsFor } from './measure.js';

const SAMPLES = 3;
const ENDINGS = [
  { signal: 'SIGKILL', how: 'killed', atMost: 20 },
  { signal: 'SIGTERM', how: 'stopped', atMost: 3 },
] as const;

/** From the end of the leader until a request made at that moment has a status, with a second replica standing by. */
export function failoverBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, endLeaders);
}

async function* endLeaders(sandbox: Sandbox, end: AbortSignal): AsyncIterable<Figure> {
  const seen = new Observer<BatchRelease>(sandbox, batchReleases, end);
  const logged = (replica: SandboxProcess, message: string): Promise<boolean> =>
    waitFor(`a replica to log "${message}"`, () => replica.output().includes(`"msg":"${message}"`));
  let leader = await startOperator(sandbox);
  for (const { signal, how, atMost } of ENDINGS) {
    const samples: number[] = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      await logged(leader, 'leading');
      const standby = await startOperator(sandbox);
      const name = `${how}-${sample}`;
      const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
      const spec = { workloadRef, releasePlan: { batches: [{ canaryReplicas: 1 }] } };
      const ending = leader;
      samples.push(
        await secondsFor(async () => {
          process.kill(ending.pid, signal);
          // Otherwise the old leader might still see the request.
          await (signal === 'SIGKILL' ? ending.exited : logged(ending, 'shutting down'));
          await sandbox.kube.create(batchReleases, { metadata: { namespace: 'default', name }, spec });
          await seen.until(name, ({ status }) => status !== undefined);
        }),
      );
      await ending.exited;
      leader = standby;
    }
    const name = `A new request starts, the leader ${how} (worst of ${SAMPLES})`;
    yield { name, value: Math.max(...samples), unit: 's', atMost };
  }
}
