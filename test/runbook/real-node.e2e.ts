import assert from 'node:assert/strict';
import { backups } from '../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../src/api/ops-request/wire.js';
import { startKubeBlocks } from '../../src/sandbox/kubeblocks/kubeblocks.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { behave, withVolume } from '../ops-request/scenarios/helpers.js';
import { realCluster } from '../support/cluster.js';
import { uniqueName } from '../support/fixture.js';
import { loseTemporal, type Night, playNight } from './night.js';

const NIGHT: Night = {
  components: [withVolume()],
  preparation: { type: 'Backup', backup: { backupMethod: 'snapshot' } },
  isPreparing: async ({ fixture, name }) =>
    (await fixture.list(backups, { [Label.cluster]: name })).length > 0,
  hold: (db, step, isHeld) =>
    behave(db, step === 'prepare' ? { tasks: isHeld ? 'hold' : 'run' } : { lag: isHeld ? '3600000' : '0' }),
};

describe('A maintenance night on a real node', () => {
  let sandbox: Sandbox;
  before(async function () {
    sandbox = await realCluster(this);
  });

  async function play(night: Night): Promise<void> {
    const namespace = uniqueName('night');
    const standIn = await startKubeBlocks(sandbox, { namespaces: [namespace] });
    const lacking = () => Promise.reject(new Error('the stand-in has this on simulated nodes only'));
    const backend = { sandbox, hold: lacking, release: lacking, switchoverCalls: lacking, stop: lacking };
    const fixture = new OpsFixture(backend, namespace);
    fixture.defer(() => standIn.stop());
    await fixture.use(async () => {
      await playNight(fixture, night);
      assert.equal((await fixture.list(backups)).length, 2);
    });
  }

  it('no step happens twice, though the operator is killed in each', () => play(NIGHT));

  it("nor though Temporal's database is also lost in each", () =>
    play({ ...NIGHT, meanwhile: loseTemporal }));
});
