import { keyOf, type KubeObject } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { kindKeyOf, type RequestKind } from '../../api/request.js';
import { ignoring } from '../../kube/errors.js';
import { KIND_VIEWS } from '../views/index.js';
import { type CheckResult, failed, ok, type Operator, some, unchecked, warning } from './check.js';
import type { Scope } from './scope.js';

/** Upstream's controller may serve what we do not, and needs a moment to show it. */
const NOTICED_WITHIN_MS = 5 * SECOND;
/** Longer than a change of leader takes. */
const TAKEN_WITHIN_MS = 30 * SECOND;

const FIX = "Add it to the chart's kinds, kubeblocks.dialects or namespaces, or delete the request";

/** `operators` are all that run, or `undefined` for a user who may not see them. */
export async function checkRequests(scope: Scope, operators: Operator[] | undefined): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const { kind } of KIND_VIEWS) {
    const now = scope.kube.now();
    const problemWith = (object: KubeObject): CheckResult | undefined =>
      problemOf(kind, object, operators, now);
    const found = await ignoring(
      scope.list(kind.resource, (object) => problemWith(object) !== undefined),
      'Forbidden',
    );
    if (!found) results.push(unchecked(`you may not list ${kind.resource.plural} in ${scope.where}`));
    const byProblem = new Map<string, [CheckResult, string[]]>();
    for (const object of found ?? []) {
      const problem = problemWith(object);
      if (!problem) continue;
      const entry = byProblem.get(problem.message) ?? [problem, []];
      entry[1].push(keyOf(object.metadata));
      byProblem.set(problem.message, entry);
    }
    for (const [problem, names] of byProblem.values())
      results.push({ ...problem, message: `${kind.resource.kind} ${some(names)}: ${problem.message}` });
  }
  return results.length > 0 ? results : [ok(`none in ${scope.where} lacks a controller`)];
}

export function problemOf(
  kind: RequestKind,
  object: KubeObject & { status?: object },
  operators: Pick<Operator, 'kinds' | 'namespaces'>[] | undefined,
  now: number,
): CheckResult | undefined {
  if (!kind.hasWork(object)) return undefined;
  const { namespace = kind.homeOf?.(object), creationTimestamp } = object.metadata;
  const untouchedMs = Object.keys(object.status ?? {}).length === 0 ? now - Date.parse(creationTimestamp) : 0;
  const isNeglected = untouchedMs > TAKEN_WITHIN_MS;
  const neglect = 'nothing has taken it';
  if (!operators)
    return isNeglected
      ? failed(
          neglect,
          'Ask an administrator to run sandglass doctor: its kind or namespace may not be served',
        )
      : undefined;

  const ofKind = operators.filter(({ kinds }) => kinds.includes(kindKeyOf(kind)));
  if (ofKind.some(({ namespaces }) => namespace === undefined || (namespaces?.includes(namespace) ?? true)))
    return isNeglected ? warning(`it is served, but ${neglect}`, "Read the operator's log") : undefined;
  const isOnlyOurs = kind.resource.apiVersion.startsWith('sandglass.dev/') && !kind.summarise(object).outcome;
  if (!isOnlyOurs && untouchedMs <= NOTICED_WITHIN_MS) return undefined;
  return failed(`no running operator serves its ${ofKind.length > 0 ? 'namespace' : 'kind'}`, FIX);
}
