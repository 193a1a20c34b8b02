import { Command } from 'commander';
import { shutdownSignal } from '../operator/shutdown.js';
import type { DemoOptions } from './demo/demo.js';
import { ExitCode } from './exit-code.js';
import { printable } from './printable.js';

export function demoCommand(): Command {
  return new Command('demo')
    .description('Start a local cluster and Temporal, and run the examples on them')
    .option('--real-node', 'run containerd and a kubelet instead of simulated nodes (Linux, root)')
    .option('--once', 'exit after the examples: with 0 only if each ended as it should')
    .addHelpText('after', '\nExamples:\n  sandglass demo --once')
    .action(runDemo);
}

async function runDemo(options: Pick<DemoOptions, 'realNode' | 'once'>): Promise<void> {
  const signal = shutdownSignal();
  const { demo } = await import('./demo/demo.js');
  try {
    const succeeded = await demo({ ...options, signal, say: (line) => console.log(printable(line)) });
    process.exitCode = succeeded ? ExitCode.done : ExitCode.requestFailed;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (signal.aborted) process.exitCode = ExitCode.interrupted;
}
