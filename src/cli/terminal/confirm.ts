import { createInterface } from 'node:readline/promises';
import { printNote } from './text.js';

/** Resolves to false at Ctrl-C, and fails at any answer but yes. */
export async function confirm(): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    prompt.on('SIGINT', () => resolve(undefined)).on('close', () => resolve(''));
    prompt.question('Go ahead? [y/N] ').then(resolve, () => resolve(''));
  });
  prompt.close();
  if (answer === undefined) printNote('Interrupted, and nothing was changed');
  else if (!/^y(es)?$/i.test(answer.trim())) throw new Error('nothing was changed');
  return answer !== undefined;
}
