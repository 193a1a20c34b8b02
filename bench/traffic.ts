import { setTimeout as delay } from 'node:timers/promises';
import { Control } from '../src/api/batch-release/wire.js';
import { grantTraffic } from '../src/sandbox/sandglass.js';
import { eventually } from '../test/support/eventually.js';
import { Fixture } from '../test/support/fixture.js';
import { type Rule, TestApp } from '../test/traffic/fixture/app.js';
import type { SteadyClient } from '../test/traffic/fixture/client.js';
import { startTestGateway, TRAFFIC_ON } from '../test/traffic/fixture/cluster.js';
import { startRelease } from '../test/traffic/fixture/release.js';
import { type Figure, inSandbox, median } from './measure.js';

const ROUNDS = 3;
const PAUSE_MS = 5;
/** Traefik holds a change back for 2 s after the last, and a step lingers. An incident comes later than either. */
const REST_MS = 5000;

/** From the write that takes the new version's half away until the last request that reaches it. */
export function trafficBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ realNode: true }, async function* (sandbox) {
    const gateway = await startTestGateway(sandbox);
    const fixture = await new Fixture(sandbox).open();
    try {
      await grantTraffic(sandbox);
      await fixture.startOperator({ args: TRAFFIC_ON });
      const app = await TestApp.create(fixture, gateway);
      const plain = await TestApp.create(fixture, gateway, { name: 'plain' });
      const next = await TestApp.create(fixture, gateway, { name: 'next', version: 'v2' });
      const weigh = (weight: number): Promise<unknown> => {
        const backendRefs: Rule['backendRefs'] = [
          { name: plain.name, port: 80, weight: 100 - weight },
          { name: next.name, port: 80, weight },
        ];
        return fixture.patch(plain.routes, plain.name, { spec: { rules: [{ backendRefs }] } });
      };
      const release = await startRelease(app, { weights: [50] });

      const [edits, aborts]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        await Promise.all([weigh(50), release.batch(0)]);
        edits.push(await secondsToLast(plain, () => weigh(0)));
        aborts.push(await secondsToLast(app, () => release.annotate({ [Control.abort]: 'true' })));
        await release.reason('Aborted');
        if (round < ROUNDS - 1)
          await release.annotate({ [Control.abort]: null, [Control.retry]: String(round) });
      }
      yield figure('a direct edit of the route, to the last request', edits);
      yield figure('  an abort', aborts);
      yield { name: '  longer by', value: median(aborts) - median(edits), unit: 's', atMost: 1 };
    } finally {
      await fixture.close();
    }
  });
}

async function secondsToLast(app: TestApp, write: () => Promise<unknown>): Promise<number> {
  await delay(REST_MS);
  const client = await app.client({}, PAUSE_MS);
  await client.splits({ v1: 50, v2: 50 });
  const startedAt = Date.now();
  await write();
  await eventually('the new version to get no more', () => Date.now() - lastToNew(client) > REST_MS);
  await app.failedNoRequest();
  return Math.max(lastToNew(client) - startedAt, 0) / 1000;
}

function lastToNew({ answers }: SteadyClient): number {
  return answers.findLast(({ version }) => version === 'v2')?.sentAt ?? NaN;
}

function figure(name: string, all: number[]): Figure {
  return { name, value: median(all), unit: 's', spread: [Math.min(...all), Math.max(...all)] };
}
