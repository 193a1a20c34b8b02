import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../../src/api/core/meta.js';
import { installGatewayCrds } from '../../src/sandbox/gateway/crds.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { withKubeBlocksCrds } from '../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../support/cluster.js';

describe('the manifests that we ship', () => {
  let sandbox: Sandbox;
  before(async () => {
    sandbox = await simulatedCluster();
    await Promise.all([withKubeBlocksCrds(sandbox), installGatewayCrds(sandbox)]);
  });

  async function dryRun(manifest: Required<KubeObject>) {
    const { apiVersion, kind, metadata } = manifest;
    const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const { resources } = await sandbox.kube.request<{
      resources: { name: string; kind: string; namespaced: boolean }[];
    }>({ method: 'GET', path: root });
    const { name, namespaced } = resources.find((each) => each.kind === kind && !each.name.includes('/'))!;
    await sandbox.kube.request({
      method: 'PATCH',
      path: `${root}${namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : ''}/${name}/${metadata.name}`,
      query: { dryRun: 'All', fieldValidation: 'Strict', fieldManager: 'test', force: true },
      contentType: 'application/apply-patch+yaml',
      body: manifest,
    });
  }

  for (const folder of ['deploy', 'examples']) {
    it(`pass a strict server-side dry run: ${folder}`, async () => {
      // Argo CD's files are patches. The policies count as rendered, for the version that this cluster serves.
      const files = (await readdir(packageFile(folder), { recursive: true })).filter((file) =>
        /^(?!argocd\/|chart\/|helm\/|policies\/|mutating-v1\.).*(?<!kustomization)\.yaml$/.test(file),
      );
      assert.notEqual(files.length, 0);
      for (const file of files) {
        for (const document of parseAllDocuments(await readFile(packageFile(`${folder}/${file}`), 'utf8'))) {
          await assert.doesNotReject(dryRun(document.toJS() as Required<KubeObject>), file);
        }
      }
    });
  }
});
