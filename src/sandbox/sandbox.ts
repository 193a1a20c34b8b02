import { join } from 'node:path';
import type { KubeObject } from '../api/core/meta.js';
import type { KubeClient } from '../kube/client.js';
import { writeKubeconfig } from './cluster/access.js';
import { requestToken } from './cluster/accounts.js';
import { applyManifests } from './cluster/manifests.js';
import { type SandboxNode, takesPods } from './cluster/nodes.js';
import { type Parts, type SandboxOptions, startParts } from './parts.js';
import type { Spawn } from './process/child.js';
import type { Restartable } from './process/server.js';
import type { RealNode } from './real-node/node.js';
import type { SimulatedNode } from './simulated/node.js';
import type { Temporal } from './temporal.js';
import { waitFor } from './wait-for.js';

export type { SandboxProcess } from './process/child.js';
export { findProgram } from './programs/find.js';
export { realNodeProblem } from './real-node/prerequisites.js';
export type { StopCall } from './simulated/runtime.js';
export type { SandboxNode, SandboxOptions, SimulatedNode };

/** A Kubernetes cluster and a Temporal server on this machine. */
export interface Sandbox {
  /** Holds all data and logs, until `stop`. */
  directory: string;
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  /** An administrator's client. */
  kube: KubeClient;
  apiServer: Restartable & { url: string; caFile: string };
  temporal: Temporal;
  /** Real and simulated. */
  readonly nodes: SandboxNode[];
  readonly simulated: SimulatedNode[];
  realNode?: RealNode;
  /** Resolves when pods can be scheduled on it. A `cordoned` one runs only the pods that name it. */
  addSimulatedNode(name: string, options?: { cordoned?: boolean }): Promise<SimulatedNode>;
  /** Deletes the Node and its pods. */
  removeSimulatedNode(name: string): Promise<void>;
  /** Server-side apply of objects or of multi-document YAML, in order. It waits for CRDs to be served. */
  apply(manifests: string | object[], defaultNamespace?: string): Promise<KubeObject[]>;
  /** Resolves when pods can be created in it. */
  createNamespace(name: string): Promise<void>;
  serviceAccountToken(namespace: string, name: string): Promise<string>;
  /** The path of a kubeconfig with only that account's rights. */
  kubeconfigFor(namespace: string, serviceAccount: string): Promise<string>;
  /**
   * Starts a program where pods' addresses can be reached. Unless `env` says otherwise,
   * its `KUBECONFIG` and `TEMPORAL_ADDRESS` are the sandbox's.
   */
  spawn: Spawn;
  /** Has a loopback port of such a program answer on the host too. Call it for one port at a time. */
  publish(port: number): Promise<void>;
  /** Ends every program and removes `directory`. The same happens if this process dies. */
  stop(): Promise<void>;
}

/** Resolves when pods can run and workflows can start. If it rejects, nothing is left behind. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  return sandboxOf(await startParts(options));
}

function sandboxOf({ site, controlPlane, kube, temporal, fleet, realNode, publish, stop }: Parts): Sandbox {
  const { directory } = site;
  const { admin, apiServer, kubeconfig } = controlPlane;
  const settings = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(directory, 'kubectl-cache'),
    TEMPORAL_ADDRESS: temporal.address,
    // Empty, so that the user's own profiles are not read.
    TEMPORAL_CONFIG_FILE: '/dev/null',
  };
  let kubeconfigsWritten = 0;
  return {
    directory,
    kubeconfig,
    kube,
    apiServer: { ...apiServer, url: admin.url, caFile: admin.caFile },
    temporal,
    get nodes() {
      return realNode ? [realNode, ...fleet.nodes] : [...fleet.nodes];
    },
    simulated: fleet.nodes,
    realNode,
    async addSimulatedNode(name, { cordoned = false } = {}) {
      const node = await fleet.add(name, cordoned);
      if (!cordoned) await waitFor(`${name} to take pods`, () => takesPods(kube, name));
      return node;
    },
    removeSimulatedNode: (name) => fleet.remove(name),
    apply: (manifests, defaultNamespace) => applyManifests(kube, manifests, defaultNamespace),
    async createNamespace(name) {
      await applyManifests(kube, [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }]);
    },
    serviceAccountToken: (namespace, name) => requestToken(kube, namespace, name),
    async kubeconfigFor(namespace, serviceAccount) {
      const token = await requestToken(kube, namespace, serviceAccount);
      const path = join(directory, `${serviceAccount}-${++kubeconfigsWritten}.kubeconfig`);
      await writeKubeconfig(path, { ...admin, token });
      return path;
    },
    spawn: (name, command, args, options) =>
      site.spawn(name, command, args, { env: { ...settings, ...options?.env } }),
    publish,
    stop,
  };
}
