import { RouteMark } from '../../api/batch-release/traffic.js';
import { mark } from '../../api/core/change.js';
import { overLimit } from '../../api/core/limits.js';
import {
  type BackendRef,
  type GatewayRoute,
  type Reference,
  ROUTE_LIMITS,
  type RouteMatch,
  type RouteRule,
} from '../../api/gateway.js';

// How a route's references to one Service become references to ours, and back. Nothing else in it is touched.

/** Tells a rule that we added from the user's. Its backend is alone, so the weight means nothing else. */
const ADDED = ROUTE_LIMITS.weight;

/** By the names of our Services. */
export interface Split {
  main: string;
  canary?: { name: string; weight: number; matches?: RouteMatch[] };
}

export interface Rewrite {
  /** The user's Service. */
  service: string;
  /** With none, the route is the user's again. */
  split?: Split;
  /** Our Services, for a route that has lost its annotations. */
  own?: string[];
}

/** As its annotations have it, which leaves out the matches. */
export function splitOn({ metadata: { annotations = {} } }: GatewayRoute): Split | undefined {
  const [main, name] = [annotations[RouteMark.main], annotations[RouteMark.canary]];
  if (main === undefined) return undefined;
  return {
    main,
    canary: name === undefined ? undefined : { name, weight: Number(annotations[RouteMark.weight]) },
  };
}

/** Edits the route in place. It starts from the live rules, so that whatever the user has changed stays. */
export function rewrite(route: GatewayRoute, { service, split, own }: Rewrite): void {
  const rules = userRules(route, service, own);
  if (route.spec.rules)
    route.spec.rules = split ? splitRules(rules, refersTo(route, [service]), split) : rules;
  mark(route, 'annotations', {
    [RouteMark.service]: split && service,
    [RouteMark.main]: split?.main,
    [RouteMark.canary]: split?.canary?.name,
    [RouteMark.weight]: split?.canary && String(split.canary.weight),
  });
}

export function refersTo({ metadata }: GatewayRoute, services: string[]): (ref: Reference) => boolean {
  return ({ group = '', kind = 'Service', namespace = metadata.namespace, name }) =>
    group === '' && kind === 'Service' && namespace === metadata.namespace && services.includes(name);
}

export function backendsOf(route: GatewayRoute, services: string[]): BackendRef[] {
  return (route.spec.rules ?? [])
    .flatMap(({ backendRefs = [] }) => backendRefs)
    .filter(refersTo(route, services));
}

export function servicesOf(split: Split | undefined): string[] {
  return [split?.main, split?.canary?.name].filter((name) => name !== undefined);
}

/** Why the route cannot carry a canary with these matches, as a predicate. */
export function misfit(
  route: GatewayRoute,
  { service, own }: Rewrite,
  matches?: RouteMatch[],
): string | undefined {
  const [plain, isUsers] = [userRules(route, service, own), refersTo(route, [service])];
  const naming = plain.filter(({ backendRefs }) => backendRefs?.some(isUsers));
  if (naming.length === 0) return `has no backendRef to Service ${service}`;
  const named = matches && naming.find(({ name }) => name !== undefined);
  if (named)
    return `has the named rule ${named.name ?? ''}: its copy for traffic.match would escape any policy that is attached to that name`;

  const rules = splitRules(plain, isUsers, { main: service, canary: { name: service, weight: 0, matches } });
  const all = rules.flatMap((rule) => rule.matches ?? []);
  const most = (sizes: (number | undefined)[]): number => Math.max(0, ...sizes.map((size = 0) => size));
  const weights = rules.flatMap(({ backendRefs = [] }) => backendRefs.map(weightOf));
  const excess =
    overLimit('spec', rules.length, ROUTE_LIMITS.rules, 'rules') ??
    overLimit('spec', all.length, ROUTE_LIMITS.matches, 'matches') ??
    overLimit(
      'a rule',
      most(rules.map((rule) => rule.backendRefs?.length)),
      ROUTE_LIMITS.backends,
      'backendRefs',
    ) ??
    overLimit(
      'a rule',
      most(rules.map((rule) => rule.matches?.length)),
      ROUTE_LIMITS.matchesOfRule,
      'matches',
    ) ??
    overLimit('a match', most(all.map((match) => match.headers?.length)), ROUTE_LIMITS.headers, 'headers') ??
    overLimit('a backendRef', most(weights), ROUTE_LIMITS.weight, 'as its weight');
  return excess && `is full: with the canary, ${excess}`;
}

function userRules(route: GatewayRoute, service: string, own: string[] = []): RouteRule[] {
  const isOurs = refersTo(route, [...own, ...servicesOf(splitOn(route))]);
  const isAdded = ({ backendRefs: [first, ...more] = [] }: RouteRule): boolean =>
    first?.weight === ADDED && isOurs(first) && more.length === 0;
  return (route.spec.rules ?? [])
    .filter((rule) => !isAdded(rule))
    .map((rule) =>
      rule.backendRefs?.some(isOurs)
        ? { ...rule, backendRefs: joined(rule.backendRefs, isOurs, service) }
        : rule,
    );
}

function joined(refs: BackendRef[], isOurs: (ref: Reference) => boolean, service: string): BackendRef[] {
  const single: BackendRef[] = [];
  for (const ref of refs) {
    const last = single.at(-1);
    const isPair = last && isOurs(last) && isOurs(ref) && last.name !== ref.name && last.port === ref.port;
    if (isPair) last.weight = weightOf(last) + weightOf(ref);
    else single.push({ ...ref });
  }
  // A weight that was edited meanwhile may not divide, and then keeps its proportion.
  const divides = single.length < refs.length && single.every((ref) => weightOf(ref) % 100 === 0);
  return single.map((ref) => ({
    ...ref,
    ...(isOurs(ref) && { name: service }),
    ...(divides && { weight: weightOf(ref) / 100 }),
  }));
}

function splitRules(rules: RouteRule[], isUsers: (ref: Reference) => boolean, split: Split): RouteRule[] {
  const { main, canary } = split;
  const parts = (ref: BackendRef): BackendRef[] => {
    if (!canary) return [isUsers(ref) ? { ...ref, name: main } : ref];
    const part = (name: string, percent: number): BackendRef => ({
      ...ref,
      name,
      weight: weightOf(ref) * percent,
    });
    return isUsers(ref)
      ? [part(main, 100 - canary.weight), part(canary.name, canary.weight)]
      : [part(ref.name, 100)];
  };
  const added = rules.flatMap((rule) => {
    // A reference of weight 0 is switched off, and no header may open it.
    const ref = rule.backendRefs?.find((each) => isUsers(each) && weightOf(each) > 0);
    const matches = narrowed(rule.matches?.length ? rule.matches : [{}], canary?.matches ?? []);
    if (!ref || !canary || matches.length === 0 || rule.name !== undefined) return [];
    return [{ ...rule, matches, backendRefs: [{ ...ref, name: canary.name, weight: ADDED }] }];
  });
  return [
    ...rules.map((rule) =>
      rule.backendRefs?.some(isUsers) ? { ...rule, backendRefs: rule.backendRefs.flatMap(parts) } : rule,
    ),
    ...added,
  ];
}

/** A match may name a header only once, so one that the rule has already is not asked for again. */
function narrowed(own: RouteMatch[], ours: RouteMatch[]): RouteMatch[] {
  return own.flatMap((match) =>
    ours.flatMap(({ headers = [] }) => {
      const taken = match.headers ?? [];
      const clashes = headers.some(({ name }) =>
        taken.some((each) => each.name.toLowerCase() === name.toLowerCase()),
      );
      return clashes
        ? []
        : [{ ...match, headers: [...taken, ...headers.map((header) => ({ type: 'Exact', ...header }))] }];
    }),
  );
}

function weightOf({ weight = 1 }: BackendRef): number {
  return weight;
}
