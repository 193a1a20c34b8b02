import { mark } from '../../api/core/change.js';
import { LIMITS, overLimit } from '../../api/core/limits.js';
import { SECOND } from '../../api/core/time.js';
import { Annotation, type OpsRequest } from '../../api/ops-request/wire.js';
import { commaList, dependenciesOf, isFinal } from '../../domain/ops-request/lifecycle.js';
import { unfinishedDependencies } from '../../domain/ops-request/queue-members.js';
import { cancelledByController, type Ending, refused } from '../../domain/ops-request/status.js';
import { Subject } from './subject.js';

/** Requests that are applied together arrive one by one, and not always a dependency first. */
const TIME_TO_APPEAR_MS = 3 * SECOND;

export interface Wait {
  waitingFor: string;
  until?: number;
}

/** `undefined` once every dependency has succeeded. */
export async function checkDependencies(
  subject: Subject,
  all: OpsRequest[],
): Promise<Ending | Wait | undefined> {
  const field = `annotation ${Annotation.dependsOn}`;
  const excess = overLimit(field, dependenciesOf(subject.request).length, LIMITS.dependencies);
  if (excess) return refused(excess);
  if (unfinishedDependencies(subject.request, all).includes(subject.name)) {
    return refused(`${field}: the request depends on itself, directly or through others`);
  }
  let wait: Wait | undefined;
  for (const name of dependenciesOf(subject.request)) {
    const { met = [], seenAt } = subject.record;
    if (met.includes(name)) continue;
    const dependency = all.find(({ metadata }) => metadata.name === name);
    if (!dependency) {
      const until = seenAt + TIME_TO_APPEAR_MS;
      if (subject.context.now >= until) return refused(`${field}: there is no OpsRequest "${name}"`);
      wait = { waitingFor: `request ${name} to exist`, until };
      continue;
    }

    await new Subject(subject.context, dependency).editMetadata((copy) => {
      const dependents = new Set(commaList(copy.metadata.annotations?.[Annotation.dependents])).add(
        subject.name,
      );
      mark(copy, 'annotations', { [Annotation.dependents]: [...dependents].join(',') });
    });
    const phase = dependency.status?.phase;
    if (phase === 'Succeed') await subject.note({ met: [...met, name] });
    else if (isFinal(dependency))
      return cancelledByController(
        `Cancelled, because request ${name}, which it depends on, is ${phase ?? ''}`,
      );
    else wait ??= { waitingFor: `request ${name} to succeed` };
  }
  return wait;
}
