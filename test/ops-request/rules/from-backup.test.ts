import assert from 'node:assert/strict';
import { restores } from '../../../src/api/ops-request/kubeblocks.js';
import { horizontalScaling } from '../../../src/domain/ops-request/operations/horizontal-scaling.js';
import type { RestoreSpec } from '../../../src/sandbox/kubeblocks/restores.js';
import {
  backup,
  claim,
  claimTemplate,
  created,
  METHODS,
  observedOf,
  stored,
  type Stored,
  target,
} from './observed.js';

function scaling(objects: Stored[], component?: object, scaleOut: object = { replicaChanges: 1 }) {
  const entry = { componentName: 'main', scaleOut: { ...scaleOut, fromBackup: { name: 'nightly' } } };
  const main = { name: 'main', replicas: 1, volumeClaimTemplates: [claimTemplate('data', '')], ...component };
  const spec = { type: 'HorizontalScaling', horizontalScaling: [entry] };
  return observedOf({ spec }, { spec: { componentSpecs: [main] } }, objects);
}

async function claimsOf(observed: ReturnType<typeof scaling>) {
  const [restore] = created<{ spec: RestoreSpec }>(
    (await horizontalScaling.write(observed)).changes,
    restores,
  );
  return restore?.spec.prepareDataConfig?.volumeClaimsTemplate?.templates ?? [];
}

describe('a scale-out from a Backup', () => {
  const REFUSALS: [string, object, RegExp][] = [
    ['that is only loaded once a pod runs', { backupMethod: METHODS.dump }, /only into a running database/],
    [
      'whose ActionSet is gone',
      { backupMethod: { ...METHODS.files, actionSetName: 'x' } },
      /ActionSet x .* is gone/,
    ],
    ['of every pod', { target: target('All', ['db-main-0']) }, /of every pod/],
    [
      'of several other components',
      { target: undefined, targets: [target('Any', ['db-a-0'], 'a'), target('Any', ['db-b-0'], 'b')] },
      /no target for db-main; it has a, b/,
    ],
  ];
  for (const [what, status, message] of REFUSALS) {
    it(`is refused for one ${what}`, async () => {
      const refusal = await horizontalScaling.checkAtTurn!(scaling([backup(status)]));
      assert.match(refusal?.condition.message ?? 'accepted', message);
    });
  }

  it("takes the class of the component's claims, if the template's is empty", async () => {
    const [made] = await claimsOf(
      scaling([backup(), claim('data-db-main-0', { storageClassName: 'usual' })]),
    );
    assert.equal(made?.volumeClaimSpec.storageClassName, 'usual');
  });

  it('fills a volume that only the instance template has', async () => {
    const component = {
      volumeClaimTemplates: [],
      instances: [{ name: 'big', volumeClaimTemplates: [claimTemplate('data')] }],
    };
    const made = await claimsOf(
      scaling([backup()], component, { instances: [{ name: 'big', replicaChanges: 1 }] }),
    );
    assert.deepEqual(
      made.map(({ metadata }) => metadata.name),
      ['data-db-main-big'],
    );
  });

  it('fails on a claim that is left over, whose old data would stay', async () => {
    const { outcome } = await horizontalScaling.write(scaling([backup(), claim('data-db-main-1')]));
    assert.match(outcome?.condition.message ?? 'accepted', /data-db-main-1 exists/);
  });

  it("adds no pod on another's data, which a Restore from before an upgrade has given it", async () => {
    const spec = {
      prepareDataConfig: { requiredPolicyForAllPodSelection: { dataRestorePolicy: 'OneToOne' } },
    };
    const earlier = stored(restores, '12345678-db-main-abcdef01-preparedata-1', {
      spec,
      status: { phase: 'Completed' },
    });
    assert.match(
      (await horizontalScaling.write(scaling([earlier]))).outcome?.condition.message ?? 'accepted',
      /of every pod/,
    );
  });
});
