import assert from 'node:assert/strict';
import { services } from '../../../src/api/core/objects.js';
import { gatewayRoutes } from '../../../src/api/gateway.js';
import type { Finding } from '../../../src/cli/doctor/check.js';
import type { View } from '../../../src/cli/views/view.js';
import { installGatewayCrds } from '../../../src/sandbox/gateway/crds.js';
import { grantTraffic } from '../../../src/sandbox/sandglass.js';
import { canariesOf } from '../../batch-release/fixture/deployments.js';
import { TestPolicy } from '../../release-policy/fixture.js';
import { startFront } from '../../stand-ins/traffic/front.js';
import type { Scenario } from '../../support/fixture.js';
import { User } from '../user.js';
import { web } from './releases.js';

export function traffic(scenario: Scenario): void {
  scenario('status shows the weights, doctor lists the route, and unstick restores it', async (fixture) => {
    await Promise.all([installGatewayCrds(fixture.sandbox), grantTraffic(fixture.sandbox)]);
    const args = ['--kinds', 'BatchRelease,ReleasePolicy', '--traffic', 'on'];
    const [user, app, operator] = await Promise.all([
      User.confinedTo(fixture),
      web(fixture, 2),
      fixture.startOperator({ args }),
    ]);
    const { name } = app;
    const { route } = await startFront(fixture, name);
    const policy = await TestPolicy.over(app, {
      rollingStyle: 'Canary',
      batches: [1, 2],
      approveAfter: [1],
      traffic: { service: name, routes: [{ name }], weights: [10, 50], propagation: '100ms' },
    });
    await app.change('v2');
    await policy.reason('WaitingForApproval');
    await operator.stop('SIGKILL');

    const [text, data, findings] = await Promise.all([
      user.read(`status deploy/${name}`),
      user.json<View>(`status policy/${name}`),
      new User(fixture).json<Finding[]>('doctor --uninstall', 1),
    ]);
    assert.match(text, /batch 2 +2 of 2 pods, 50% of requests[^]*Traffic +10% asked for, 10% in force/);
    assert.deepEqual(data.traffic, { weight: 10, weightInForce: 10 });
    const stranded = findings.filter(({ message }) => message.includes(`/${name}`));
    assert.deepEqual(
      stranded.flatMap(({ message }) => /^(?:HTTPRoute|Service)/.exec(message) ?? []),
      ['HTTPRoute', 'Service', 'Service'],
    );

    assert.match(
      await user.read(`unstick deploy/${name} --yes`),
      /restore HTTPRoute[^]*delete the canary[^]*delete the Services/,
    );
    const { metadata, spec } = await fixture.get(gatewayRoutes.HTTPRoute, name);
    assert.deepEqual([spec, metadata.annotations], [route.spec, undefined]);
    assert.deepEqual(
      (await fixture.list(services)).map((each) => each.metadata.name),
      [name],
    );
    await app.settles({ v1: 2 });
    assert.deepEqual(await canariesOf(app), []);
  });
}
