import assert from 'node:assert/strict';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Control } from '../../src/api/batch-release/wire.js';
import { releasePolicies, type ReleasePolicy } from '../../src/api/release-policy/wire.js';
import type { Finding } from '../../src/cli/doctor/check.js';
import { currentCondition } from '../../src/domain/conditions.js';
import type { SandboxProcess } from '../../src/sandbox/sandbox.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { User } from '../cli/user.js';
import { manifestsIn } from '../install/manifests.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { eventually, PATIENCE_MS } from '../support/eventually.js';
import { Fixture, uniqueName } from '../support/fixture.js';
import { TestChart, tool } from './chart.js';
import { installHold, KINDS, untilHoldIsInForce } from './fixture.js';

const messageOf = (policy: ReleasePolicy) => currentCondition(policy)?.message ?? '';

describe('A ReleasePolicy that is applied with its workload', () => {
  let admitted: Fixture, plain: Fixture, operator: SandboxProcess;

  before(async () => {
    const sandbox = await simulatedCluster();
    admitted = await new Fixture(sandbox, 'applying').open();
    plain = await new Fixture(sandbox, 'applying-plain').open();
    admitted.defer(await installHold(sandbox, admitted.namespace));
    await untilHoldIsInForce(admitted);
    operator = await admitted.startOperator({ args: [...KINDS, '--namespaces', 'applying,applying-plain'] });
  });
  after(() => Promise.all([admitted.close(), plain.close()]));

  /** For some seconds after a CRD is made, the API server cannot mutate its objects. */
  async function untilMutable(name: string) {
    const dryRun = ['patch', 'releasepolicy', name, '--type=merge', '--patch={}', '--dry-run=server'];
    await eventually('admission', () => tool(admitted, 'kubectl', ...dryRun, '--field-manager=kubectl'));
  }

  describe('by Helm', () => {
    const test = concurrently();

    async function installed(fixture: Fixture, ...flags: string[]) {
      const chart = await TestChart.create(fixture);
      await chart.upgrade('v1', ...flags);
      const policy = await fixture.until(releasePolicies, chart.name, 'to be ready', (each) =>
        messageOf(each).includes('stable revision'),
      );
      if (fixture === admitted) await untilMutable(chart.name);
      return { chart, policy };
    }

    /** An abort rejects it, since a short deadline would be a change of the policy, or fail a good version. */
    async function failsForMissingImage(chart: TestChart, ...flags: string[]) {
      const abort = async () => {
        const release = await TestRelease.named(admitted, `${chart.name}-1`);
        await release.reason('PodFailing');
        await release.annotate({ [Control.abort]: 'true' });
      };
      await Promise.all([assert.rejects(chart.upgrade('missing', ...flags), /is rejected/), abort()]);
    }

    test('an upgrade ends once every pod has its version', async () => {
      const { chart, policy } = await installed(admitted);
      assert.doesNotMatch(messageOf(policy), /Helm/);
      await chart.upgrade('v2');
      assert.deepEqual(await chart.tags(), { applied: 'v2', pods: ['v2', 'v2'] });
      await chart.upgrade('v2');
    });

    test('an upgrade fails for a missing image, and a rollback then succeeds', async () => {
      const { chart } = await installed(admitted);
      await failsForMissingImage(chart);
      await chart.rollBack();
      assert.deepEqual(await chart.tags(), { applied: 'v1', pods: ['v1', 'v1'] });
    });

    test('--rollback-on-failure rolls back', async () => {
      const { chart } = await installed(admitted);
      await failsForMissingImage(chart, '--rollback-on-failure');
      assert.deepEqual(await chart.tags(), { applied: 'v1', pods: ['v1', 'v1'] });
      assert.match(await tool(admitted, 'helm', 'status', chart.name), /STATUS: deployed\nREVISION: 3/);
    });

    test('without admission, the policy and doctor name the release until it has the hook', async () => {
      const { chart, policy } = await installed(plain, '--wait=legacy');
      const warning = new RegExp(`Helm release ${chart.name} may not wait`);
      const team = await User.confinedTo(plain);
      const doctor = async () => {
        const findings = JSON.parse((await team.run('doctor -o json')).stdout) as Finding[];
        return findings.flatMap(({ result, message }) => (warning.test(message) ? [result] : []));
      };
      assert.match(messageOf(policy), warning);
      assert.deepEqual(await doctor(), ['warning']);

      // A simulated pod runs no program, so the hook's command is run here, with the hook's rights.
      await chart.upgrade('v1', '--set=sandglassImage=sandglass:1', '--no-hooks');
      await plain.until(releasePolicies, chart.name, 'to drop it', (each) => !warning.test(messageOf(each)));
      assert.deepEqual(await doctor(), []);
      const hooks = manifestsIn(await tool(plain, 'helm', 'get', 'hooks', chart.name));
      const { serviceAccountName, containers } = hooks.find(({ kind }) => kind === 'Job')!.spec!.template!
        .spec;
      const KUBECONFIG = await plain.sandbox.kubeconfigFor(plain.namespace, serviceAccountName!);
      await chart.upgrade('v2', '--reuse-values', '--no-hooks');
      await new User(plain, { KUBECONFIG }).runs(containers[0]!.args!.join(' '));
      assert.deepEqual(await chart.tags(), { applied: 'v2', pods: ['v2', 'v2'] });
    });
  });

  describe('by kubectl, while the operator is away', () => {
    const folders = new Map(
      [[], ['--server-side', '--force-conflicts']].map((flags) => [uniqueName('shop'), flags]),
    );
    const kubectl = (...args: string[]) => tool(admitted, 'kubectl', ...args);
    const waitFor = (name: string, ms: number) =>
      kubectl('wait', '--for=condition=Ready', `releasepolicy/${name}`, `--timeout=${ms}ms`);

    async function folderOf(name: string, image: string) {
      const metadata = { name, labels: { app: name } };
      const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name };
      const template = { metadata, spec: { containers: [{ name: 'app', image }] } };
      const manifests = [
        { ...workloadRef, name: undefined, spec: { selector: { matchLabels: metadata.labels }, template } },
        {
          apiVersion: releasePolicies.apiVersion,
          kind: 'ReleasePolicy',
          spec: { workloadRef, batches: [1] },
        },
      ];
      const folder = await mkdtemp(join(admitted.sandbox.directory, 'folder-'));
      for (const manifest of manifests)
        await writeFile(join(folder, `${manifest.kind}.json`), JSON.stringify({ ...manifest, metadata }));
      return `--filename=${folder}`;
    }

    before(async () => {
      for (const [name, flags] of folders) await kubectl('apply', await folderOf(name, 'shop:v1'), ...flags);
      for (const name of folders.keys()) {
        await waitFor(name, PATIENCE_MS);
        await untilMutable(name);
      }
      await operator.stop('SIGKILL');
    });

    for (const [name, flags] of folders) {
      it(`${['apply', ...flags].join(' ')} of a new template leaves it not Ready, and no diff shows that`, async () => {
        const same = await folderOf(name, 'shop:v1');
        await kubectl('diff', same, ...flags);
        await kubectl('apply', same, '--server-side', '--field-manager=a-controller');
        await waitFor(name, PATIENCE_MS);

        const next = await folderOf(name, 'shop:v2');
        await kubectl('apply', next, ...flags);
        await assert.rejects(waitFor(name, 1000), /timed out/);
        await kubectl('diff', next, ...flags);
      });
    }
  });
});
