import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { didYouMean } from '../api/core/names.js';
import { kindKeyOf } from '../api/request.js';
import { lastWrittenAt } from '../domain/core/writers.js';
import { DESCRIPTORS } from '../kinds/index.js';
import { isInstalled } from '../kube/discovery.js';
import { ignoring } from '../kube/errors.js';
import type { Session } from './session.js';
import { printNote } from './terminal/text.js';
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

/** What `history` and `unstick` take. */
export const SUBJECTS = [
  ...TARGETS,
  ...KIND_VIEWS.flatMap((each) => (each.isTarget ? each.kind.resource : [])),
];

export interface Reference {
  kind: string;
  name: string;
}

type Request = [KindView, KubeObject];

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
  throw new Error(
    `this command does not take a ${JSON.stringify(kind)}; it takes: ${[...known].join(', ')}${didYouMean([...known], kind)}`,
  );
}

export function viewsNamed(kind: string): KindView[] {
  return viewsOrNearest(kind, []);
}

function viewsOrNearest(kind: string, alsoKnown: string[]): KindView[] {
  const found = KIND_VIEWS.filter((each) => isNamed(each.kind.resource, kind));
  if (found.length > 0) return found;
  const known = new Set(
    KIND_VIEWS.map((each) => `${each.kind.resource.kind.toLowerCase()} (${shortNamesOf(each)[0] ?? ''})`),
  );
  const names = KIND_VIEWS.flatMap((each) => [
    each.kind.resource.kind.toLowerCase(),
    ...shortNamesOf(each).slice(0, 1),
  ]);
  const nearest = didYouMean([...names, ...alsoKnown], kind);
  throw new Error(
    `there is no kind of request ${JSON.stringify(kind)}; there are: ${[...known].join(', ')}${nearest}`,
  );
}

export function isTarget({ kind }: Reference): boolean {
  return TARGETS.some((resource) => isNamed(resource, kind));
}

/**
 * A pod, a workload or a Cluster stands for its oldest open request, or else for its latest, of those that take the verb.
 * With no `purpose`, it is only to be looked at.
 */
export async function findRequest(
  session: Session,
  reference: Reference,
  purpose?: Verb | 'follow',
): Promise<Request> {
  if (isTarget(reference)) return requestFor(session, reference, purpose === 'follow' ? undefined : purpose);
  const kindViews = viewsOrNearest(
    reference.kind,
    TARGETS.map(({ kind }) => kind.toLowerCase()),
  );
  const [resource, object] = await session.get(
    kindViews.map(({ kind }) => kind.resource),
    reference.name,
  );
  const [kindView] = kindViews.filter(({ kind }) => kind.resource === resource) as [KindView];
  return (await kindView.standsFor?.(object, session.kube, purpose !== undefined)) ?? [kindView, object];
}

/** As `SandglassTarget` has it. */
export function targetName({ kind, name }: Reference): string {
  return `${resourcesNamed(kind, SUBJECTS)[0]?.kind ?? ''}/${name}`;
}

/** Those of every kind in the namespace, oldest first, and the kinds for such a target that the user may not list. */
export async function listRequests(
  session: Session,
  reference: Reference,
): Promise<{ requests: Request[]; hidden: string[] }> {
  const hidden = new Set<string>();
  const lists = KIND_VIEWS.filter(({ kind }) => kind.resource.namespaced).map(async (kindView) => {
    const { resource } = kindView.kind;
    const objects = await ignoring(session.list(resource), 'Forbidden');
    const { targets = [] } = DESCRIPTORS.find(({ key }) => key === kindKeyOf(kindView.kind)) ?? {};
    const matters = isTarget(reference)
      ? targets.some((each) => isNamed(each, reference.kind))
      : (kindView.isTarget ?? kindView.isPart);
    // A kind that is not installed is forbidden too.
    if (!objects && matters && (await isInstalled(session.kube, resource))) hidden.add(resource.plural);
    return (objects ?? [])
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
      .map((object): Request => [kindView, object]);
  });
  const requests = (await Promise.all(lists))
    .flat()
    .sort(
      ([, a], [, b]) =>
        a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp) ||
        lastWrittenAt(a) - lastWrittenAt(b),
    );
  return { requests, hidden: [...hidden].sort() };
}

export function mayNotList(hidden: string[], { namespace }: Session): string {
  return `you may not list ${hidden.join(', ')} in namespace ${namespace}`;
}

/** " (did you mean web?)", among the targets of these requests. */
export function nearestTarget(requests: Request[], target: string): string {
  const prefix = target.slice(0, target.indexOf('/') + 1);
  const names = requests
    .map(([{ kind }, object]) => kind.targetOf(object))
    .flatMap((each) => (each.startsWith(prefix) ? each.slice(prefix.length) : []));
  const typed = target.slice(prefix.length);
  return names.includes(typed) ? '' : didYouMean(names, typed);
}

async function requestFor(session: Session, reference: Reference, verb?: Verb): Promise<Request> {
  const target = targetName(reference);
  const { requests, hidden } = await listRequests(session, reference);
  const all = requests.filter(([{ kind }, object]) => !kind.isLongLived && kind.targetOf(object) === target);
  const steerable = all.filter(([{ verbs }]) => !verb || verbs?.[verb]);
  const open = steerable.filter(([{ kind }, object]) => !kind.summarise(object).outcome);
  const found = open.find(([{ yields }]) => !yields) ?? open[0] ?? steerable.at(-1) ?? all.at(-1);
  if (!found)
    throw new Error(
      hidden.length > 0
        ? `cannot look for a request for ${target}: ${mayNotList(hidden, session)}`
        : `there is no request for ${target} in namespace ${session.namespace}${nearestTarget(requests, target)}`,
    );
  if (hidden.length > 0) printNote(`It may have another request: ${mayNotList(hidden, session)}`);
  return found;
}

function isNamed({ apiVersion, kind, plural }: ApiResource, typed: string): boolean {
  const { shortNames = [] } =
    DESCRIPTORS.find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind) ?? {};
  const group = apiVersion.replace(/\/.*/, '');
  const names = [kind.toLowerCase(), plural];
  return [
    ...names,
    ...names.map((name) => `${name}.${group}`),
    ...shortNames,
    ...(SHORT_NAMES[`${plural}.${group}`] ?? []),
  ].includes(typed);
}
