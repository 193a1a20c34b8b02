import { loadParts } from '../../kinds/descriptor.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { ExitCode } from '../exit-code.js';
import { parseReference, resourcesNamed, SUBJECTS } from '../references.js';
import { Session, type UserOptions } from '../session.js';
import { confirm } from '../terminal/confirm.js';
import { printData } from '../terminal/data.js';
import { print, printDryRun } from '../terminal/text.js';

interface UnstickOptions extends UserOptions {
  yes?: boolean;
  dryRun?: boolean;
}

/** Needs neither the operator nor Temporal. */
export async function unstick(words: string[], options: UnstickOptions): Promise<number> {
  const { kind, name } = parseReference(words);
  const candidates = resourcesNamed(kind, SUBJECTS);
  const session = await Session.open(options);
  const [resource, object] = await session.get(candidates, name);
  const kinds = DESCRIPTORS.filter((each) => (each.targets ?? [each.resource]).includes(resource));
  const rescues = await loadParts(kinds, (each) => each.unstick?.());
  const steps = (await Promise.all(rescues.map((each) => each.steps(session, resource, object)))).flat();
  const { output } = options;
  const stream = output ? process.stderr : process.stdout;
  if (options.dryRun) printDryRun();
  if (output)
    printData(
      steps.map(({ description }) => description),
      output,
    );
  if (steps.length === 0) {
    const states = await Promise.all(
      rescues.flatMap((each) => each.describe?.(session.kube, resource, object) ?? []),
    );
    const state = states.find(Boolean) ?? 'has none of our marks';
    print([[`${resource.kind} ${name} ${state}`]], stream);
    return ExitCode.done;
  }
  print(
    [[`To unstick ${resource.kind} ${name}:`], ...steps.map(({ description }) => [`  - ${description}`])],
    stream,
  );
  if (options.dryRun) return ExitCode.done;
  if (!options.yes) {
    if (!process.stdin.isTTY) throw new Error('there is no terminal to confirm in. Pass --yes');
    if (!(await confirm())) return ExitCode.interrupted;
  }

  for (const step of steps) {
    const remark = await step.take();
    if (remark) print([[remark]], stream);
  }
  print([[{ text: 'Done', tone: 'good' }]], stream);
  return ExitCode.done;
}
