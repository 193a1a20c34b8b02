import { join } from 'node:path';
import { SERVICE_RANGE } from '../cluster/control-plane.js';
import { PAUSE_IMAGE } from './images.js';
import { BRIDGE, NODE_IP, POD_RANGE } from './network.js';

// In each function, `home` is the node's own directory.

export function containerdSocket(home: string): string {
  return join(home, 'containerd.sock');
}

export function containerdConfig(home: string, cniDirectory: string, snapshotter: string): string {
  const path = (name: string): string => JSON.stringify(join(home, name));
  return `version = 2
root = ${path('containerd')}
state = ${path('state')}

[grpc]
address = ${JSON.stringify(containerdSocket(home))}

[plugins."io.containerd.internal.v1.opt"]
path = ${path('opt')}

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
# Both are refused where the machine is itself a container.
restrict_oom_score_adj = true
disable_apparmor = true
containerd.snapshotter = "${snapshotter}"
cni.bin_dir = "${cniDirectory}"
cni.conf_dir = ${path('cni')}
`;
}

export function cniConfig(home: string): object {
  const ipam = {
    type: 'host-local',
    dataDir: join(home, 'addresses'),
    subnet: POD_RANGE,
    gateway: NODE_IP,
    routes: [{ dst: SERVICE_RANGE }],
  };
  return { cniVersion: '0.4.0', name: 'sandbox', plugins: [{ type: 'bridge', bridge: BRIDGE, ipam }] };
}

export function kubeletConfig(home: string): object {
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: `unix://${containerdSocket(home)}`,
    staticPodPath: join(home, 'static-pods'),
    podLogsDir: join(home, 'pod-logs'),
    volumePluginDir: join(home, 'volume-plugins'),
    // Only the sandbox's own network can reach the kubelet.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    // There is no DNS. With this, a pod's look-up fails at once.
    clusterDNS: ['127.0.0.1'],
    resolvConf: '',
    // The machine is not the kubelet's to manage.
    cgroupDriver: 'cgroupfs',
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failSwapOn: false,
    failCgroupV1: false,
    makeIPTablesUtilChains: false,
    // A nearly full disk must not cost us pods, or images that cannot be pulled again.
    evictionHard: { 'nodefs.available': '10Mi' },
    imageGCHighThresholdPercent: 100,
  };
}
