import { type Change, edit, mark } from '../../../api/core/change.js';
import { LIMITS, overLimit } from '../../../api/core/limits.js';
import { SECOND } from '../../../api/core/time.js';
import { Annotation, type OpsRequest } from '../../../api/ops-request/wire.js';
import { commaList, dependenciesOf, isFinal } from '../lifecycle.js';
import { unfinishedDependencies } from '../queue-members.js';
import { cancelledByController, refused } from '../status.js';
import { type Context, end, note, type OpsDecision, recordOf, type Wait } from './context.js';

/** Requests that are applied together arrive one by one, and not always a dependency first. */
const TIME_TO_APPEAR_MS = 3 * SECOND;

/** A decision if the request ends, or has something to write first. `undefined` once every dependency has succeeded. */
export function checkDependencies(step: Context, all: OpsRequest[]): OpsDecision | Wait | undefined {
  const { object, state, observed, now } = step;
  const field = `annotation ${Annotation.dependsOn}`;
  const excess = overLimit(field, dependenciesOf(object).length, LIMITS.dependencies);
  if (excess) return end(step, refused(excess));
  if (unfinishedDependencies(object, all).includes(object.metadata.name))
    return end(step, refused(`${field}: the request depends on itself, directly or through others`));

  const { met = [], seenAt } = recordOf(step);
  const changes: Change[] = [];
  const succeeded: string[] = [];
  let wait: Wait | undefined;
  for (const name of dependenciesOf(object).filter((each) => !met.includes(each))) {
    const dependency = all.find(({ metadata }) => metadata.name === name);
    if (!dependency) {
      const until = seenAt + TIME_TO_APPEAR_MS;
      if (now >= until)
        return { changes, ...end(step, refused(`${field}: there is no OpsRequest "${name}"`)) };
      wait = { waitingFor: `request ${name} to exist`, until };
      continue;
    }
    changes.push(...edit(observed.dialect.requests, dependency, (copy) => addDependent(copy, object)));
    const phase = dependency.status?.phase ?? '';
    if (phase === 'Succeed') succeeded.push(name);
    else if (isFinal(dependency)) {
      const message = `Cancelled, because request ${name}, which it depends on, is ${phase}`;
      return { changes, ...end(step, cancelledByController(message)) };
    } else wait ??= { waitingFor: `request ${name} to succeed` };
  }
  if (succeeded.length > 0) note(step, { met: [...met, ...succeeded] });
  else if (!step.needs(changes)) return wait;
  return { changes, state, result: { stage: 'Valid' }, next: 'again' };
}

function addDependent(dependency: OpsRequest, { metadata: { name } }: OpsRequest): void {
  const dependents = new Set(commaList(dependency.metadata.annotations?.[Annotation.dependents])).add(name);
  mark(dependency, 'annotations', { [Annotation.dependents]: [...dependents].join(',') });
}
