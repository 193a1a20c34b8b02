import { containerRecreateRequests } from '../../api/container-recreate/wire.js';
import type { ApiResource } from '../../api/core/meta.js';
import { nodes, pods } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { MANAGED_BY } from '../../api/crd.js';
import { EXTERNAL_AGENT, installationOf } from '../../api/installation.js';
import { kindKeyOf } from '../../api/request.js';
import { isPodReady } from '../../domain/core/pod.js';
import type { KubeClient } from '../../kube/client.js';
import { servedResources } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';
import { leases } from '../../kube/lease.js';
import { KIND_VIEWS } from '../views/index.js';
import { type CheckResult, failed, ok, type Operator, skipped, some } from './finding.js';

const AGENT_LABELS: Record<string, string>[] = [
  { 'app.kubernetes.io/name': 'sandglass', 'app.kubernetes.io/component': 'agent' },
  { 'control-plane': 'daemon' },
];

async function isInstalled(kube: KubeClient, { apiVersion, plural }: ApiResource): Promise<boolean> {
  return (
    (await ignoring(servedResources(kube, apiVersion), 'ResourceAbsent'))?.some(
      ({ name }) => name === plural,
    ) ?? false
  );
}

export async function checkKinds(kube: KubeClient): Promise<CheckResult[]> {
  const [present, absent]: [string[], string[]] = [[], []];
  for (const { kind } of KIND_VIEWS)
    ((await isInstalled(kube, kind.resource)) ? present : absent).push(kindKeyOf(kind));
  if (present.length === 0) return [failed('no kind that we serve is installed', 'sandglass crds --apply')];
  return [
    ok(present.join(', ')),
    ...(absent.length > 0 ? [skipped(`not installed: ${absent.join(', ')}`)] : []),
  ];
}

export async function findOperators(kube: KubeClient, installation?: string): Promise<Operator[]> {
  return (await kube.list(leases, { labels: { [MANAGED_BY.key]: MANAGED_BY.value } })).flatMap((lease) => {
    const { name, namespace = '' } = lease.metadata;
    const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease.spec ?? {};
    const stated = installationOf(lease);
    if (!stated || (installation && name !== `${installation}-${stated.clusterId}`)) return [];
    const isAlive =
      Boolean(holderIdentity) && kube.now() < Date.parse(renewTime) + leaseDurationSeconds * SECOND;
    return { ...stated, name, namespace, isAlive };
  });
}

export function checkOperators(operators: Operator[]): CheckResult[] {
  if (operators.length === 0)
    return [
      failed(
        'no operator has ever led on this cluster',
        'Install Sandglass, or read the log of its operator',
      ),
    ];
  return operators.map(({ name, namespace, kinds, namespaces, isAlive }) =>
    isAlive
      ? ok(`${name} serves ${kinds.join(', ')} in ${namespaces?.join(', ') ?? 'all namespaces'}`)
      : failed(
          `no replica of ${name} leads`,
          `Read its pods' logs in namespace ${namespace}. If you have removed it: kubectl -n ${namespace} delete lease ${name}`,
        ),
  );
}

export async function checkAgents(kube: KubeClient, operators: Operator[]): Promise<CheckResult[]> {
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
