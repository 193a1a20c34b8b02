import { posix } from 'node:path';

const NOT_FOUND = 127;

export interface Outcome {
  durationMs: number;
  exitCode: number;
}

/** What a command would do in a container. It is only read: nothing runs. */
export function interpret([program = '', ...args]: string[]): Outcome {
  const [first = '', second = ''] = args;
  switch (posix.basename(program)) {
    case 'sh':
    case 'bash':
      return first === '-c' ? interpretScript(second) : { durationMs: 0, exitCode: NOT_FOUND };
    case 'sleep': {
      const seconds = first === 'infinity' ? Infinity : Number.parseFloat(first);
      return seconds >= 0 ? { durationMs: seconds * 1000, exitCode: 0 } : { durationMs: 0, exitCode: 1 };
    }
    case 'true':
    case 'echo':
      return { durationMs: 0, exitCode: 0 };
    case 'false':
      return { durationMs: 0, exitCode: 1 };
    default:
      return { durationMs: 0, exitCode: NOT_FOUND };
  }
}

/** Simple commands and `exit`, joined by `&&`, `;` or new lines. */
function interpretScript(script: string): Outcome {
  const total: Outcome = { durationMs: 0, exitCode: 0 };
  for (const list of script.split(/[;\n]/).filter((text) => text.trim())) {
    for (const command of list.split('&&')) {
      const words = command.trim().split(/\s+/);
      if (words[0] === 'exit') return { ...total, exitCode: Number(words[1] ?? total.exitCode) };
      const { durationMs, exitCode } = interpret(words);
      total.durationMs += durationMs;
      total.exitCode = exitCode;
      if (exitCode !== 0) break;
    }
  }
  return total;
}
