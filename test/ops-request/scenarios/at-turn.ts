import assert from 'node:assert/strict';
import { Annotation, Label } from '../../../src/api/ops-request/wire.js';
import { behave, blocker, MAIN, resize, scaleOut, type Scenario, SINGLE, switchOver } from './helpers.js';

export function specAtTurn(scenario: Scenario): void {
  scenario('A resize and a switchover keep their meaning behind others of their type', async (fixture) => {
    const resources = { requests: { cpu: '10m', memory: '16Mi' } };
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated', resources }] });
    await blocker(db);
    await db.request(resize('20m'));
    await db.request(
      { type: 'VerticalScaling', verticalScaling: [{ ...MAIN, requests: { cpu: '10m', memory: '32Mi' } }] },
      { annotations: { [Annotation.onlyResources]: 'memory' } },
    );
    await db.request(switchOver(db));
    const last = await db.request(
      { type: 'Switchover', switchover: [{ ...MAIN, instanceName: db.podName(0) }] },
      { annotations: { [Annotation.fromRole]: 'leader' } },
    );
    await behave(db, { tasks: '' });

    await last.phase('Succeed');
    assert.deepEqual((await db.component()).resources?.requests, { cpu: '20m', memory: '32Mi' });
    assert.equal((await db.pods())[0]?.metadata.labels?.[Label.role], 'leader');
  });

  scenario('An annotation that does not suit its request is refused by name', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    for (const [spec, key, value] of [
      [scaleOut(1), Annotation.replicas, 'three'],
      [resize('10m'), Annotation.replicas, '3'],
      [resize('10m'), Annotation.onlyResources, 'memory'],
      [resize('10m'), Annotation.fromRole, 'leader'],
    ] as const) {
      const request = await db.request(spec, { annotations: { [key]: value } });
      assert.match(await request.refused(), new RegExp(`^annotation ${key} `));
    }
  });
}
