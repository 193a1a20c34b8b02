import { controllerOf } from '../../api/core/meta.js';
import { namespaces } from '../../api/core/objects.js';
import { formatDuration } from '../../api/core/time.js';
import { AUTHOR_PROOF, LOG_PROOF, TEMPLATE_STAMP } from '../../kinds/access.js';
import { ignoring, messageOf } from '../../kube/errors.js';
import { stateOf } from '../admission.js';
import { ExitCode } from '../exit-code.js';
import { entriesOf, type Entry, type Kept, type Proofs } from '../history/entries.js';
import type { Recollection } from '../history/remembered.js';
import {
  isTarget,
  listRequests,
  mayNotList,
  nearestTarget,
  parseReference,
  targetName,
} from '../references.js';
import { Session } from '../session.js';
import type { ArchiveOptions } from '../temporal/archive.js';
import { printData } from '../terminal/data.js';
import { type Line, printNote, printTable } from '../terminal/text.js';
import { nameOf } from '../views/index.js';

const UNPROVED: Proofs = { author: Infinity, log: Infinity, template: Infinity };

export async function history(words: string[], options: ArchiveOptions): Promise<number> {
  const reference = parseReference(words);
  const target = targetName(reference);
  const session = await Session.open(options);
  const [{ requests, hidden }, proofs, recalled] = await Promise.all([
    listRequests(session, reference),
    ignoring(proofsOf(session), 'Forbidden'),
    fromTemporal(session, target, options).catch(messageOf),
  ]);
  const all = requests.map(([view, object]): Kept => ({
    name: nameOf(view, object),
    kind: view.kind,
    object,
    asAction: view.asAction?.(object),
  }));
  const own = all.filter(
    ({ kind, object }) =>
      kind.targetOf(object) === target || `${kind.resource.kind}/${object.metadata.name}` === target,
  );
  // What a request for a pod, a workload or a Cluster makes is in the history of its own target.
  const owners = new Set(isTarget(reference) ? [] : own.map(({ object }) => object.metadata.uid));
  const shown = all.filter((each) => own.includes(each) || owners.has(controllerOf(each.object)?.uid ?? ''));
  const isRecalled = typeof recalled !== 'string';
  const entries = entriesOf(all, shown, isRecalled ? recalled.runs : [], proofs ?? UNPROVED);

  if (entries.length === 0 && hidden.length > 0)
    throw new Error(`cannot tell what was done to ${target}: ${mayNotList(hidden, session)}`);
  if (hidden.length > 0) printNote(`Some may be left out: ${mayNotList(hidden, session)}`);
  if (!isRecalled) printNote(`Requests that have been deleted are left out: ${recalled}`);
  if (!proofs && entries.length > 0)
    printNote('Names may show as unverified, since you may not read the admission policies');

  if (options.output) printData(entries, options.output);
  else if (entries.length > 0) printEntries(entries);
  else {
    const where = `${target} in namespace ${session.namespace}`;
    const nothing = isRecalled
      ? `Nothing was done to ${where} in the ${formatDuration(recalled.retentionMs)} that Temporal keeps`
      : `No request for ${where} is kept`;
    printNote(nothing + nearestTarget(requests, target));
  }
  return ExitCode.done;
}

async function proofsOf({ kube }: Session): Promise<Proofs> {
  const [author, log, template] = await Promise.all([
    stateOf(kube, AUTHOR_PROOF),
    stateOf(kube, LOG_PROOF),
    stateOf(kube, TEMPLATE_STAMP),
  ]);
  return { author: author.since, log: log.since, template: template.since };
}

/** Temporal's client is slow to load, and of no use to a team that cannot name its cluster. */
async function fromTemporal(
  { kube, namespace }: Session,
  target: string,
  { clusterId }: ArchiveOptions,
): Promise<Recollection> {
  const cluster =
    clusterId ?? (await ignoring(kube.get(namespaces, { name: 'kube-system' }), 'Forbidden'))?.metadata.uid;
  if (cluster === undefined)
    throw new Error(
      'only Temporal has them, and asking it takes --cluster-id or the right to read namespace kube-system',
    );
  return (await import('../history/remembered.js')).recall({ cluster, namespace, target });
}

function printEntries(entries: Entry[]): void {
  const hasReasons = entries.some(({ reason }) => reason);
  const header = ['WHEN', 'REQUEST', 'OUTCOME', 'BY', 'WHAT', ...(hasReasons ? ['WHY'] : [])];
  printTable(header, entries.map(rowOf), hasReasons ? 'WHAT' : 'BY');
}

function rowOf(entry: Entry): Line {
  const {
    startedAt = '-',
    request,
    action,
    outcome,
    requestedBy,
    isVerified,
    what,
    change,
    reason = '',
  } = entry;
  const by = requestedBy === undefined ? 'unknown' : `${requestedBy}${isVerified ? '' : ' (unverified)'}`;
  const done = (action === 'start' ? [what, change] : [action, what]).filter(Boolean).join(' · ');
  return [
    startedAt,
    request,
    { text: outcome || '-', tone: outcome === 'Succeeded' ? 'good' : 'warn' },
    by,
    done,
    reason,
  ];
}
