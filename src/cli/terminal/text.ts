import { styleText } from 'node:util';
import stringWidth from 'fast-string-width';
import { wrapAnsi } from 'fast-wrap-ansi';
import { printable } from '../printable.js';

const GAP = 2;
/** UTF-16 code units, enough for the longest emoji. */
const UNITS_PER_COLUMN = 8;
const NARROWEST_LAST_COLUMN = 24;
const COLOURS = {
  good: 'green',
  bad: 'red',
  busy: 'cyan',
  warn: 'yellow',
  dim: 'dim',
  strong: 'bold',
} as const;

export type Tone = keyof typeof COLOURS;

/** Only here does text get its colour, and only after its control characters are gone. */
type Span = string | { text: string; tone?: Tone };
export type Line = Span[];

export function isLive(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** A pipe has no width. */
export function columnsOf(stream: NodeJS.WriteStream): number {
  return stream.isTTY && stream.columns > 0 ? stream.columns : Infinity;
}

export function paint(line: Line, hasColour: boolean, columns = Infinity): string {
  let room = columns;
  const parts = line.map((span) => {
    const { text, tone } = typeof span === 'string' ? { text: span, tone: undefined } : span;
    const shown = clip(printable(text), room);
    room -= widthOf(shown);
    return hasColour && tone && shown ? styleText(COLOURS[tone], shown, { validateStream: false }) : shown;
  });
  return parts.join('').trimEnd();
}

export function print(lines: Line[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(lines.map((line) => `${paint(line, isLive(stream))}\n`).join(''));
}

/** On standard error, so that it never mixes with what a script reads. */
export function printNote(text: string): void {
  print([[text]], process.stderr);
}

/** Before anything else that a dry run prints. */
export function printDryRun(): void {
  printNote('This is a dry run. Nothing is changed');
}

export function widthOf(text: string): number {
  return stringWidth(text);
}

export function clip(text: string, columns: number): string {
  if (widthOf(text) <= columns) return text;
  if (columns <= 0) return '';
  // Finding the characters of a long text takes quadratic time, and few of them can show.
  const start = text.slice(0, columns * UNITS_PER_COLUMN);
  const [first = ''] = wrapAnsi(start, columns - 1, { wordWrap: false, trim: false }).split('\n');
  return `${first}…`;
}

/** A word is never broken, since it may be a name that gets pasted. */
export function wrap(text: string, columns: number): string[] {
  const line = printable(text);
  return widthOf(line) <= columns ? [line] : wrapAnsi(line, columns).split('\n');
}

export function printTable(header: string[], rows: Line[], spare: string): void {
  new Table(header, spare).print(rows);
}

/**
 * In a narrow terminal the last column gives way, and if that leaves it no room it goes under its row.
 * Where the others still do not fit, the column titled `spare` goes with it.
 */
export class Table {
  /** Columns only grow, so that later rows line up with those before them. */
  #widths?: number[];

  constructor(
    private readonly header: string[],
    private readonly spare: string,
  ) {}

  /** The header comes with the first rows. */
  print(rows: Line[]): void {
    const { header, spare } = this;
    const textOf = (span: Span = ''): string => printable(typeof span === 'string' ? span : span.text);
    const columns = columnsOf(process.stdout);
    const all = header.map((title, index) => ({
      title,
      index,
      width: rows.reduce(
        (most, row) => Math.max(most, widthOf(textOf(row[index])) + GAP),
        this.#widths?.[index] ?? title.length + GAP,
      ),
    }));
    const room = columns - all.slice(0, -1).reduce((sum, { width }) => sum + width, 0);
    const under = all.filter(({ title, index }) =>
      index === all.length - 1 ? room < NARROWEST_LAST_COLUMN : title === spare && room < -GAP,
    );
    const cellsOf = (row: Line): Line =>
      all
        .filter((column) => !under.includes(column))
        .flatMap(({ index, width }) => [
          row[index] ?? '',
          index < all.length - 1 ? ' '.repeat(width - widthOf(textOf(row[index]))) : '',
        ]);
    const notesOf = (row: Line): Line[] => {
      const note = under.flatMap(({ index }) => textOf(row[index]) || []).join(' · ');
      return note ? wrap(note, columns - 2).map((text) => ['  ', { text, tone: 'dim' }]) : [];
    };
    const lines = [
      ...(this.#widths ? [] : [cellsOf(header.map((text) => ({ text, tone: 'strong' })))]),
      ...rows.flatMap((row) => [cellsOf(row), ...notesOf(row)]),
    ];
    this.#widths = all.map(({ width }) => width);
    // A name is never cut, since it gets pasted.
    const limit = under.length > 0 ? Infinity : columns;
    process.stdout.write(lines.map((line) => `${paint(line, isLive(process.stdout), limit)}\n`).join(''));
  }
}
