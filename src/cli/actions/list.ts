import { formatDuration } from '../../api/core/time.js';
import { hasReason, ignoring } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import { viewsNamed } from '../references.js';
import { Session, type UserOptions } from '../session.js';
import { printData } from '../terminal/data.js';
import { toneOf } from '../terminal/screen.js';
import { type Line, printNote, printTable } from '../terminal/text.js';
import { headlineOf, KIND_VIEWS } from '../views/index.js';
import type { Headline } from '../views/view.js';

interface ListOptions extends UserOptions {
  allNamespaces?: boolean;
}

export async function list(kinds: string[], options: ListOptions): Promise<number> {
  const named = kinds.flatMap((each) => each.toLowerCase().split(',')).flatMap(viewsNamed);
  const kindViews = named.length > 0 ? [...new Set(named)] : KIND_VIEWS;
  const childLabels = named.length > 0 ? [] : KIND_VIEWS.flatMap(({ childLabel }) => childLabel ?? []);
  const session = await Session.open(options);
  const { kube } = session;
  const namespace = options.allNamespaces ? undefined : session.namespace;

  const hidden: string[] = [];
  const lists = kindViews.map(async (kindView): Promise<Headline[]> => {
    const { resource } = kindView.kind;
    try {
      const objects = (await ignoring(kube.list(resource, { namespace }), 'ResourceAbsent')) ?? [];
      return objects
        .filter(({ metadata }) => childLabels.every((label) => metadata.labels?.[label] === undefined))
        .map((object) => headlineOf(kindView, object));
    } catch (error) {
      if (!hasReason(error, 'Forbidden') || hidden.push(resource.kind) === kindViews.length) throw error;
      return [];
    }
  });
  const headlines = (await Promise.all(lists))
    .flat()
    .sort(
      (a, b) =>
        (a.namespace ?? '').localeCompare(b.namespace ?? '') || a.createdAt.localeCompare(b.createdAt),
    );
  if (hidden.length > 0)
    printNote(`Left out, since you may not list them: ${[...new Set(hidden)].sort().join(', ')}`);

  if (options.output) printData(headlines, options.output);
  else if (headlines.length === 0)
    printNote(`There is no request in ${namespace ? `namespace ${namespace}` : 'any namespace'}`);
  else {
    const header = ['NAMESPACE', 'REQUEST', 'TARGET', 'PHASE', 'DONE', 'AGE', 'MESSAGE'];
    const rows = headlines.map((headline) => rowOf(headline, kube.now()));
    const from = options.allNamespaces ? 0 : 1;
    printTable(
      header.slice(from),
      rows.map((row) => row.slice(from)),
      'TARGET',
    );
  }
  return ExitCode.done;
}

function rowOf(headline: Headline, now: number): Line {
  const { namespace = '', name, target, phase, progress, createdAt, message = '', outcome } = headline;
  const done = progress ? `${progress.done}/${progress.total}` : '-';
  return [
    namespace,
    name,
    target,
    { text: phase, tone: toneOf(headline) },
    done,
    formatDuration(now - Date.parse(createdAt)),
    outcome === 'Succeeded' ? '' : message,
  ];
}
