import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { lastWrittenAt } from '../domain/core/writers.js';
import { DESCRIPTORS } from '../kinds/index.js';
import type { Session } from './session.js';
import { KIND_VIEWS, shortNamesOf } from './views/index.js';
import type { KindView, Verb } from './views/view.js';

// `KIND/NAME` or `KIND NAME`, with the kind as kubectl takes it.

const SHORT_NAMES: Record<string, string[]> = {
  'pods.v1': ['po'],
  'deployments.apps': ['deploy'],
  'statefulsets.apps': ['sts'],
  'daemonsets.apps': ['ds'],
  'clonesets.apps.kruise.io': ['clone'],
  'statefulsets.apps.kruise.io': ['asts'],
  'daemonsets.apps.kruise.io': ['daemon', 'ads'],
};

export const TARGETS = [...new Set(DESCRIPTORS.flatMap(({ targets = [] }) => targets))];

export interface Reference {
  kind: string;
  name: string;
}

export function parseReference(words: string[], defaultKind?: string): Reference {
  const parts = words.join('/').split('/');
  const [kind, name] = parts.length === 1 ? [defaultKind, parts[0]] : parts;
  if (!kind || !name || parts.length > 2)
    throw new Error(`expected KIND/NAME, not ${JSON.stringify(words.join(' '))}`);
  return { kind: kind.toLowerCase(), name };
}

/** Several for a name such as `statefulset`, with Kubernetes' own first. */
export function resourcesNamed<R extends ApiResource>(kind: string, among: R[]): R[] {
  const found = among.filter((resource) => isNamed(resource, kind));
  if (found.length > 0) return found;
  const known = new Set(among.map((resource) => resource.kind.toLowerCase()));
  throw new Error(`this command does not take a ${JSON.stringify(kind)}; it takes: ${[...known].join(', ')}`);
}

export function viewsNamed(kind: string): KindView[] {
  const found = KIND_VIEWS.filter((each) => isNamed(each.kind.resource, kind, shortNamesOf(each)));
  if (found.length > 0) return found;
  const known = new Set(
    KIND_VIEWS.map((each) => `${each.kind.resource.kind.toLowerCase()} (${shortNamesOf(each)[0] ?? ''})`),
  );
  throw new Error(`there is no kind of request ${JSON.stringify(kind)}; there are: ${[...known].join(', ')}`);
}

export function isTarget({ kind }: Reference): boolean {
  return TARGETS.some((resource) => isNamed(resource, kind));
}

/** A pod, a workload or a Cluster stands for its oldest open request, or else for its latest, of those that take `verb`. */
export async function findRequest(
  session: Session,
  reference: Reference,
  verb?: Verb,
): Promise<[KindView, KubeObject]> {
  if (isTarget(reference)) return requestFor(session, reference, verb);
  const kindViews = viewsNamed(reference.kind);
  const [resource, object] = await session.get(
    kindViews.map(({ kind }) => kind.resource),
    reference.name,
  );
  const [kindView] = kindViews.filter(({ kind }) => kind.resource === resource) as [KindView];
  return [kindView, object];
}

/** As `SandglassTarget` has it. */
export function targetName({ kind, name }: Reference): string {
  return `${resourcesNamed(kind, TARGETS)[0]?.kind ?? ''}/${name}`;
}

async function requestFor(
  session: Session,
  reference: Reference,
  verb?: Verb,
): Promise<[KindView, KubeObject]> {
  const target = targetName(reference);
  const lists = KIND_VIEWS.filter(({ kind }) => !kind.isLongLived).map(async (kindView) => {
    const objects = await session.listIfAllowed(kindView.kind.resource);
    return objects
      .filter((object) => kindView.kind.targetOf(object) === target)
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
      .map((object): [KindView, KubeObject] => [kindView, object]);
  });
  const all = (await Promise.all(lists))
    .flat()
    .sort(
      ([, a], [, b]) =>
        a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp) ||
        lastWrittenAt(a) - lastWrittenAt(b),
    );
  const steerable = all.filter(([{ verbs }]) => !verb || verbs?.[verb]);
  const open = steerable.filter(([{ kind }, object]) => !kind.summarise(object).outcome);
  const found = open.find(([{ yields }]) => !yields) ?? open[0] ?? steerable.at(-1) ?? all.at(-1);
  if (!found) throw new Error(`there is no request for ${target} in namespace ${session.namespace}`);
  return found;
}

function isNamed(
  { apiVersion, kind, plural }: ApiResource,
  typed: string,
  shortNames: string[] = [],
): boolean {
  const group = apiVersion.replace(/\/.*/, '');
  const names = [kind.toLowerCase(), plural];
  return [
    ...names,
    ...names.map((name) => `${name}.${group}`),
    ...shortNames,
    ...(SHORT_NAMES[`${plural}.${group}`] ?? []),
  ].includes(typed);
}
