import { ExitCode } from '../exit-code.js';
import { follow, type FollowOptions, patience } from '../follow.js';
import { findRequest, parseReference } from '../references.js';
import { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { layOut } from '../terminal/screen.js';
import { columnsOf, print } from '../terminal/text.js';
import { viewOf } from '../views/index.js';

interface StatusOptions extends FollowOptions {
  watch?: boolean;
}

export async function status(words: string[], options: StatusOptions): Promise<number> {
  const reference = parseReference(words);
  const session = await Session.open(options);
  const [kindView, object] = await findRequest(session, reference);
  if (options.watch) return follow(session, kindView, object, options, patience(options));

  const view = await viewOf(kindView, object, session.kube);
  if (options.output) printData(view, options.output);
  else print(layOut(view, session.kube.now(), columnsOf(process.stdout) - 1));
  return ExitCode.done;
}
