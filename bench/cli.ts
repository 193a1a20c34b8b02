import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { PROGRAM } from '../src/sandbox/sandglass.js';
import { type Figure, inSandbox, median, secondsFor } from './measure.js';

const SAMPLES = 9;
const REQUESTS = 1000;

/** From the start of the process to its exit. */
export function cliBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ simulatedNodes: 1 }, async function* ({ kube, kubeconfig }) {
    const time = async (args: string[], leastLines: number): Promise<number> => {
      const samples: number[] = [];
      const run = async (): Promise<void> => {
        const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM, ...args]);
        if (stdout.split('\n').length < leastLines) throw new Error(`${args.join(' ')} printed too little`);
      };
      while (samples.length < SAMPLES) samples.push(await secondsFor(run));
      return median(samples);
    };
    yield {
      name: `--help (median of ${SAMPLES})`,
      value: await time(['--help'], 10),
      unit: 's',
      atMost: 0.2,
    };

    for (let index = 0; index < REQUESTS; index++) {
      const spec = { podName: `pod-${index}`, containers: [{ name: 'app' }] };
      await kube.create(containerRecreateRequests, {
        metadata: { namespace: 'default', name: `restart-${index}` },
        spec,
      });
    }
    const seconds = await time(['list', '--kubeconfig', kubeconfig], REQUESTS);
    yield {
      name: `list of ${REQUESTS} requests (median of ${SAMPLES})`,
      value: seconds,
      unit: 's',
      atMost: 2,
    };
  });
}
