import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { type BatchRelease, batchReleases } from '../../src/api/batch-release/wire.js';
import { daemonSets, deployments } from '../../src/api/core/apps.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import { containerRecreateExamples } from '../../src/cli/demo/container-recreate.js';
import type { Stage } from '../../src/cli/demo/example.js';
import { readState } from '../../src/domain/batch-release/status.js';
import { isPodLive, isPodReady } from '../../src/domain/core/pod.js';
import { findOnPath } from '../../src/sandbox/programs/search-path.js';
import { NODE_IP } from '../../src/sandbox/real-node/network.js';
import { findProgram, realNodeProblem, type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { skip } from '../support/cluster.js';
import { eventually, PATIENCE_MS } from '../support/eventually.js';
import { addImage } from '../support/images.js';
import { buildImage } from './image.js';
import { CHART, ROOT, run } from './support.js';

const SYSTEM = 'sandglass-system';
const REPOSITORY = 'sandbox.invalid/sandglass';
const TEMPORAL_IMAGE = 'sandbox.invalid/temporal:1';
const WAIT = ['--wait', `--timeout=${PATIENCE_MS + 60_000}ms`];

describe('the image and the chart, on a real node', function () {
  this.timeout(1_500_000);
  // Each test goes on from where the one before it ended.
  this.bail(true);
  let directory: string | undefined;
  let sandbox: Sandbox;
  let stage: Stage;

  async function tool(name: 'helm' | 'kubectl', ...args: string[]): Promise<string> {
    const env = { PATH: process.env.PATH, HOME: sandbox.directory, KUBECONFIG: sandbox.kubeconfig };
    return run(await findProgram(name), [...args, `--namespace=${SYSTEM}`], { env });
  }

  async function podsOf(component: string): Promise<Pod[]> {
    const labels = { 'app.kubernetes.io/component': component };
    return (await sandbox.kube.list(pods, { namespace: SYSTEM, labels })).filter(isPodLive);
  }

  async function whyRestarted({ metadata: { name }, status }: Pod): Promise<string> {
    return [
      `${name} has restarted: ${JSON.stringify(status?.containerStatuses?.[0]?.lastState)}`,
      await tool('kubectl', 'get', 'events', `--field-selector=involvedObject.name=${name},type=Warning`),
      await tool('kubectl', 'logs', name, '--previous', '--tail=20').catch(String),
    ].join('\n');
  }

  const example = (file: string): Promise<string> => readFile(join(ROOT, 'examples', file), 'utf8');
  const ourCrds = (): Promise<string> =>
    tool('kubectl', 'get', 'crds', '--selector=app.kubernetes.io/managed-by=sandglass', '--output=name');

  /** The node has neither DNS nor kube-proxy, so this stands in for Temporal's Service. */
  async function forwardToTemporal(): Promise<void> {
    const ip = await stage.until("Temporal's pod", async () => (await podsOf('temporal'))[0]?.status?.podIP);
    const script = `net.createServer((client) => {
      stream.pipeline(client.setNoDelay(), net.connect(7233, '${ip}').setNoDelay(), client, () => {});
    }).listen(7233, '${NODE_IP}')`;
    sandbox.spawn('temporal-service', process.execPath, ['--eval', script]);
  }

  before(async function () {
    const problem = realNodeProblem() ?? (findOnPath('buildah') ? undefined : 'the image needs buildah');
    if (problem && process.env.CI) throw new Error(`CI must install the chart: ${problem}`);
    if (problem) skip(this, problem);

    directory = await mkdtemp(join(tmpdir(), 'sandglass-image-'));
    const archive = await buildImage(directory, `${REPOSITORY}:0.1.0`);
    sandbox = await startSandbox({ realNode: true });
    await sandbox.realNode!.importImage(archive);
    await addImage(sandbox, TEMPORAL_IMAGE, {
      programs: { '/bin/temporal': await findProgram('temporal') },
      entrypoint: ['temporal'],
    });
    stage = {
      kube: sandbox.kube,
      namespace: 'default',
      apply: async (file) => (await sandbox.apply(await example(file))).at(-1)!,
      until: (description, probe) => eventually(description, probe, 60_000),
      hear: () => assert.fail('this installation has no receiver'),
      say: () => undefined,
      expect: (fact, holds) => assert.ok(holds, fact),
    };
  });

  afterEach(async function () {
    if (this.currentTest?.state !== 'failed') return;
    console.log(await tool('kubectl', 'get', 'pods,events'));
    const logs = ['logs', '--selector=app.kubernetes.io/name=sandglass', '--prefix', '--tail=10'];
    console.log(await tool('kubectl', ...logs).catch(String));
  });

  after(async () => {
    await (sandbox as Sandbox | undefined)?.stop();
    if (directory) await rm(directory, { recursive: true });
  });

  it('installs the CRDs, two operators, the agent and a development Temporal with one command', async () => {
    assert.equal(await ourCrds(), '');
    const file = join(sandbox.directory, 'values.json');
    const values = {
      image: { repository: REPOSITORY, tag: '0.1.0', pullPolicy: 'Never' },
      temporal: { address: `${NODE_IP}:7233`, development: { enabled: true, image: TEMPORAL_IMAGE } },
      agent: { criSocket: new URL(sandbox.realNode!.criEndpoint).pathname },
    };
    await writeFile(file, JSON.stringify(values));
    await Promise.all([
      tool('helm', 'install', 'sandglass', CHART, '--create-namespace', `--values=${file}`, ...WAIT),
      forwardToTemporal(),
    ]);

    assert.match(await ourCrds(), /batchreleases[^]*containerrecreaterequests/);
    assert.deepEqual((await podsOf('operator')).map(isPodReady), [true, true]);
    await stage.until('the agent', async () => (await podsOf('agent')).some(isPodReady));
    assert.match(await tool('kubectl', 'get', 'validatingadmissionpolicies'), /sandglass-requested-by/);
    assert.match(await tool('kubectl', 'get', 'mutatingadmissionpolicies'), /sandglass-requested-by/);
  });

  it('runs on the version of Node that the Dockerfile names', async function () {
    if (!process.env.IMAGE_NODE) skip(this, 'IMAGE_NODE is not set');
    const [, major] = /NODE_IMAGE=node:(\d+)/.exec(await readFile(join(ROOT, 'Dockerfile'), 'utf8'))!;
    const { metadata } = (await podsOf('operator'))[0]!;
    const path = `/api/v1/namespaces/${SYSTEM}/pods/${metadata.name}:8080/proxy/metrics`;
    assert.match(
      await tool('kubectl', 'get', `--raw=${path}`),
      new RegExp(`nodejs_version_info.*"v${major!}\\.`),
    );
  });

  it('restarts a container', () => containerRecreateExamples[0]!.run(stage));

  it('finishes a release although an upgrade replaces every operator in the middle of it', async () => {
    const manifest = parse(await example('batch-release/release.yaml')) as BatchRelease;
    const allow = (batchPartition?: number): Promise<unknown> => {
      const releasePlan = { ...manifest.spec?.releasePlan, batchPartition };
      return sandbox.apply([{ ...manifest, spec: { ...manifest.spec, releasePlan } }]);
    };
    const reaches = (reason: string): Promise<boolean> =>
      stage.until(reason, async () => {
        const release = await sandbox.kube.get(batchReleases, { namespace: 'default', name: 'shop-next' });
        assert.equal(readState(release).condition?.reason, reason);
        return true;
      });
    const updatedPods = (count: number): Promise<boolean> =>
      stage.until(`${count} of 4 pods to be updated`, async () => {
        const all = await sandbox.kube.list(pods, { namespace: 'default', labels: { app: 'shop' } });
        const live = all.filter(isPodLive);
        const updated = live.filter(({ spec }) => spec.containers[0]?.image === 'busybox:1.37');
        return live.length === 4 && live.every(isPodReady) && updated.length === count;
      });

    await stage.apply('batch-release/deployment.yaml');
    await updatedPods(0);
    await allow(0);
    await reaches('WaitingForNewRevision');
    await stage.apply('batch-release/deployment-next.yaml');
    await updatedPods(1);

    const old = (await podsOf('operator')).map(({ metadata }) => metadata.uid);
    const survivors = async (): Promise<number> =>
      (await podsOf('operator')).filter(({ metadata }) => old.includes(metadata.uid)).length;
    const change = ['--reset-then-reuse-values', '--set=operator.resyncInterval=45s'];
    await Promise.all([
      tool('helm', 'upgrade', 'sandglass', CHART, ...change, ...WAIT),
      // The second batch runs while the operators are being replaced.
      stage.until('an operator to stop', async () => (await survivors()) < 2).then(() => allow(1)),
    ]);
    // Helm waits for the new pods, and not for the old ones to go.
    await stage.until('the old operators to stop', async () => (await survivors()) === 0);
    await updatedPods(2);

    await allow(2);
    await updatedPods(4);
    await allow(undefined);
    await reaches('Promoted');
    for (const pod of [...(await podsOf('operator')), ...(await podsOf('agent'))])
      if (pod.status?.containerStatuses?.[0]?.restartCount !== 0) assert.fail(await whyRestarted(pod));
  });

  it('leaves the CRDs and their objects when it is uninstalled', async () => {
    const crds = await ourCrds();
    await tool('helm', 'uninstall', 'sandglass', ...WAIT);
    assert.deepEqual(await sandbox.kube.list(deployments, { namespace: SYSTEM }), []);
    assert.deepEqual(await sandbox.kube.list(daemonSets, { namespace: SYSTEM }), []);
    assert.doesNotMatch(await tool('kubectl', 'get', 'clusterroles,clusterrolebindings'), /sandglass/);
    assert.equal(await ourCrds(), crds);
    assert.equal((await sandbox.kube.list(batchReleases)).length, 1);
  });
});
