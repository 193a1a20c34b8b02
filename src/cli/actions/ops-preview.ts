import { type Difference, inWords, isLoss } from '../../domain/ops-request/change.js';
import { confirm } from '../terminal/confirm.js';
import { print } from '../terminal/text.js';

/** On standard error, so that it never mixes with what a script reads. */
export function showDifferences(heading: string, differences: Difference[]): void {
  if (differences.length > 0)
    print([[heading], ...inWords(differences).map((line) => [`  ${line}`])], process.stderr);
}

/** Asks before a loss, but only where a person can see the question and answer it. False at Ctrl-C. */
export async function mayProceed(differences: Difference[], { yes }: { yes?: boolean }): Promise<boolean> {
  const isAttended = process.stdin.isTTY && process.stderr.isTTY;
  return !yes && isAttended && differences.some(isLoss) ? confirm() : true;
}
