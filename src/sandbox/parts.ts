import type { KubeClient } from '../kube/client.js';
import { connect } from './cluster/access.js';
import { findDefaultAccount } from './cluster/accounts.js';
import { type ControlPlane, startControlPlane } from './cluster/control-plane.js';
import { takesPods } from './cluster/nodes.js';
import { freePort } from './free-port.js';
import { withoutUserSettings } from './process/environment.js';
import { Startup, type StartupOptions } from './process/startup.js';
import { Workspace } from './process/workspace.js';
import type { Program } from './programs/catalog.js';
import { findProgram } from './programs/find.js';
import { type Network, startPrivateNetwork } from './real-node/network.js';
import { type RealNode, REMOVE_CGROUPS, startRealNode } from './real-node/node.js';
import { realNodeProblem } from './real-node/prerequisites.js';
import { Fleet } from './simulated/fleet.js';
import type { Site } from './site.js';
import { startTemporal, type Temporal } from './temporal.js';

const SERVERS: Program[] = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'temporal',
];

export interface SandboxOptions extends StartupOptions {
  /** Run containerd and a kubelet as `node-1`. See `realNodeProblem`. */
  realNode?: boolean;
  /** Default: 3, or none beside a real node. They are named `node-1` and so on, after the real one. */
  simulatedNodes?: number;
  /** How often each HorizontalPodAutoscaler is worked out. Default: 15, as on any cluster. */
  autoscalerSeconds?: number;
  /** `false` leaves Temporal's dynamic configuration and garbage collector at their defaults. */
  tuneTemporal?: boolean;
}

export interface Parts {
  site: Site;
  controlPlane: ControlPlane;
  kube: KubeClient;
  temporal: Temporal;
  fleet: Fleet;
  realNode?: RealNode;
  publish: Network['publish'];
  stop: () => Promise<void>;
}

/** Starts all the parts of a sandbox, or none. */
export async function startParts(options: SandboxOptions): Promise<Parts> {
  const problem = options.realNode ? realNodeProblem() : undefined;
  if (problem) throw new Error(problem);
  const programs = new Map<Program, string>();
  for (const name of options.realNode ? [...SERVERS, 'kubelet' as const] : SERVERS) {
    programs.set(name, await findProgram(name, options));
  }
  options.signal?.throwIfAborted();

  const workspace = new Workspace({ env: withoutUserSettings(process.env), cleanUp: REMOVE_CGROUPS });
  const undoSteps: (() => unknown)[] = [() => workspace.close()];
  let stopping: Promise<void> | undefined;
  const undoAll = async (): Promise<void> => {
    for (const undo of undoSteps.toReversed()) await undo();
  };
  const stop = (): Promise<void> => (stopping ??= undoAll());

  const startup = new Startup(options.signal);
  const { directory, spawn } = workspace;
  const host: Site = {
    directory,
    spawn,
    startup,
    program: (name) => programs.get(name) ?? name,
    defer: (undo) => undoSteps.push(undo),
  };
  try {
    const parts = await startInOrder(host, options);
    startup.end();
    return { ...parts, stop };
  } catch (error) {
    // A program's death, or the caller's signal, explains whatever else failed because of it.
    const reason: unknown = startup.signal.aborted ? startup.signal.reason : error;
    startup.end();
    await stop();
    throw reason;
  }
}

async function startInOrder(host: Site, options: SandboxOptions): Promise<Omit<Parts, 'stop'>> {
  const { report, simulatedNodes = options.realNode ? 0 : 3 } = options;
  const [apiPort, temporalPort, uiPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const { spawn, publish }: Network = options.realNode
    ? await startPrivateNetwork(host, apiPort, [temporalPort, uiPort])
    : { spawn: host.spawn, publish: () => Promise.resolve() };
  const site = { ...host, spawn };

  report?.('Starting Kubernetes and Temporal');
  const [controlPlane, temporal] = await Promise.all([
    startControlPlane(site, apiPort, options.autoscalerSeconds),
    startTemporal(site, temporalPort, uiPort, options.tuneTemporal),
  ]);
  const kube = connect(controlPlane.admin, 'sandbox');
  site.defer(() => kube.close());

  if (options.realNode) report?.('Starting containerd and the kubelet');
  const realNode = options.realNode ? await startRealNode(site, controlPlane.kubeconfig) : undefined;
  const fleet = new Fleet(kube, controlPlane.admin, site.directory);
  site.defer(() => fleet.stop());
  const names = realNode ? [realNode.name] : [];
  for (let added = 0; added < simulatedNodes; added++) {
    names.push((await fleet.add(`node-${names.length + 1}`)).name);
  }

  await site.startup.until('the controller manager', () => findDefaultAccount(kube, 'default'));
  for (const name of names) await site.startup.until(`${name} to take pods`, () => takesPods(kube, name));
  return { site, controlPlane, kube, temporal, fleet, realNode, publish };
}
