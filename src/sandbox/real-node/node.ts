import { existsSync } from 'node:fs';
import { mkdir, statfs, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { SandboxNode } from '../cluster/nodes.js';
import { completion, signalGroup, type Spawn } from '../process/child.js';
import { flags } from '../process/flags.js';
import type { Site } from '../site.js';
import { cniConfig, containerdConfig, containerdSocket, kubeletConfig } from './configuration.js';
import { buildImages, IMAGES } from './images.js';
import { NODE_IP } from './network.js';
import { cniDirectory } from './prerequisites.js';

const NAME = 'node-1';
const OVERLAYFS_MAGIC = 0x794c7630;

/** Process 1 of the node. When it dies, the kernel ends every container and drops every mount. */
const INIT = `
trap exit TERM
cd "$1"

# The kubelet sets these kernel parameters unless it reads the values that it wants.
pretend() { echo "$2" >"\${1##*/}"; mount --bind "\${1##*/}" "/proc/sys/$1"; }
pretend vm/overcommit_memory 1
pretend vm/panic_on_oom 0
pretend kernel/panic 10
pretend kernel/panic_on_oops 1

# Some paths under /var/lib, /var/log and /run cannot be configured. The rest of /var/lib stays
# in view, since our own files may be there.
mkdir var-lib
mount -t tmpfs tmpfs var-lib
for path in /var/lib/*/; do
  name=$(basename "$path")
  case $name in kubelet | cni | containerd | docker) continue ;; esac
  mkdir "var-lib/$name"
  mount --rbind "$path" "var-lib/$name"
done
mount --rbind var-lib /var/lib
mount -t tmpfs tmpfs /var/log
mount -t tmpfs tmpfs /run

echo namespaces are ready
# Waiting also reaps the orphans that containerd leaves to process 1.
while true; do sleep 86400 & wait; done
`;

/** Cgroups belong to no namespace, so those of killed containers have to be removed by name. */
export const REMOVE_CGROUPS = `
for task in "$directory"/${NAME}/state/io.containerd.runtime.v2.task/k8s.io/*; do
  [ -d "$task" ] && rmdir /sys/fs/cgroup/k8s.io/"\${task##*/}" /sys/fs/cgroup/*/k8s.io/"\${task##*/}"
done
`;

export interface RealNode extends SandboxNode {
  /** Manifests written here become static pods. */
  staticPodDirectory: string;
  /** Makes the images of a `docker save` or OCI archive available to pods. */
  importImage(archive: string): Promise<void>;
}

/** Starts containerd and a kubelet, in mount and PID namespaces of their own. */
export async function startRealNode(site: Site, kubeconfig: string): Promise<RealNode> {
  const { startup } = site;
  const home = join(site.directory, NAME);
  const socket = containerdSocket(home);
  // overlayfs cannot be stacked on itself, and is what a container's own disk often is.
  const snapshotter = (await statfs(site.directory)).type === OVERLAYFS_MAGIC ? 'native' : 'overlayfs';
  await writeConfiguration(home, snapshotter);
  const spawn = await startNamespaces(site, home);

  const containerd = spawn('containerd', 'containerd', flags({ config: join(home, 'containerd.toml') }));
  startup.watch('containerd', containerd);
  const images = await buildImages(join(home, 'images'), IMAGES);
  await startup.until('containerd to listen', () => existsSync(socket), containerd);
  const importImage = (archive: string): Promise<void> => {
    const target = flags({ address: socket, namespace: 'k8s.io' });
    const args = [...target, 'images', 'import', ...flags({ snapshotter }), resolve(archive)];
    return completion('ctr', site.spawn('ctr', 'ctr', args));
  };
  await importImage(images);

  const kubeletFlags = flags({
    config: join(home, 'kubelet.json'),
    kubeconfig,
    'root-dir': join(home, 'kubelet'),
    'cert-dir': join(home, 'certificates'),
    'hostname-override': NAME,
    'node-ip': NODE_IP,
  });
  startup.watch('kubelet', spawn('kubelet', site.program('kubelet'), kubeletFlags));
  const staticPodDirectory = join(home, 'static-pods');
  return { name: NAME, criEndpoint: `unix://${socket}`, staticPodDirectory, importImage };
}

async function writeConfiguration(home: string, snapshotter: string): Promise<void> {
  for (const folder of ['cni', 'static-pods']) await mkdir(join(home, folder), { recursive: true });
  await writeFile(join(home, 'containerd.toml'), containerdConfig(home, cniDirectory() ?? '', snapshotter));
  await writeFile(join(home, 'cni', 'sandbox.conflist'), JSON.stringify(cniConfig(home)));
  await writeFile(join(home, 'kubelet.json'), JSON.stringify(kubeletConfig(home)));
}

/** Returns the way to start a program inside them. */
async function startNamespaces({ spawn, startup, defer }: Site, home: string): Promise<Spawn> {
  const unshare = ['--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];
  const init = startup.watch(
    'unshare',
    spawn('node', 'unshare', [...unshare, 'sh', '-ec', INIT, 'init', home]),
  );
  // Killing the whole group would leave orphans, and we would wait for the host to reap them.
  defer(() => {
    signalGroup(init.pid, 'SIGTERM');
    return init.stop();
  });
  await startup.until("the node's namespaces", () => init.output().includes('namespaces are ready'), init);
  const enter = [`--mount=/proc/${init.pid}/ns/mnt`, `--pid=/proc/${init.pid}/ns/pid_for_children`, '--'];
  return (name, command, args, options) => spawn(name, 'nsenter', [...enter, command, ...args], options);
}
