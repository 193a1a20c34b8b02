import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { get } from 'node:https';
import { join } from 'node:path';
import { freePort } from '../free-port.js';
import { flags } from '../process/flags.js';
import { type Restartable, startServer } from '../process/server.js';
import { goArch } from '../programs/catalog.js';
import type { Site } from '../site.js';
import { type Access, writeKubeconfig } from './access.js';

export const SERVICE_RANGE = '10.96.0.0/16';
/** The API server gives the first address of the range to the `kubernetes` Service. */
export const KUBERNETES_SERVICE_IP = '10.96.0.1';

export interface ControlPlane {
  admin: Access;
  kubeconfig: string;
  apiServer: Restartable;
}

/** Resolves when the API server is ready. The controller manager and scheduler are then on their way. */
export async function startControlPlane(
  site: Site,
  port: number,
  autoscalerSeconds = 15,
): Promise<ControlPlane> {
  const { directory, spawn, startup } = site;
  const admin: Access = {
    url: `https://127.0.0.1:${port}`,
    caFile: join(directory, 'certificates', 'apiserver.crt'),
    token: randomUUID(),
  };
  const etcdUrl = await startEtcd(site);
  const tokenFile = join(directory, 'tokens.csv');
  await writeFile(tokenFile, `${admin.token},admin,admin,system:masters\n`);
  const keyFile = join(directory, 'service-accounts.key');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(keyFile, privateKey.export({ type: 'sec1', format: 'pem' }));

  const args = flags({
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'secure-port': port,
    'advertise-address': '127.0.0.1',
    // An endpoint may not be a loopback address.
    'endpoint-reconciler-type': 'none',
    'cert-dir': join(directory, 'certificates'),
    'token-auth-file': tokenFile,
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': SERVICE_RANGE,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': keyFile,
    'service-account-signing-key-file': keyFile,
    'allow-privileged': true,
    'kubelet-preferred-address-types': 'InternalIP',
    'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    'feature-gates': 'MutatingAdmissionPolicy=true',
    'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
  });
  const apiServer = await startServer(
    'kube-apiserver',
    () => spawn('kube-apiserver', site.program('kube-apiserver'), args),
    () => isReady(admin),
    startup,
  );

  const kubeconfig = join(directory, 'kubeconfig');
  await writeKubeconfig(kubeconfig, admin);
  const common = {
    kubeconfig,
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 1000,
    'kube-api-burst': 2000,
  };
  const controllerFlags = flags({
    ...common,
    'service-account-private-key-file': keyFile,
    'root-ca-file': admin.caFile,
    'horizontal-pod-autoscaler-sync-period': `${autoscalerSeconds}s`,
    // The default is under /usr, and would be created.
    'flex-volume-plugin-dir': join(directory, 'volume-plugins'),
  });
  for (const [name, args] of [
    ['kube-controller-manager', controllerFlags],
    ['kube-scheduler', flags(common)],
  ] as const) {
    startup.watch(name, spawn(name, site.program(name), args));
  }
  return { admin, kubeconfig, apiServer };
}

async function startEtcd(site: Site): Promise<string> {
  const clientUrl = `http://127.0.0.1:${await freePort()}`;
  // It must listen for peers, though it has none.
  const peerUrl = 'http://127.0.0.1:0';
  const args = flags({
    'data-dir': join(site.directory, 'etcd'),
    'listen-client-urls': clientUrl,
    'advertise-client-urls': clientUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    // The only member need not wait long to elect itself, and its data ends with the sandbox.
    'heartbeat-interval': 20,
    'election-timeout': 100,
    'unsafe-no-fsync': true,
  });
  // etcd 3.4 runs on Arm only when told to.
  const env: Record<string, string> = goArch() === 'amd64' ? {} : { ETCD_UNSUPPORTED_ARCH: goArch() };
  site.startup.watch('etcd', site.spawn('etcd', site.program('etcd'), args, { env }));
  return clientUrl;
}

async function isReady({ url, caFile, token }: Access): Promise<boolean> {
  const options = {
    ca: await readFile(caFile),
    headers: { authorization: `Bearer ${token}` },
    agent: false,
    signal: AbortSignal.timeout(10_000),
  };
  return new Promise((resolve, reject) => {
    get(`${url}/readyz`, options, (response) => resolve(response.resume().statusCode === 200)).on(
      'error',
      reject,
    );
  });
}
