import assert from 'node:assert/strict';
import { RouteMark } from '../../../src/api/batch-release/traffic.js';
import { Control } from '../../../src/api/batch-release/wire.js';
import { services } from '../../../src/api/core/objects.js';
import { approve, TestPolicy } from '../../release-policy/fixture.js';
import type { TestApp } from '../../traffic/fixture/app.js';
import type { SteadyClient } from '../../traffic/fixture/client.js';
import type { DoomedOperator } from './operator.js';

export const WEIGHT = 20;

export interface Course {
  style: 'Canary' | 'BlueGreen';
  isAborted: boolean;
}

/**
 * Puts the application under a policy. The result releases v2 under steady requests, and judges them.
 * It resolves to v2's percentage of all requests from its first until the batch was ready.
 */
export async function prepareRelease(
  app: TestApp,
  operator: DoomedOperator,
  { style, isAborted }: Course,
): Promise<() => Promise<number>> {
  const traffic = { ...app.traffic, weights: [WEIGHT] };
  const policy = await TestPolicy.over(app, { rollingStyle: style, batches: [1], traffic });
  const [before, replicas] = [await app.route(), app.pods().length];

  return async () => {
    const client = await app.client();
    let beforeWeight: string[] | undefined;
    operator.proxy.faults.add(({ path, body }) => {
      if (path.endsWith(`routes/${app.name}`) && body.includes(`"${RouteMark.weight}":"${WEIGHT}"`))
        beforeWeight ??= client.versions();
      return undefined;
    });

    await app.change('v2');
    const release = await policy.release(1);
    await release.reason('WaitingForApproval');
    assert.deepEqual(beforeWeight, ['v1']);
    await client.splits({ v1: 100 - WEIGHT, v2: WEIGHT });
    const share = shareSinceFirst(client, 'v2');

    await (isAborted ? release.annotate({ [Control.abort]: 'true' }) : approve(release));
    await (isAborted ? release.reason('Aborted') : policy.rests('Promoted'));
    const last = isAborted ? 'v1' : 'v2';
    await app.settles({ [last]: replicas });
    await client.splits({ [last]: 100 });
    await app.failedNoRequest();

    const after = await app.route();
    assert.deepEqual([after.spec, after.metadata.annotations], [before.spec, before.metadata.annotations]);
    const left = (await app.fixture.list(services)).filter(({ spec }) => spec.selector?.app === app.name);
    assert.deepEqual(
      left.map(({ metadata }) => metadata.name),
      [app.name],
    );
    return share;
  };
}

function shareSinceFirst({ answers }: SteadyClient, version: string): number {
  const since = answers.slice(answers.findIndex((each) => each.version === version));
  return (100 * since.filter((each) => each.version === version).length) / since.length;
}
