import assert from 'node:assert/strict';
import { type ImageNamespace, imageNamespaces } from '../../src/api/image-namespace/wire.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { Installation } from './installation.js';
import { UNSERVED } from './projects.js';
import { afterCrash, withOperator } from './scenarios.js';

describe('ImageNamespace, with our CRDs', () => {
  let crds: Installation;
  // One at a time, since some take the registry or the operator from all.
  const test = together('operators', {
    before: async () => (crds = new Installation(new Fixture(await simulatedCluster()))).open(),
    after: () => crds.fixture.close(),
  });

  for (const group of [withOperator, afterCrash]) group((title, body) => test(title, () => body(crds)));

  const create = (name: string, spec?: ImageNamespace['spec']) =>
    crds.sandbox.kube.create(imageNamespaces, { metadata: { namespace: UNSERVED, name }, spec });

  test('the CRDs want a DNS label, and no other name in the spec', async () => {
    await assert.rejects(create('a.b'), /must be a DNS label/);
    await assert.rejects(create('a'.repeat(64)), /must be a DNS label/);
    await assert.rejects(create('one', { name: 'other' }), /spec.name must be empty, or equal/);
  });

  test('the CRDs keep the tenant, however it is changed', async () => {
    const [object, bare] = [await create('fixed', { tenantID: 't' }), await create('bare')];
    for (const spec of [{ tenantID: 'u' }, { tenantID: null }, null])
      await assert.rejects(crds.edit(imageNamespaces, object, { spec }), /immutable/);
    await assert.rejects(crds.edit(imageNamespaces, bare, { spec: { tenantID: 'u' } }), /immutable/);
  });

  test("the CRDs keep a registry namespace's tenant and name, and know two visibilities", async () => {
    const record = await crds.createRecord('fixed');
    assert.equal(record.spec?.visibility, 'Private');
    for (const spec of [{ tenantID: 'u' }, { name: 'other' }, null])
      await assert.rejects(crds.edit(crds.registry, record, { spec }), /immutable/);
    const spec = { visibility: 'Secret' as 'Private' };
    await assert.rejects(crds.edit(crds.registry, record, { spec }), /Unsupported value/);
  });
});
