import { type Node, nodes } from '../../api/core/objects.js';
import type { KubeClient } from '../../kube/client.js';

export interface SandboxNode {
  name: string;
  /** `unix:///…` */
  criEndpoint: string;
}

export function isNodeReady({ status }: Node): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** A new node is tainted until the controller manager has seen it ready. */
export async function takesPods(kube: KubeClient, name: string): Promise<boolean> {
  const node = await kube.get(nodes, { name });
  return isNodeReady(node) && !node.spec?.taints?.length;
}
