import { containerRecreateRequests, READINESS_GATE } from '../../api/container-recreate/wire.js';
import { keyOf } from '../../api/core/meta.js';
import { nodes, pods } from '../../api/core/objects.js';
import { EXTERNAL_AGENT } from '../../api/installation.js';
import { hasGate, holdingRequests } from '../../domain/container-recreate/readiness-gate.js';
import { isPodReady } from '../../domain/core/pod.js';
import type { KubeClient } from '../../kube/client.js';
import { isInstalled } from '../../kube/discovery.js';
import {
  type CheckResult,
  failed,
  type KindChecks,
  ok,
  type Operator,
  skipped,
  some,
  type Stranded,
  warning,
} from './check.js';

const AGENT_LABELS: Record<string, string>[] = [
  { 'app.kubernetes.io/name': 'sandglass', 'app.kubernetes.io/component': 'agent' },
  { 'control-plane': 'daemon' },
];

export const recreateChecks: KindChecks = { checks: { Agents: checkAgents }, stranded: findGates };

async function checkAgents(kube: KubeClient, operators: Operator[]): Promise<CheckResult[]> {
  const isServed = operators.some(({ kinds }) => kinds.includes(containerRecreateRequests.kind));
  if (!isServed || !(await isInstalled(kube, containerRecreateRequests)))
    return [skipped('container restarts are not served')];
  const agents = (await Promise.all(AGENT_LABELS.map((labels) => kube.list(pods, { labels }))))
    .flat()
    .filter(isPodReady);
  const covered = new Set(agents.map(({ spec }) => spec.nodeName));
  const linux = (await kube.list(nodes))
    .map(({ metadata }) => metadata)
    .filter(({ labels }) => labels?.['kubernetes.io/os'] !== 'windows');
  const bare = linux
    .filter(({ name, annotations }) => !covered.has(name) && !annotations?.[EXTERNAL_AGENT])
    .map(({ name }) => name);
  if (bare.length === 0) return [ok(`each of ${linux.length} nodes has an agent`)];
  return [
    failed(
      `no agent is ready on ${some(bare)}`,
      `Look at the agent's DaemonSet. If it runs outside a pod, annotate the node ${EXTERNAL_AGENT}=true`,
    ),
  ];
}

async function findGates({ list, add, results }: Stranded): Promise<void> {
  const gated = (await list(pods)).filter(hasGate);
  for (const pod of gated.filter((each) => holdingRequests(each).length > 0))
    add(pods, pod, 'is held unready');
  if (gated.length > 0) {
    const message = `${some(gated.map(({ metadata }) => keyOf(metadata)))}: without us or Kruise, a new pod with the gate ${READINESS_GATE} never turns ready`;
    results.push(warning(message, 'Take the gate out of their templates'));
  }
}
