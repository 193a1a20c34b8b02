import assert from 'node:assert/strict';
import { type ApiResource, type KubeObject, refOf } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import type { Status } from '../../../src/api/ops-request/wire.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { installSandglass, startOperator } from '../../../src/sandbox/sandglass.js';
import { eventually } from '../../support/eventually.js';
import { Fixture } from '../../support/fixture.js';
import { addImage } from '../../support/images.js';
import { assertNoLeak } from '../../support/leaks.js';
import { installLegacyCrds } from '../legacy/stand-in/definitions.js';
import { AWKWARD, kubectl, MARKER, type RealScenario, secret } from './helpers.js';

const namespace = 'default';
const apiVersion = 'apps.kubeblocks.io/v1alpha1';
const CLIENT_IMAGE = 'sandbox.invalid/client:1';
const PASSWORD = `${MARKER} $(it's) "odd"`;
const SECRET_SCRIPT = `ALTER USER app IDENTIFIED BY '${MARKER}$$';`;

/** Prints what it was called with, each value as a line of base64. */
const MYSQL = `#!/bin/sh
record() { echo "$1 $(printf %s "$2" | base64 -w0)"; }
for argument; do record argument "$argument"; done
record host "$MYSQL_HOST"
record password "$MYSQL_PWD"
record input "$(cat)"
`;

type Legacy = KubeObject & { spec: object; status?: Partial<Status> };

function legacy(kind: string): ApiResource<Legacy> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

export function dataScriptScenarios(scenario: RealScenario): void {
  scenario('a legacy DataScript reaches its client unchanged, and no command is traced', async () => {
    // The two dialects' Cluster CRDs have one name, so they cannot share a sandbox.
    const sandbox = await startSandbox({ realNode: true });
    try {
      await new Fixture(sandbox).use(runDataScript);
    } finally {
      await sandbox.stop();
    }
  });
}

async function runDataScript(fixture: Fixture): Promise<void> {
  const { kube, sandbox } = fixture;
  await Promise.all([
    installSandglass(sandbox),
    installLegacyCluster(sandbox),
    addImage(sandbox, CLIENT_IMAGE, { files: { '/bin/mysql': MYSQL } }),
  ]);
  const args = ['--kinds', 'OpsRequest', '--kubeblocks', 'legacy', '--datascript-image', CLIENT_IMAGE];
  const operator = await startOperator(sandbox, { args });
  const resource = legacy('OpsRequest');
  const watch = await fixture.watch(resource, namespace);

  const scriptFrom = { secretRef: [{ name: 'scripts', key: 'sql' }] };
  const scriptSpec = { componentName: 'main', script: [AWKWARD], scriptFrom };
  const spec = { clusterRef: 'db', type: 'DataScript', scriptSpec };
  const ref = refOf(await kube.create(resource, { metadata: { namespace, name: 'script' }, spec }));
  const status = await eventually('the request to end', () => {
    const latest = watch.of(ref.uid).versions.at(-1)?.status;
    if (latest?.completionTimestamp) return latest;
    throw new Error(JSON.stringify(latest));
  });
  assert.deepEqual([status.phase, status.progress], ['Succeed', '1/1'], JSON.stringify(status));

  const [pod, ...others] = await kube.list(pods, { namespace });
  assert.equal(others.length, 0);
  const output = await kubectl(sandbox, ['logs', pod!.metadata.name]);
  const calls = output
    .trim()
    .split('\n')
    .map((line) => line.split(' '));
  const recorded = (what: string) =>
    calls.flatMap(([key, value = '']) => (key === what ? Buffer.from(value, 'base64').toString() : []));
  assert.ok(recorded('argument').includes(`${AWKWARD}\n${SECRET_SCRIPT}`), recorded('argument').join('|'));
  assert.match(recorded('host').join(), /^db-main\b/);
  assert.deepEqual(recorded('password'), [PASSWORD]);
  assert.ok(!output.includes(MARKER), 'the shell traced a command');
  const requests = [{ ref, versions: watch.of(ref.uid).versions }];
  await assertNoLeak({ marker: MARKER, sandbox, namespace, requests, log: operator.output() });
}

/** A Running MySQL Cluster with no pods: the client only records. */
async function installLegacyCluster(sandbox: Sandbox): Promise<void> {
  await installLegacyCrds(sandbox);
  const componentDefs = [{ name: 'mysql', workloadType: 'Stateful', characterType: 'mysql' }];
  await sandbox.apply(
    [
      { apiVersion, kind: 'ClusterDefinition', metadata: { name: 'mysql' }, spec: { componentDefs } },
      secret('db-conn-credential', { username: 'root', password: PASSWORD }),
      secret('scripts', { sql: SECRET_SCRIPT }),
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'db-main' }, spec: { ports: [{ port: 3306 }] } },
    ],
    namespace,
  );
  const componentSpecs = [{ name: 'main', componentDefRef: 'mysql', replicas: 1 }];
  const spec = { clusterDefinitionRef: 'mysql', terminationPolicy: 'Delete', componentSpecs };
  await sandbox.kube.create(legacy('Cluster'), { metadata: { namespace, name: 'db' }, spec });
  await sandbox.kube.request({
    method: 'PATCH',
    path: `/apis/${apiVersion}/namespaces/${namespace}/clusters/db/status`,
    contentType: 'application/merge-patch+json',
    body: { status: { phase: 'Running', observedGeneration: 1, components: { main: { phase: 'Running' } } } },
  });
}
