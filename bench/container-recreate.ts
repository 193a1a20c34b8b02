import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Runtime } from '../src/agent/runtime.js';
import { failureOf, isFinished } from '../src/resources/container-recreate/lifecycle.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../src/resources/container-recreate/wire.js';
import { type Pod, pods } from '../src/resources/core/objects.js';
import { findContainerStatus, isPodReady } from '../src/resources/core/pod.js';
import type { Sandbox, SandboxNode, SandboxProcess } from '../src/sandbox/sandbox.js';
import { PROGRAM, startOperator, SYSTEM_NAMESPACE, whenReady } from '../src/sandbox/sandglass.js';
import { type Figure, historyLength, inSandbox, median, Observer, secondsFor } from './measure.js';

const SAMPLES = 20;
const WARM_UPS = 2;
const KUBELET_PERIOD_MS = 1000;
const namespace = 'default';

/** One restart on a real node, against stopping the container directly. */
export function containerRecreateBenchmark(): AsyncIterable<Figure> {
  return inSandbox({ realNode: true }, againstDirectStop);
}

async function* againstDirectStop(sandbox: Sandbox, signal: AbortSignal): AsyncIterable<Figure> {
  const [node] = sandbox.nodes;
  if (!node) throw new Error('the sandbox has no node');
  const [agent] = await Promise.all([startAgentAsInAPod(sandbox, node), startOperator(sandbox)]);
  const runtime = await Runtime.connect(node.criEndpoint.replace('unix://', ''));
  const seenPods = new Observer(sandbox, pods, signal);
  const seenRequests = new Observer(sandbox, containerRecreateRequests, signal);
  const requests: ContainerRecreateRequest[] = [];

  const stopDirectly = async (pod: Pod): Promise<void> => {
    await runtime.stop(findContainerStatus(pod, 'app')?.containerID ?? '', 30, signal);
    await seenPods.until(pod.metadata.name, (latest) => {
      const status = findContainerStatus(latest, 'app');
      return status?.restartCount === 1 && status.ready;
    });
  };
  const request = async ({ metadata: { name } }: Pod): Promise<void> => {
    const spec = { podName: name, containers: [{ name: 'app' }] };
    requests.push(
      await sandbox.kube.create(containerRecreateRequests, { metadata: { namespace, name }, spec }),
    );
    const failure = failureOf(await seenRequests.until(name, isFinished));
    if (failure) throw new Error(`request ${name} failed: ${failure}`);
  };

  // A pod for each sample, since the kubelet backs off from a second restart of the same container.
  const names = Array.from({ length: 2 * (WARM_UPS + SAMPLES) }, (_, index) => `pod-${index}`);
  const containers = [{ name: 'app', image: 'busybox:1.36' }];
  for (const name of names)
    await sandbox.kube.create(pods, { metadata: { namespace, name }, spec: { containers } });
  const ready = await Promise.all(names.map((name) => seenPods.until(name, isPodReady)));

  const [floor, ours]: [number[], number[]] = [[], []];
  for (const [index, pod] of ready.entries()) {
    // Each sample ends as the kubelet looks, so this spreads the starts of both series evenly over its period.
    await delay(((Math.floor(index / 2) % SAMPLES) / SAMPLES) * KUBELET_PERIOD_MS);
    const [series, restart] = index % 2 === 0 ? [floor, stopDirectly] : [ours, request];
    const seconds = await secondsFor(() => restart(pod));
    if (index >= 2 * WARM_UPS) series.push(seconds);
  }
  runtime.close();

  yield { name: `Stopping the container directly (median of ${SAMPLES})`, value: median(floor), unit: 's' };
  yield { name: `One restart (median of ${SAMPLES})`, value: median(ours), unit: 's' };
  yield {
    name: 'One restart over the floor',
    value: median(ours) / median(floor),
    unit: 'times',
    atMost: 1.15,
  };
  const lengths = requests.map((each) => historyLength(sandbox, containerRecreateRequests, each, 'closed'));
  const longest = Math.max(...(await Promise.all(lengths)));
  yield { name: 'Longest history of a restart', value: longest, unit: 'events', atMost: 60 };
  yield {
    name: "The agent's peak resident memory",
    value: await peakMegabytes(agent),
    unit: 'MB',
    atMost: 80,
  };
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

async function peakMegabytes({ pid }: SandboxProcess): Promise<number> {
  const kibibytes = /VmHWM:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}
