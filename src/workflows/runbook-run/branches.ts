import { condition, workflowInfo } from '@temporalio/workflow';
import type { RunbookRunSteps } from '../../activities/runbook-run/index.js';
import { someOf } from '../../api/core/names.js';
import { RECHECK } from '../../api/request.js';
import { type Task, titleOf, type Verdict, type Waiting } from '../../domain/runbook-run/tasks.js';
import type { Run, Span } from '../run.js';

/** A night's run stays on one timeline, and a fleet's history short enough to replay at once. */
const EVENTS_AT_MOST = 2000;

interface Asked {
  task: Task;
  resolve: (verdict: Verdict) => void;
  /** The last answer. */
  waiting?: Waiting;
}

/**
 * Lets the branches of a runbook wait side by side, each with its own span on the timeline.
 * They share one status, so one step serves them all, and no two race to write it.
 */
export class Branches {
  #asked: Asked[] = [];

  /** Resolves once the procedure has ended and every task has its verdict, or else once the run is over. */
  static async of(
    run: Run<RunbookRunSteps>,
    procedure: (branches: Branches) => Promise<void>,
  ): Promise<void> {
    const branches = new Branches();
    void procedure(branches);
    await branches.#serve(run);
    run.draw([]);
  }

  ask(task: Task): Promise<Verdict> {
    return new Promise((resolve) => this.#asked.push({ task, resolve }));
  }

  async #serve(run: Run<RunbookRunSteps>): Promise<void> {
    for (;;) {
      await settled();
      if (this.#asked.length === 0) return;
      if (workflowInfo().historyLength > EVENTS_AT_MOST) await run.startAfresh();
      const asked = this.#asked;
      run.draw(asked.flatMap(spansOf));
      if (asked.every(({ waiting }) => waiting)) await run.waitOnSpans();

      const { answers } = await run.step(
        'advance',
        summaryOf(asked),
        asked.map(({ task }) => task),
      );
      if (!answers) return;
      this.#asked = asked.filter((each, index) => {
        const answer = answers[index];
        if (typeof answer === 'string') each.resolve(answer);
        else each.waiting = answer;
        return typeof answer !== 'string';
      });
    }
  }
}

/** Resolves once every branch has run as far as it can: a condition is asked again only then. */
function settled(): Promise<void> {
  let looks = 0;
  return condition(() => looks++ > 0);
}

function spansOf({ task, waiting }: Asked): Span[] {
  if (!waiting) return [];
  const { label, until, recheckAt, workflowId } = waiting;
  const again =
    recheckAt === undefined || recheckAt >= (until ?? Infinity)
      ? []
      : [{ summary: titleOf(task) + RECHECK, until: recheckAt }];
  return [{ summary: label, until, workflowId }, ...again];
}

function summaryOf(asked: Asked[]): string {
  const titles = (some: Asked[]): string => someOf(some.map(({ task }) => titleOf(task) || 'the run'));
  const fresh = asked.filter(({ waiting }) => !waiting);
  const begun = fresh.filter(({ task }) => task.step !== undefined);
  if (begun.length > 0) return `Begin ${titles(begun)}`;
  if (fresh.some(({ task }) => task.do === 'decide')) return `Decide how ${titles(fresh)} goes on`;
  return fresh.length > 0 ? `Close ${titles(fresh)}` : `Look at ${titles(asked)}`;
}
