import { Control } from '../../api/batch-release/wire.js';
import { isRecord } from '../../api/core/annotations.js';
import { CHANGED_BY, FIELD_MANAGER, ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import { LIMITS } from '../../api/core/limits.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { Spec } from '../../api/release-policy/wire.js';
import { OUR_FIELD_MANAGER, owns, valueAt, type Writer, writersOf } from '../core/writers.js';

const CHANGE_CAUSE = 'kubernetes.io/change-cause';

type Marks = Record<string, string | undefined>;

/** For a policy's release, where admission can read them. An edit of the policy reaches the open one. */
export function accessMarks({ access = {} }: Spec): Marks {
  const rules = Object.entries(access).flatMap(([rule, isOn]) => (isOn ? rule : []));
  return { [Control.access]: rules.length > 0 ? rules.join(',') : undefined };
}

/**
 * For the release of the workload's template: who has changed that, and why.
 * A stamp or a cause that the releases of `others`, its earlier templates, have had is left over from those.
 */
export function authorMarks(workload: KubeObject, others: KubeObject[] = []): Marks {
  const { [CHANGED_BY]: stamp, [CHANGE_CAUSE]: stated } = workload.metadata.annotations ?? {};
  const cause = stated?.slice(0, LIMITS.reasonCharacters);
  const seen = { [CHANGED_BY]: stamp?.split('\t', 2).join('\t'), [CHANGE_CAUSE]: cause };
  const isLeftOver = (key: keyof typeof seen): boolean =>
    others.some(({ metadata }) => metadata.annotations?.[key] === seen[key]);

  const [user, version, ...words] = stamp?.split('\t') ?? [];
  if (user && version && !isLeftOver(CHANGED_BY))
    return { ...seen, [ON_BEHALF_OF]: user, [REASON]: words.join(' ') || undefined };

  const writers = writersOf(workload).filter(({ manager }) => manager !== OUR_FIELD_MANAGER);
  const author = writers.find((writer) => owns(writer, 'spec.template'));
  const isFresh = writers.some((writer) => ownsCause(writer) && (writer.time ?? '') >= (author?.time ?? ''));
  return {
    ...seen,
    [ON_BEHALF_OF]: author?.manager && FIELD_MANAGER + author.manager,
    [REASON]: isFresh && !isLeftOver(CHANGE_CAUSE) ? cause : undefined,
  };
}

function ownsCause({ fieldsV1 }: Writer): boolean {
  const annotations = valueAt(fieldsV1, 'f:metadata.f:annotations');
  return isRecord(annotations) && `f:${CHANGE_CAUSE}` in annotations;
}
