import { KubeError, messageOf, retryOnConflict } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import { findRequest, parseReference } from '../references.js';
import { Session, type UserOptions } from '../session.js';
import { printData } from '../terminal/data.js';
import { print } from '../terminal/text.js';
import { nameOf } from '../views/index.js';
import type { Steering, Verb } from '../views/view.js';

interface SteerOptions extends UserOptions {
  full?: boolean;
  dryRun?: boolean;
}

export async function steer(verb: Verb, words: string[], options: SteerOptions): Promise<number> {
  const reference = parseReference(words);
  const session = await Session.open(options);
  return retryOnConflict(async () => {
    const [kindView, object] = await findRequest(session, reference, verb);
    const name = nameOf(kindView, object);
    const plan = async (): Promise<Steering> => {
      const steering = await kindView.verbs?.[verb]?.(object, session.kube, options);
      if (steering) return steering;
      throw new Error(
        `a ${kindView.kind.resource.kind} takes ${Object.keys(kindView.verbs ?? {}).join(', ') || 'no steering'}`,
      );
    };
    const { effect, write } = await plan().catch((cause: unknown) => {
      throw cause instanceof KubeError
        ? cause
        : new Error(`cannot ${verb} ${name}: ${messageOf(cause)}`, { cause });
    });

    if (!options.dryRun) await write?.();
    if (options.output)
      printData((await session.find(kindView.kind.resource, object.metadata.name)) ?? object, options.output);
    else print([[`${name} ${effect}${options.dryRun ? ' (dry run)' : ''}`]]);
    return ExitCode.done;
  });
}
