import { formatDuration, timestamp } from '../../api/core/time.js';
import { readMemo } from '../../api/request.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { ExitCode } from '../exit-code.js';
import { parseReference, targetName } from '../references.js';
import { Session } from '../session.js';
import { Archive, type ArchiveOptions, attributeOf, clusterIdOf } from '../temporal/archive.js';
import { printData } from '../terminal/data.js';
import { type Line, printNote, printTable } from '../terminal/text.js';

interface Entry {
  request: string;
  what?: string;
  startedAt: string;
  requestedBy?: string;
  /** Admission has checked that name. */
  isVerified: boolean;
  outcome: string;
}

export async function history(words: string[], options: ArchiveOptions): Promise<number> {
  const target = targetName(parseReference(words));
  const session = await Session.open(options);
  const cluster = await clusterIdOf(session, options);
  return Archive.use(async (archive) => {
    const entries = new Map<string, Entry>();
    for (const run of await archive.search({ cluster, namespace: session.namespace, target })) {
      const { title, requestedBy, isVerified = false } = readMemo(run.memo);
      const short = DESCRIPTORS.find(({ resource }) => resource.kind === attributeOf(run, 'kind'))
        ?.shortNames?.[0];
      const earlier = entries.get(run.workflowId);
      // A later run that only saw the request deleted does not change how it ended.
      const outcome = attributeOf(run, 'outcome') ?? attributeOf(run, 'phase') ?? 'Pending';
      const hasEnded =
        earlier &&
        outcome === 'Deleted' &&
        ['Succeeded', 'Failed', 'Aborted', 'Cancelled'].includes(earlier.outcome);
      const first = {
        request: `${short ?? ''}/${attributeOf(run, 'name') ?? ''}`,
        what: title,
        startedAt: timestamp(run.startTime.getTime()),
        requestedBy,
        isVerified,
      };
      entries.set(run.workflowId, { ...(earlier ?? first), outcome: hasEnded ? earlier.outcome : outcome });
    }

    const nothing = `Nothing was done to ${target} in namespace ${session.namespace} in the ${formatDuration(archive.retentionMs)} that Temporal keeps`;
    if (options.output) printData([...entries.values()], options.output);
    else if (entries.size === 0) printNote(nothing);
    else printTable(['WHEN', 'REQUEST', 'OUTCOME', 'BY', 'WHAT'], [...entries.values()].map(rowOf), 'BY');
    return ExitCode.done;
  });
}

function rowOf({ startedAt, request, outcome, requestedBy, isVerified, what = '' }: Entry): Line {
  const by = requestedBy === undefined ? 'unknown' : `${requestedBy}${isVerified ? '' : ' (unverified)'}`;
  return [startedAt, request, { text: outcome, tone: outcome === 'Succeeded' ? 'good' : 'warn' }, by, what];
}
