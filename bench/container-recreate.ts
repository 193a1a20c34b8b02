import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Runtime } from '../src/agent/runtime.js';
import { containerRecreateRequests } from '../src/api/container-recreate/wire.js';
import { type Pod, pods } from '../src/api/core/objects.js';
import { failureOf, isFinished } from '../src/domain/container-recreate/lifecycle.js';
import { findContainerStatus, isPodReady } from '../src/domain/core/pod.js';
import type { Sandbox, SandboxNode, SandboxProcess } from '../src/sandbox/sandbox.js';
import { PROGRAM, SYSTEM_NAMESPACE, whenReady } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';
import { startKruiseDaemon, startKruiseManager } from '../test/support/kruise.js';
import { pathOf } from '../test/support/kubeblocks.js';
import { compare, type Side, spreadOf } from './compare.js';
import { areGiven, noController, runOperator, stopWithWebhooks } from './controllers.js';
import { historyFigures, historyLength } from './histories.js';
import { type Figure, inSandbox, megabytes, Observer } from './measure.js';

const namespace = 'default';

/** Restarts on a real node: by stopping the container directly, by Kruise, and by Sandglass. */
export function containerRecreateBenchmark(): AsyncIterable<Figure> {
  const hasKruise = areGiven('KRUISE_MANAGER', 'KRUISE_DAEMON', 'KRUISE_CONFIG');
  const crds = hasKruise ? join(pathOf('KRUISE_CONFIG'), 'crd/bases') : undefined;
  return inSandbox({ realNode: true }, (sandbox, signal) => restarts(sandbox, hasKruise, signal), crds);
}

async function* restarts(sandbox: Sandbox, hasKruise: boolean, signal: AbortSignal): AsyncIterable<Figure> {
  const { kube, realNode: node } = sandbox;
  if (!node) throw new Error('the sandbox has no real node');
  const runtime = await Runtime.connect(node.criEndpoint.replace('unix://', ''));
  const seenPods = new Observer(sandbox, pods, signal);
  const seenRequests = new Observer(sandbox, containerRecreateRequests, signal);
  const [histories, agentPeaks, daemonPeaks]: [number[], number[], number[]] = [[], [], []];

  // A fresh pod each time, since the kubelet backs off from a second restart of the same container.
  let podsMade = 0;
  const fresh = new Map<string, Pod>();
  const podOf = (work: string): Pod => fresh.get(work) ?? fail(`${work} has no pod`);
  const withPods = {
    async prepare(work: string): Promise<void> {
      const spec = { containers: [{ name: 'app', image: 'busybox:1.36' }] };
      const { metadata } = await kube.create(pods, {
        metadata: { namespace, name: `pod-${++podsMade}` },
        spec,
      });
      fresh.set(work, await seenPods.until(metadata.name, isPodReady));
    },
    async tidy(work: string): Promise<void> {
      const { metadata } = podOf(work);
      const request = await kube.find(containerRecreateRequests, { namespace, name: metadata.name });
      if (request) await kube.delete(containerRecreateRequests, request.metadata);
      await kube.delete(pods, metadata);
    },
  };
  const podsAreGone = (): Promise<boolean> =>
    waitFor('the pods to go', async () => (await kube.list(pods)).length === 0, 120_000);
  const isBack = (work: string): Promise<Pod> =>
    seenPods.until(podOf(work).metadata.name, (latest) => {
      const status = findContainerStatus(latest, 'app');
      return status?.restartCount === 1 && status.ready;
    });
  const request = async (work: string): Promise<void> => {
    const { name } = podOf(work).metadata;
    const spec = { podName: name, containers: [{ name: 'app' }] };
    await kube.create(containerRecreateRequests, { metadata: { namespace, name }, spec });
    const failure = failureOf(await seenRequests.until(name, isFinished));
    if (failure) fail(`request ${name} failed: ${failure}`);
    await isBack(work);
  };

  const floor: Side = {
    ...withPods,
    enter: () => podsAreGone().then(noController),
    async work(work) {
      await runtime.stop(findContainerStatus(podOf(work), 'app')?.containerID ?? '', 30, signal);
      await isBack(work);
    },
  };
  const upstream: Side = {
    ...withPods,
    work: request,
    async enter() {
      await podsAreGone();
      const [manager, daemon] = [await startKruiseManager(sandbox), await startKruiseDaemon(sandbox)];
      return async () => {
        daemonPeaks.push(await megabytes(daemon, 'VmHWM'));
        await stopWithWebhooks(sandbox, manager, daemon);
      };
    },
  };
  const ours: Side = {
    ...withPods,
    work: request,
    async enter() {
      await podsAreGone();
      const [agent, stop] = await Promise.all([
        startAgentAsInAPod(sandbox, node),
        runOperator(sandbox, '--kinds=ContainerRecreateRequest'),
      ]);
      return async () => {
        agentPeaks.push(await megabytes(agent, 'VmHWM'));
        await Promise.all([agent.stop(), stop()]);
      };
    },
    async tidy(work) {
      const finished = await seenRequests.until(podOf(work).metadata.name, isFinished);
      histories.push(await historyLength(sandbox, containerRecreateRequests, finished, 'closed'));
      await withPods.tidy(work);
    },
  };

  const sides = { floor, upstream: hasKruise ? upstream : undefined, ours };
  yield* compare({
    noun: 'restart',
    sides,
    singles: 5,
    burst: 40,
    targets: { single: 1.1, burst: 1 },
    floorTarget: 1.15,
  });
  runtime.close();
  yield* historyFigures('restart', histories, 24);
  yield { ...spreadOf(agentPeaks), name: "The agent's peak resident memory", unit: 'MB' };
  if (!hasKruise) return;
  yield { ...spreadOf(daemonPeaks), name: "kruise-daemon's", unit: 'MB' };
  const ratios = agentPeaks.map((peak, round) => peak / (daemonPeaks[round] ?? NaN));
  yield { ...spreadOf(ratios), name: '  the agent over kruise-daemon', unit: 'times', atMost: 1.1 };
}

function fail(message: string): never {
  throw new Error(message);
}

/** With a service account mounted where a pod has it, in a mount namespace of its own. */
async function startAgentAsInAPod(sandbox: Sandbox, node: SandboxNode): Promise<SandboxProcess> {
  const run = join(sandbox.directory, 'agent-run');
  const account = join(run, 'secrets/kubernetes.io/serviceaccount');
  await mkdir(account, { recursive: true });
  await writeFile(
    join(account, 'token'),
    await sandbox.serviceAccountToken(SYSTEM_NAMESPACE, 'sandglass-agent'),
  );
  await copyFile(sandbox.apiServer.caFile, join(account, 'ca.crt'));

  const { hostname, port } = new URL(sandbox.apiServer.url);
  const env = { KUBECONFIG: '', KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const flags = [
    '--node-name',
    node.name,
    '--cri-endpoint',
    node.criEndpoint,
    '--http-address',
    '127.0.0.1:10231',
  ];
  const mountThenRun = ['sh', '-ec', 'mount --bind "$0" /var/run; exec "$@"', run];
  const args = ['--mount', ...mountThenRun, process.execPath, PROGRAM, 'agent', ...flags];
  return whenReady('the agent', sandbox.spawn('agent', 'unshare', args, { env }));
}
