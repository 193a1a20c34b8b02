import type { PodTemplate } from '../../api/core/apps.js';
import type { KubeObject } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import type { Container } from '../../api/core/objects.js';

const LONGEST_IMAGE = 300;

/** Of two templates, for a person to read. */
export interface Images {
  from?: string;
  to: string;
}

/** Only the images that differ, unless none does. */
export function compareImages(from: PodTemplate | undefined, to: PodTemplate | undefined): Images {
  return { from: from && describeImages(from, to), to: describeImages(to, from) };
}

/** "shop:1 → shop:2" */
export function describeChange({ from, to }: Images): string {
  if (from === to) return `${to}, with another template`;
  return from === undefined ? to : `${from} → ${to}`;
}

export function describeImages(template: PodTemplate | undefined, other?: PodTemplate): string {
  const [own, others] = [[...imagesOf(template)], imagesOf(other)];
  const changed = own.filter(([name, image]) => others.get(name) !== image);
  const shown = (changed.length > 0 ? changed : own).map(([, image]) => image.slice(0, LONGEST_IMAGE));
  return someOf([...new Set(shown)]);
}

/** By container. */
function imagesOf(template: PodTemplate | undefined): Map<string, string> {
  const { containers = [], initContainers = [] } = template?.spec ?? {};
  return new Map([...containers, ...initContainers].map(({ name, image = '' }) => [name, image]));
}

export function containersOf(workload: KubeObject): Container[] {
  const { containers = [], initContainers = [] } =
    (workload as KubeObject & { spec: { template: PodTemplate } }).spec.template.spec ?? {};
  return [...containers, ...initContainers];
}

/** `images` are by container, here and below. */
export function hasImages(workload: KubeObject, images: Map<string, string>): boolean {
  return containersOf(workload).every(({ name, image }) => (images.get(name) ?? image) === image);
}

export function setImages(workload: KubeObject, images: Map<string, string>): void {
  for (const container of containersOf(workload))
    container.image = images.get(container.name) ?? container.image;
}

/** `undefined` if it has them already. */
export function changeTo(workload: KubeObject, images: Map<string, string>): string | undefined {
  const containers = containersOf(workload);
  const next = containers.map((each) => ({ ...each, image: images.get(each.name) ?? each.image }));
  if (hasImages(workload, images)) return undefined;
  return describeChange(compareImages({ spec: { containers } }, { spec: { containers: next } }));
}
