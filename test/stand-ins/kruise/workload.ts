import type { PodTemplate } from '../../../src/api/core/apps.js';
import type { ApiResource, IntOrString, KubeObject, OwnerReference } from '../../../src/api/core/meta.js';
import type { Node, Pod } from '../../../src/api/core/objects.js';
import type { KubeClient } from '../../../src/kube/client.js';

/** What the three workloads have in common. */
export interface Workload extends KubeObject {
  spec: { selector: { matchLabels?: Record<string, string> }; template: PodTemplate };
  status?: object;
}

export interface Revision {
  name: string;
  hash: string;
  template: PodTemplate;
}

export interface ReleaseCondition<T extends Workload> {
  workload: T;
  pods: Pod[];
  nodes: Node[];
  /** The revision of the template. */
  update: Revision;
  /** The one that `status.currentRevision` names, or else `update`. */
  current: Revision;
  now: number;
}

export interface NewPod {
  revision: Revision;
  /** Default: generated. */
  name?: string;
  labels: Record<string, string>;
  spec?: Partial<Pod['spec']>;
}

export interface Step {
  create?: NewPod[];
  remove?: Pod[];
}

/** The rules of one kind. They do no I/O. */
export interface Controller<T extends Workload> {
  resource: ApiResource<T>;
  minReadySeconds(workload: T): number;
  nextStep(condition: ReleaseCondition<T>): Step;
  status(condition: ReleaseCondition<T>): object;
}

export function ownerReference({ apiVersion, kind }: ApiResource, { metadata }: KubeObject): OwnerReference {
  return {
    apiVersion,
    kind,
    name: metadata.name,
    uid: metadata.uid,
    controller: true,
    blockOwnerDeletion: true,
  };
}

export async function listOwned<T extends KubeObject>(
  kube: KubeClient,
  resource: ApiResource<T>,
  { metadata, spec }: Workload,
): Promise<T[]> {
  const objects = await kube.list(resource, {
    namespace: metadata.namespace,
    labels: spec.selector.matchLabels,
  });
  return objects.filter((object) => object.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid));
}

/** A number as it is, or a percentage of `total`. */
export function amount(value: IntOrString, total: number, round: (share: number) => number): number {
  return typeof value === 'number' ? value : round((parseInt(value, 10) * total) / 100);
}

export function selectorText({ spec }: Workload): string {
  const labels = Object.entries(spec.selector.matchLabels ?? {});
  return labels.map((label) => label.join('=')).join(',');
}
