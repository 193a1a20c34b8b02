import assert from 'node:assert/strict';
import type { Scenario } from '../fixture/fixture.js';
import { itemsOf, outcomeOf, rolesOf } from './outcome.js';

export function switchoverScenarios(scenario: Scenario): void {
  scenario('a Switchover calls the agent once, and succeeds when the candidate leads', async (fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated', replicas: 3 }] });
    const [instanceName, candidateName] = [db.podName(0), db.podName(2)];
    const switchover = [{ componentName: 'main', instanceName, candidateName }];
    const { status, pods } = await outcomeOf(await db.request({ type: 'Switchover', switchover }));

    assert.deepEqual(
      rolesOf(pods).map((role) => role === 'leader'),
      [false, false, true],
    );
    assert.deepEqual(itemsOf(status), ['leader Switchover/main Succeed']);
    await db.queueIsFree();
    const domain = `${db.name}-main-headless.${fixture.namespace}.svc.cluster.local`;
    assert.deepEqual(await fixture.backend.switchoverCalls(fixture.namespace, db.name), [
      {
        KB_SWITCHOVER_ROLE: 'leader',
        KB_SWITCHOVER_CURRENT_NAME: instanceName,
        KB_SWITCHOVER_CURRENT_FQDN: `${instanceName}.${domain}`,
        KB_SWITCHOVER_CANDIDATE_NAME: candidateName,
        KB_SWITCHOVER_CANDIDATE_FQDN: `${candidateName}.${domain}`,
      },
    ]);
  });

  scenario('with no candidate, it succeeds only when another pod leads', async (fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    const switchover = [{ componentName: 'main', instanceName: db.podName(0) }];
    const { pods } = await outcomeOf(await db.request({ type: 'Switchover', switchover }));

    assert.deepEqual(
      rolesOf(pods).map((role) => role === 'leader'),
      [false, true],
    );
    await db.queueIsFree();
    const calls = await fixture.backend.switchoverCalls(fixture.namespace, db.name);
    assert.deepEqual(
      calls.map((call) => Object.keys(call).sort()),
      [['KB_SWITCHOVER_CURRENT_FQDN', 'KB_SWITCHOVER_CURRENT_NAME', 'KB_SWITCHOVER_ROLE']],
    );
  });
}
