import { formatDuration, timestamp } from '../../api/core/time.js';
import type { Summary } from '../../api/request.js';
import type { Row, View } from '../views/view.js';
import { columnsOf, isLive, type Line, paint, type Tone, widthOf, wrap } from './text.js';

const BAR = 20;
const MARKS: Record<Row['state'], { text: string; tone: Tone }> = {
  done: { text: '✔', tone: 'good' },
  active: { text: '●', tone: 'busy' },
  pending: { text: '○', tone: 'dim' },
  failed: { text: '✖', tone: 'bad' },
  skipped: { text: '↷', tone: 'warn' },
};

export function toneOf({ outcome }: Pick<Summary, 'outcome'>): Tone {
  if (!outcome) return 'busy';
  return outcome === 'Succeeded' ? 'good' : 'bad';
}

/** The kind's own word for how it ended, where that says more than the outcome. */
export function reasonOf({ phase, outcome }: Pick<Summary, 'phase' | 'outcome'>): string | undefined {
  return outcome && !outcome.startsWith(phase) ? phase : undefined;
}

/** "Soaking", or once it has ended "Succeeded (Promoted)". */
function standingOf(view: View): string {
  const reason = reasonOf(view);
  return `${view.outcome ?? view.phase}${reason ? ` (${reason})` : ''}`;
}

/** Shows one request as it goes on: redrawn in place in a terminal, and elsewhere as a line for each change. */
export class Screen {
  #drawn: string[] = [];
  #height = 0;
  #said = new Set<string>();

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly beforeWriting?: () => void,
  ) {}

  show(view: View, now: number): void {
    if (isLive(this.stream)) this.#redraw(view, now);
    else this.#tell(view);
  }

  /** Leaves what is drawn where it is. A change is drawn below it. */
  detach(): void {
    this.#height = 0;
  }

  #redraw(view: View, now: number): void {
    const columns = columnsOf(this.stream) - 1;
    const lines = layOut(view, now, columns, Math.max(this.stream.rows - 14, 4) || 12).map((line) =>
      paint(line, true, columns),
    );
    if (lines.join('\n') === this.#drawn.join('\n')) return;
    this.beforeWriting?.();
    const up = this.#height > 0 ? `\x1b[${this.#height}F` : '';
    this.stream.write(`${up}${lines.map((line) => `${line}\x1b[K\n`).join('')}\x1b[J`);
    [this.#drawn, this.#height] = [lines, lines.length];
  }

  #tell(view: View): void {
    const { name, change, progress, message, outcome, rows, notes, timer } = view;
    const count = progress ? ` ${progress.done}/${progress.total}` : '';
    const headline = `${name}: ${standingOf(view)}${count}${message ? `: ${message}` : ''}`;
    const remarks = [
      ...(change ? [`  Change: ${change}`] : []),
      ...notes.map(({ label, text }) => `  ${label}: ${text}`),
      ...(timer ? [`  Next: ${timer.what} at ${timestamp(timer.at)}`] : []),
    ];
    const lines = [
      ...rows
        .filter(({ state }) => state !== 'pending')
        .map(
          ({ state, label, note, parents = [] }) =>
            `  ${[...parents, label].join(' · ')}: ${[state, note].filter(Boolean).join(', ')}`,
        ),
      ...(outcome ? [...remarks, headline] : [headline, ...remarks]),
    ];
    const news = lines.filter((line) => !this.#said.has(line));
    if (news.length > 0) this.beforeWriting?.();
    for (const line of news) this.stream.write(`${paint([line], false)}\n`);
    this.#said = new Set(lines);
  }
}

export function layOut(view: View, now: number, columns: number, maxRows = Infinity): Line[] {
  const { name, target, title, change, progress, message, outcome, notes, timer, createdAt } = view;
  const tone = toneOf(view);
  const filled =
    progress && progress.total > 0 ? Math.round(BAR * Math.min(progress.done / progress.total, 1)) : 0;
  const bar: Line = progress
    ? [
        { text: '█'.repeat(filled), tone },
        { text: '░'.repeat(BAR - filled), tone: 'dim' },
        ` ${progress.done}/${progress.total}  `,
      ]
    : [];
  const labelled = (label: string, text: string): Line[] =>
    wrap(text, columns - 9).map((part, index) => [
      { text: (index === 0 ? label : '').padEnd(9), tone: 'strong' },
      part,
    ]);
  return [
    [{ text: name, tone: 'strong' }],
    [{ text: `${title} · ${target} · ${formatDuration(now - Date.parse(createdAt))} old`, tone: 'dim' }],
    [...bar, { text: standingOf(view), tone }],
    ...rowLines(view.rows, maxRows),
    ...(change ? labelled('Change', change) : []),
    ...(message && !outcome ? labelled('Now', message) : []),
    ...notes.flatMap(({ label, text }) => labelled(label, text)),
    ...(timer ? labelled('Next', `${timer.what} in ${formatDuration(timer.at - now)}`) : []),
    ...(outcome ? labelled('Result', message ? `${outcome}: ${message}` : outcome) : []),
  ];
}

/** Of too many rows, those that need attention are kept. */
function rowLines(all: Row[], most: number): Line[] {
  const order: Row['state'][] = ['failed', 'active', 'pending', 'skipped', 'done'];
  const kept = new Set(
    all.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state)).slice(0, most),
  );
  const rows = all.filter((row) => kept.has(row));
  const indentOf = ({ parents = [] }: Row): string => '  '.repeat(parents.length + 1);
  const endOf = (row: Row): number => indentOf(row).length + widthOf(row.label);
  const width = rows.reduce((widest, row) => Math.max(widest, endOf(row)), 0);
  const lines = rows.map((row): Line => [
    indentOf(row),
    MARKS[row.state],
    ` ${row.label}${' '.repeat(width - endOf(row))}  `,
    { text: row.note ?? '', tone: 'dim' },
  ]);
  return rows.length < all.length
    ? [...lines, [{ text: `    and ${all.length - rows.length} more`, tone: 'dim' }]]
    : lines;
}
