import { formatDuration, SECOND } from '../../api/core/time.js';
import { RECHECK } from '../../api/request.js';
import { clip, type Line, widthOf, wrap } from '../terminal/text.js';
import type { Span } from './spans.js';

const TIME_WIDTH = 12;
const WIDEST = 120;

/** One line for each span, with a bar where it falls in time. */
export function chartOf(all: Span[], now: number, columns: number): Line[] {
  const spans = withoutRechecks(all);
  const labelWidth = Math.min(
    Math.max(...spans.map(({ summary }) => widthOf(summary))),
    Math.floor(Math.min(columns, WIDEST) * 0.55),
  );
  const barWidth = Math.max(Math.min(columns, WIDEST) - labelWidth - TIME_WIDTH - 3, 8);
  const { positionOf, isShortened } = scaleOf(spans, now);

  const lines = spans.flatMap(({ type, summary, start, end, attempts, failure, hasFailed }): Line[] => {
    const from = Math.min(Math.floor(positionOf(start) * barWidth), barWidth - 1);
    const length = Math.max(Math.round(positionOf(end ?? now) * barWidth) - from, 1);
    const tone = hasFailed ? 'bad' : attempts ? 'warn' : type === 'step' ? 'good' : 'busy';
    const label = clip(summary, labelWidth);
    const line: Line = [
      label + ' '.repeat(labelWidth - widthOf(label) + 1 + from),
      { text: (type === 'step' ? '█' : '░').repeat(length), tone },
      `${' '.repeat(barWidth - from - length)} ${durationOf((end ?? now) - start)}${end === undefined ? '…' : ''}`,
    ];
    const trouble = [attempts && `${attempts} attempts`, hasFailed && 'failed'].filter(Boolean).join(', ');
    const notes = trouble ? wrap(`${trouble}: ${failure ?? ''}`, columns - 2) : [];
    return [line, ...notes.map((note): Line => [{ text: clip(`  ${note}`, columns), tone }])];
  });
  return [
    ...lines,
    [{ text: `█ step  ░ wait${isShortened ? '  (long waits are drawn shorter)' : ''}`, tone: 'dim' }],
  ];
}

/** The timers that wake a wait, and the steps that it was woken for, are part of that wait, unless one had trouble. */
function withoutRechecks(spans: Span[]): Span[] {
  let waitsUntil = 0;
  return spans.filter(({ type, summary, end = Infinity, hasFailed, attempts }) => {
    if (type === 'wait' && summary.endsWith(RECHECK)) return false;
    if (type === 'wait') waitsUntil = Math.max(waitsUntil, end);
    return type === 'wait' || end >= waitsUntil || hasFailed === true || attempts !== undefined;
  });
}

/** From a time to a share of the width. A day's wait for a TTL would otherwise leave the steps one column. */
function scaleOf(spans: Span[], now: number): { positionOf: (time: number) => number; isShortened: boolean } {
  const times = [...new Set(spans.flatMap(({ start, end = now }) => [start, end]))].sort((a, b) => a - b);
  const gaps = times.map((time, index) => time - (times[index - 1] ?? time));
  const [longest = 0, ...others] = gaps.toSorted((a, b) => b - a);
  const limit = Math.max(
    others.reduce((sum, gap) => sum + gap, 0),
    10 * SECOND,
  );
  let total = 0;
  const offsets = new Map(times.map((time, index) => [time, (total += Math.min(gaps[index] ?? 0, limit))]));
  return {
    positionOf: (time) => (offsets.get(time) ?? 0) / Math.max(total, 1),
    isShortened: longest > limit,
  };
}

function durationOf(ms: number): string {
  if (ms < SECOND) return `${Math.max(Math.round(ms), 0)}ms`;
  return ms < 10 * SECOND ? `${(ms / SECOND).toFixed(1)}s` : formatDuration(ms);
}
