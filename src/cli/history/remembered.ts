import { SECOND } from '../../api/core/time.js';
import { OUTCOMES, readMemo } from '../../api/request.js';
import { Archive, attributeOf } from '../temporal/archive.js';
import { KIND_VIEWS, shortNamesOf } from '../views/index.js';
import type { Remembered } from './entries.js';

/** The objects tell most of it, so Temporal is not waited for long. */
const PATIENCE_MS = 3 * SECOND;

export interface Recollection {
  runs: Remembered[];
  retentionMs: number;
}

/** The requests for a target that Temporal still has runs of. */
export function recall(where: { cluster: string; namespace: string; target: string }): Promise<Recollection> {
  return Archive.use(async (archive) => {
    const requests = new Map<string, Remembered>();
    for (const run of await archive.search(where)) {
      const kindView = KIND_VIEWS.find(({ kind }) => kind.resource.kind === attributeOf(run, 'kind'));
      if (!kindView || kindView.kind.isLongLived) continue;
      const { workflowId } = run;
      const earlier = requests.get(workflowId);
      const outcome = attributeOf(run, 'outcome') ?? attributeOf(run, 'phase') ?? 'Pending';
      // A later run that only saw the request deleted does not change how it ended.
      if (outcome === 'Deleted' && OUTCOMES.some((each) => each === earlier?.outcome)) continue;
      const name = `${shortNamesOf(kindView)[0] ?? ''}/${attributeOf(run, 'name') ?? ''}`;
      const first = { name, workflowId, startedAt: run.startTime.getTime(), memo: readMemo(run.memo) };
      requests.set(workflowId, { ...(earlier ?? first), outcome });
    }
    return { runs: [...requests.values()], retentionMs: archive.retentionMs };
  }, PATIENCE_MS);
}
