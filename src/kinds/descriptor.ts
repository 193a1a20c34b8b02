import type { Steps } from '../activities/engine/context.js';
import { matchChoice } from '../api/core/annotations.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { CrdManifest } from '../api/crd.js';
import { kindKeyOf } from '../api/request.js';
import type { Example } from '../cli/demo/example.js';
import type { KindChecks } from '../cli/doctor/check.js';
import type { Rescue } from '../cli/unstick/step.js';
import type { KindView } from '../cli/views/view.js';
import type { Janitor } from '../janitor/controller.js';
import type { Routes } from '../watchers/routes.js';
import { allowReadingPolicies, type Policy, type Rule, type UserRights } from './access.js';

/** All that shared code knows of a kind. Each part is loaded only by the command that needs it. */
export interface Descriptor<T extends KubeObject = KubeObject, S = Steps> {
  resource: ApiResource<T>;
  variant?: string;
  /** By `kindKeyOf`. */
  key: string;
  /** What `--kinds` selects it by. Its variants, and the kinds that only serve it, have the same. */
  name: string;
  /** For the command line, which prints the first. */
  shortNames?: string[];
  /** The flag without which it is not served, since upstream's controller must be switched off first. */
  optIn?: string;
  /** The kind of the requests that it makes, which would wait for ever if that were not served. */
  needs?: string;
  /** What a command may name in place of one of its requests. */
  targets?: ApiResource[];
  /** Ours, on its own objects. */
  finalizers?: string[];
  /** Admission stamps and proves the author of each. */
  hasAuthor?: boolean;
  /** It keeps Ready, Reconciling and Stalled, from which Argo CD can tell its health. */
  hasHealth?: boolean;
  /** The operator's, besides the common ones and those of the kind that it needs. */
  rights: Rule[];
  /** Granted only where a template of the chart asks for them by name. */
  extraRights?: Record<string, Rule[]>;
  /** What `edit` may do to its objects, where that is less than everything. */
  editVerbs?: string;
  /** What people need for its commands, besides editing its objects and reading them and its targets. */
  userRights?: UserRights;
  policies?: Policy[];
  /** The folder of `src/workflows` whose `workflow.ts` the build bundles. */
  workflow: string;
  /** For clusters that do not have upstream's. */
  crds?: () => Promise<CrdManifest[]>;
  operator: () => Promise<{ routes: Routes<T>; steps: S; janitor?: Janitor }>;
  view?: () => Promise<KindView<T>>;
  doctor?: () => Promise<KindChecks>;
  unstick?: () => Promise<Rescue>;
  demo?: () => Promise<Example[]>;
}

/** Checks that the parts are for the same type of object, and adds what follows from them. */
export function defineKind<T extends KubeObject>(
  kind: Omit<Descriptor<T, Steps<T>>, 'key' | 'name'> & { name?: string },
): Descriptor {
  const required = kind.policies?.flatMap(({ name, isRequired }) => (isRequired ? name : [])).join(' ');
  const rights = required ? [...kind.rights, allowReadingPolicies(required)] : kind.rights;
  return { key: kindKeyOf(kind), name: kind.resource.kind, ...kind, rights };
}

/** One part of each kind that has it, in the kinds' order. */
export function loadParts<P>(
  kinds: readonly Descriptor[],
  partOf: (kind: Descriptor) => Promise<P> | undefined,
): Promise<P[]> {
  return Promise.all(kinds.flatMap((kind) => partOf(kind) ?? []));
}

export async function loadCrds(kinds: readonly Descriptor[]): Promise<CrdManifest[]> {
  return (await loadParts(kinds, ({ crds }) => crds?.())).flat();
}

/** The kinds with these names, in any letter case. All of them when no names are given. */
export function selectKinds<K extends Descriptor>(kinds: readonly K[], names?: string[]): readonly K[] {
  if (!names) return kinds;
  const known = [...new Set(kinds.map(({ name }) => name))];
  const chosen = names.map((typed) => {
    const name = matchChoice(known, typed);
    if (!name)
      throw new Error(`--kinds: unknown kind ${JSON.stringify(typed)}; choose from ${known.join(', ')}`);
    return name;
  });
  return kinds.filter(({ name }) => chosen.includes(name));
}
