import type { RunbookRunSteps } from '../../activities/runbook-run/index.js';
import type { RequestRef } from '../../api/request.js';
import type { Outline, Verdict } from '../../domain/runbook-run/tasks.js';
import { type Ending, Run } from '../run.js';
import { Branches } from './branches.js';

type Target = Outline['targets'][number];

/** Carries out a runbook. Each request that a step makes has a workflow of its own. */
export function runbookRun(request: RequestRef): Promise<Ending> {
  return Run.of<RunbookRunSteps>(request, async (run) => {
    let result = await run.step('begin', 'Freeze the runbook, its parameters and its targets');
    while (result.stage === 'Pending') {
      await run.waitLong(result.message ?? '');
      result = await run.step('begin', 'Take its targets if no other run has them');
    }

    const { outline } = result;
    if (outline) {
      await Branches.of(run, (branches) => forEachTarget(branches, outline));
      result = await run.step('finish', 'Record the outcome');
    }

    while (result.stage === 'Over' && result.until !== undefined) {
      await run.wait('Keep the run until its TTL is up', result.until);
      result = await run.step('expire', 'Delete the run if its TTL is up');
    }
  });
}

async function forEachTarget(branches: Branches, outline: Outline): Promise<void> {
  const waiting = [...outline.targets];
  const work = async (): Promise<void> => {
    for (let target = waiting.shift(); target; target = waiting.shift())
      if (!(await runTarget(branches, outline, target))) waiting.length = 0;
  };
  await Promise.all(Array.from({ length: outline.concurrency }, work));
}

/** The steps, their undo if they fail, and `finally`. Resolves to whether the run still begins targets. */
async function runTarget(
  branches: Branches,
  outline: Outline,
  { name: target, done = [] }: Target,
): Promise<boolean> {
  const together = (group: string[]): Promise<Verdict[]> =>
    Promise.all(
      group.filter((step) => !done.includes(step)).map((step) => branches.ask({ do: 'step', target, step })),
    );

  const reached: string[] = [];
  let way: Verdict = 'Passed';
  for (const group of outline.steps) {
    reached.push(...group);
    do {
      const verdicts = await together(group);
      if (verdicts.includes('NotBegun')) return false;
      // With `Hold`, this is where the run waits for a person.
      way = verdicts.every((each) => each === 'Passed')
        ? 'Passed'
        : await branches.ask({ do: 'decide', target });
    } while (way === 'Again');
    if (way !== 'Passed') break;
  }

  if (way === 'Undo') {
    for (const step of reached.filter((each) => outline.undoable.includes(each)).reverse())
      if ((await branches.ask({ do: 'undo', target, step })) === 'Failed') break;
  }

  for (const group of outline.finally) await together(group);

  // The next target's first step can share a pass with this.
  void branches.ask({ do: 'close', target });
  return true;
}
