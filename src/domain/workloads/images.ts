import type { PodTemplate } from '../../api/core/apps.js';
import { someOf } from '../../api/core/names.js';

/** By container. */
function imagesOf(template: PodTemplate | undefined): Map<string, string> {
  const { containers = [], initContainers = [] } = template?.spec ?? {};
  return new Map([...containers, ...initContainers].map(({ name, image = '' }) => [name, image]));
}

/** Those that differ from `other`'s, or all if none does. */
export function describeImages(template: PodTemplate | undefined, other?: PodTemplate): string {
  const [own, others] = [[...imagesOf(template)], imagesOf(other)];
  const changed = own.filter(([name, image]) => others.get(name) !== image);
  return someOf([...new Set((changed.length > 0 ? changed : own).map(([, image]) => image.slice(0, 300)))]);
}

/** "shop:1 → shop:2" */
export function describeChange(from: PodTemplate | undefined, to: PodTemplate): string {
  const [before, after] = [describeImages(from, to), describeImages(to, from)];
  if (!from) return after;
  return before === after ? `${after}, with another template` : `${before} → ${after}`;
}
