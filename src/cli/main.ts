#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf } from '../kube/errors.js';
import { ExitCode } from './exit-code.js';
import { printable } from './printable.js';
import { withSuggestion } from './suggestion.js';
import { normalised } from './user-options.js';

function complain(problem: string): void {
  console.error(`sandglass: ${printable(problem.trim())}`);
}

// As in `sandglass list | head`.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

const args = normalised(process.argv.slice(2));
// Before the rest is loaded, which would itself grow the heap.
if (args[0] === 'agent') (await import('../agent/footprint.js')).keepSmall();
const { createProgram } = await import('./program.js');

try {
  const program = createProgram((problem) => complain(withSuggestion(problem, program, args)));
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  const wasReported = error instanceof CommanderError;
  if (!wasReported) complain(messageOf(error));
  process.exitCode = wasReported && error.exitCode === 0 ? ExitCode.done : ExitCode.badUsage;
}
