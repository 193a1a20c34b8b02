import type { PodTemplate } from '../../api/core/apps.js';
import { someOf } from '../../api/core/names.js';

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
