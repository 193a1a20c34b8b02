import { SECOND } from '../../api/core/time.js';
import { MANAGED_BY } from '../../api/crd.js';
import { installationOf } from '../../api/installation.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import type { KubeClient } from '../../kube/client.js';
import { isInstalled } from '../../kube/discovery.js';
import { leases } from '../../kube/lease.js';
import { type CheckResult, failed, ok, type Operator, skipped } from './check.js';

export async function checkKinds(kube: KubeClient): Promise<CheckResult[]> {
  const [present, absent]: [string[], string[]] = [[], []];
  for (const { resource, key } of DESCRIPTORS.filter(({ view }) => view))
    ((await isInstalled(kube, resource)) ? present : absent).push(key);
  if (present.length === 0) return [failed('no kind that we serve is installed', 'sandglass crds --apply')];
  return [
    ok(present.join(', ')),
    ...(absent.length > 0 ? [skipped(`not installed: ${absent.join(', ')}`)] : []),
  ];
}

export async function findOperators(kube: KubeClient): Promise<Operator[]> {
  return (await kube.list(leases, { labels: { [MANAGED_BY.key]: MANAGED_BY.value } })).flatMap((lease) => {
    const { name, namespace = '' } = lease.metadata;
    const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease.spec ?? {};
    const stated = installationOf(lease);
    if (!stated) return [];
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

/** All of them, if none is named. */
export function ofInstallation(operators: Operator[], installation: string | undefined): Operator[] {
  return operators.filter(({ name, clusterId }) => !installation || name === `${installation}-${clusterId}`);
}
