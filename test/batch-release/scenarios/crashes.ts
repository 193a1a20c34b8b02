import assert from 'node:assert/strict';
import { deployments, replicaSets } from '../../../src/resources/core/apps.js';
import type { ApiProxy, ApiRequest } from '../../support/api-proxy.js';
import { passes } from '../../support/eventually.js';
import { type Fixture, type Scenario, uniqueName } from '../../support/fixture.js';
import { canariesOf, rolling } from '../fixture/deployments.js';
import { daemonSet, deployment } from '../fixture/drivers.js';
import { TestRelease } from '../fixture/release.js';
import { type Driver, TestWorkload } from '../fixture/workload.js';

const surging: Driver = { ...deployment, spec: { strategy: rolling(1, 0) } };

/** With the limits that two pods must keep to. */
const STYLES = [
  { driver: surging, rollingStyle: 'Partition', mostLive: 3, fewestReady: 2, made: [replicaSets.plural] },
  // After promotion the built-in controller counts replicas, not pods, so its surge can overlap with a pod that goes.
  { driver: surging, rollingStyle: 'Canary', mostLive: 6, fewestReady: 2, made: [deployments.plural] },
  { driver: daemonSet as Driver, rollingStyle: 'Partition', mostLive: 2, fewestReady: 1, made: [] },
];

type Style = (typeof STYLES)[number];

function isWriteFor(name: string, { method, path, body }: ApiRequest) {
  return method !== 'GET' && !path.includes('/events') && (path + body).includes(name);
}

/** Starts a release that runs by itself. The result waits for its end, and checks how it got there. */
async function begin(fixture: Fixture, proxy: ApiProxy, style: Style, name: string) {
  const workload = await TestWorkload.pending(fixture, style.driver, { name, replicas: 2 });
  const pods = workload.record();
  const { rollingStyle } = style;
  const release = await TestRelease.create(workload, {
    rollingStyle,
    batches: [2],
    batchPartition: undefined,
  });
  return async () => {
    await release.completed();
    await workload.settles({ v2: 2 });
    assert.deepEqual(await workload.marks(), []);
    assert.equal(await workload.isHeld(), false);
    assert.deepEqual(await canariesOf(workload), []);
    assert.ok(pods.mostLive <= style.mostLive, `${name} had ${pods.mostLive} pods`);
    assert.equal(pods.fewestReady, style.fewestReady, name);
    assert.deepEqual([pods.removed('v1'), pods.removed('v2')], [2, rollingStyle === 'Canary' ? 2 : 0], name);
    const created = proxy.writes.filter((write) => write.method === 'POST' && isWriteFor(name, write));
    assert.deepEqual(
      created.map(({ path }) => path.split('/').at(-1)),
      style.made,
      name,
    );
  };
}

/**
 * Runs one release for each write that an undisturbed one makes, and freezes it there: that write is applied but
 * never answered, and later calls about it are refused. One kill is then a crash at every point.
 */
async function crashEverywhere(fixture: Fixture, proxy: ApiProxy) {
  const start = () =>
    fixture.startOperator({ args: ['--lease-duration', '2s'], env: { KUBECONFIG: proxy.kubeconfig } });
  const operator = await start();
  const frozen = new Set<string>();
  proxy.faults.add((call) =>
    [...frozen].some((name) => (call.path + call.body).includes(name)) ? 503 : undefined,
  );
  const writesFor = (name: string) => proxy.writes.filter((write) => isWriteFor(name, write));

  const crashAt = async (style: Style, point: number) => {
    const name = uniqueName('crash');
    proxy.afterWrite.add(async (write) => {
      const writes = writesFor(name);
      // The number of writes varies a little, so the last point may come early.
      if (!writes.includes(write) || (writes.length < point && !write.body.includes('"Completed"'))) return;
      frozen.add(name);
      await operator.exited;
    });
    const finish = await begin(fixture, proxy, style, name);
    await passes(`${name} to reach write ${point}`, () => assert.ok(frozen.has(name)));
    return finish;
  };
  const crashStyle = async (style: Style) => {
    const name = uniqueName('calm');
    await (
      await begin(fixture, proxy, style, name)
    )();
    return Promise.all(writesFor(name).map((_, index) => crashAt(style, index + 1)));
  };
  // In turn, since each frozen write holds one of the operator's connections until it times out.
  const finishers = [];
  for (const style of STYLES) finishers.push(...(await crashStyle(style)));

  await operator.stop('SIGKILL');
  proxy.faults.clear();
  proxy.afterWrite.clear();
  await start();
  await Promise.all(finishers.map((finish) => finish()));
}

export function crashes(scenario: Scenario): void {
  scenario(
    '28. An operator killed after any write makes nothing twice and deletes no extra pod',
    async (fixture) => crashEverywhere(fixture, await fixture.startProxy()),
  );
}
