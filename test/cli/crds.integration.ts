import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import { containerRecreateCrd } from '../../src/api/container-recreate/crd.js';
import { customResourceDefinitions, MANAGED_BY } from '../../src/api/crd.js';
import { loadCrds } from '../../src/kinds/descriptor.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import { installCrd } from '../../src/operator/install-crd.js';
import { simulatedCluster } from '../support/cluster.js';
import { sandglass } from './run.js';

async function printed(...args: string[]) {
  const { code, stdout } = await sandglass(['crds', ...args]);
  assert.equal(code, 0);
  return parseAllDocuments(stdout).map((document) => document.toJS() as unknown);
}

describe('sandglass crds', () => {
  const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

  it('prints every CRD', async () => {
    assert.deepEqual(await printed(), asJson(await loadCrds(DESCRIPTORS)));
  });

  it('takes kinds in any letter case', async () => {
    assert.deepEqual(await printed('--kinds', 'containerRECREATErequest'), asJson([containerRecreateCrd]));
  });

  it('updates a CRD that has our label, and never touches one without it', async () => {
    const { kube, kubeconfig } = await simulatedCluster();
    const read = () => kube.get(customResourceDefinitions, containerRecreateCrd.metadata);
    // The API server writes the status after each change of the names.
    const edit = (label: string | null, spec: object) =>
      retryOnConflict(async () =>
        kube.patch(customResourceDefinitions, await read(), {
          metadata: { labels: { [MANAGED_BY.key]: label } },
          spec,
        }),
      );
    const original = await read();
    try {
      const foreign = await edit(null, { names: { shortNames: ['theirs'] } });
      const { code, stdout } = await sandglass(['crds', '--apply', '--kubeconfig', kubeconfig]);
      assert.equal(code, 0);
      assert.match(stdout, /containerrecreaterequests\.apps\.kruise\.io: left alone/);
      const { spec, metadata } = await read();
      assert.deepEqual([spec, metadata.labels], [foreign.spec, foreign.metadata.labels]);

      await edit(MANAGED_BY.value, {});
      assert.equal(await installCrd(kube, containerRecreateCrd), 'updated');
      assert.equal(await installCrd(kube, containerRecreateCrd), 'unchanged');
    } finally {
      await edit(original.metadata.labels?.[MANAGED_BY.key] ?? null, original.spec);
    }
  });
});
