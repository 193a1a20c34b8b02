import { REQUESTED_BY } from '../../api/core/annotations.js';
import { ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import type { KubeObject, LabelSelector } from '../../api/core/meta.js';
import { formatDuration } from '../../api/core/time.js';
import { isSelected, selecting } from '../../domain/core/selector.js';
import { hasReason, ignoring } from '../../kube/errors.js';
import { Reflector } from '../../kube/reflector.js';
import { shutdownSignal } from '../../operator/shutdown.js';
import { ExitCode } from '../exit-code.js';
import { viewsNamed } from '../references.js';
import { Session, type UserOptions } from '../session.js';
import { type Format, printData } from '../terminal/data.js';
import { reasonOf, toneOf } from '../terminal/screen.js';
import { type Line, printNote, Table } from '../terminal/text.js';
import { headlineOf, KIND_VIEWS } from '../views/index.js';
import type { Headline, KindView } from '../views/view.js';

interface ListOptions extends Omit<UserOptions, 'output'> {
  allNamespaces?: boolean;
  output?: Format | 'wide';
  selector?: LabelSelector;
  watch?: boolean;
}

interface Entry extends Headline {
  requestedBy?: string;
  onBehalfOf?: string;
  reason?: string;
}

interface Listing {
  session: Session;
  /** `undefined` for all. */
  namespace?: string;
  isShown: (object: KubeObject) => boolean;
}

export async function list(kinds: string[], options: ListOptions): Promise<number> {
  const { output, selector, watch } = options;
  const named = kinds.flatMap((each) => each.toLowerCase().split(',')).flatMap(viewsNamed);
  const isAskedFor = named.length > 0 || selector !== undefined;
  const kindViews =
    named.length > 0 ? [...new Set(named)] : KIND_VIEWS.filter(({ isPart }) => isAskedFor || !isPart);
  const childLabels = isAskedFor ? [] : KIND_VIEWS.flatMap(({ childLabel }) => childLabel ?? []);
  const session = await Session.open({ ...options, output: undefined });
  const { kube } = session;
  const namespace = options.allNamespaces ? undefined : session.namespace;
  const isShown = (object: KubeObject): boolean =>
    isSelected(object, selector ?? {}) &&
    childLabels.every((label) => object.metadata.labels?.[label] === undefined);

  const hidden: KindView[] = [];
  const lists = kindViews.map(async (kindView): Promise<[string, Entry][]> => {
    try {
      const listing = kube.list(kindView.kind.resource, { namespace, ...selecting(selector) });
      const objects = (await ignoring(listing, 'ResourceAbsent')) ?? [];
      return objects.filter(isShown).map((object) => [object.metadata.uid, entryOf(kindView, object)]);
    } catch (error) {
      if (!hasReason(error, 'Forbidden') || hidden.push(kindView) === kindViews.length) throw error;
      return [];
    }
  });
  const known = new Map((await Promise.all(lists)).flat());
  const entries = [...known.values()].sort(
    (a, b) => (a.namespace ?? '').localeCompare(b.namespace ?? '') || a.createdAt.localeCompare(b.createdAt),
  );
  if (hidden.length > 0) {
    const names = new Set(hidden.map(({ kind }) => kind.resource.kind));
    printNote(`Left out, since you may not list them: ${[...names].sort().join(', ')}`);
  }

  const show = printerFor(options, () => kube.now());
  if (entries.length > 0 || (output && output !== 'wide')) show(entries);
  else {
    const where = namespace ? `namespace ${namespace}` : 'any namespace';
    printNote(
      `There is no request${selector ? ' with these labels' : ''}${hidden.length > 0 ? ' that you may list' : ''} in ${where}`,
    );
  }
  if (!watch) return ExitCode.done;
  const signal = shutdownSignal();
  const readable = kindViews.filter((each) => !hidden.includes(each));
  await Promise.all(
    readable.map((each) => changesOf(each, { session, namespace, isShown }, known, show).run(signal)),
  );
  return ExitCode.interrupted;
}

/** Shows each request that comes to differ from what is `known`, by UID. */
function changesOf(
  kindView: KindView,
  { session: { kube }, namespace, isShown }: Listing,
  known: Map<string, Entry>,
  show: (entries: Entry[]) => void,
): Reflector<KubeObject> {
  const sink = {
    put(object: KubeObject): void {
      const [{ uid }, entry] = [object.metadata, entryOf(kindView, object)];
      if (!isShown(object)) known.delete(uid);
      else if (JSON.stringify(entry) !== JSON.stringify(known.get(uid))) {
        known.set(uid, entry);
        show([entry]);
      }
    },
    remove(uid: string): void {
      const last = known.get(uid);
      known.delete(uid);
      if (last && !last.outcome)
        show([{ ...last, phase: 'Deleted', outcome: 'Deleted', message: undefined }]);
    },
  };
  const log = { info: () => undefined, warn: printNote, error: () => undefined };
  // With no selector, since the API server reports a request that loses its label as deleted.
  return new Reflector({ kube, resource: kindView.kind.resource, selection: { namespace }, sink, log });
}

function entryOf(kindView: KindView, object: KubeObject): Entry {
  const { annotations = {} } = object.metadata;
  return {
    ...headlineOf(kindView, object),
    requestedBy: annotations[REQUESTED_BY],
    onBehalfOf: annotations[ON_BEHALF_OF],
    reason: annotations[REASON],
  };
}

function printerFor(
  { output, watch, allNamespaces }: ListOptions,
  now: () => number,
): (entries: Entry[]) => void {
  if (output === 'json' || output === 'yaml')
    return (entries) => {
      for (const document of watch ? entries : [entries]) {
        if (watch && output === 'yaml') process.stdout.write('---\n');
        printData(document, output);
      }
    };
  const omitted = [...(allNamespaces ? [] : ['NAMESPACE']), ...(output ? [] : ['BY', 'CHANGE'])];
  const columns = Object.entries(COLUMNS).filter(([title]) => !omitted.includes(title));
  const table = new Table(
    columns.map(([title]) => title),
    'TARGET',
  );
  return (entries) => table.print(entries.map((entry) => columns.map(([, cell]) => cell(entry, now()))));
}

const COLUMNS: Record<string, (entry: Entry, now: number) => Line[number]> = {
  NAMESPACE: ({ namespace = '' }) => namespace,
  REQUEST: ({ name }) => name,
  TARGET: ({ target }) => target,
  PHASE: (entry) => ({ text: entry.outcome ?? entry.phase, tone: toneOf(entry) }),
  DONE: ({ progress }) => (progress ? `${progress.done}/${progress.total}` : '-'),
  AGE: ({ createdAt }, now) => formatDuration(now - Date.parse(createdAt)),
  BY: ({ onBehalfOf, requestedBy }) => onBehalfOf ?? requestedBy ?? '-',
  CHANGE: ({ change = '-' }) => change,
  MESSAGE: (entry) =>
    entry.outcome === 'Succeeded' ? '' : [reasonOf(entry), entry.message].filter(Boolean).join(': '),
};
