import { isAbsolute } from 'node:path';
import { Command } from 'commander';
import {
  dnsLabel,
  invalid,
  listOf,
  type ServerOptions,
  serverOptions,
  setting,
  withOptions,
} from './options.js';
import { host } from './values.js';

interface AgentOptions extends ServerOptions {
  nodeName: string;
  namespaces?: string[];
  criEndpoint?: string;
  hookHosts?: string[];
}

export function agentCommand(): Command {
  const settings = [
    setting('--node-name <name>', 'the node that this agent runs on', nodeName).makeOptionMandatory(),
    setting('--namespaces <a,b>', 'serve only these namespaces', listOf(dnsLabel)),
    setting('--cri-endpoint <unix:///path>', 'default: the usual sockets under /run', socketPath),
    setting('--hook-hosts <a,b>', "hosts that httpGet hooks may name, besides the pod's own", listOf(host)),
    ...serverOptions(),
  ];
  return withOptions(new Command('agent'), settings)
    .description('Stop containers for the ContainerRecreateRequests of one node')
    .addHelpText('after', '\nExamples:\n  sandglass agent --node-name worker-1')
    .action(runAgent);
}

async function runAgent(options: AgentOptions): Promise<void> {
  const { serve } = await import('./serve.js');
  return serve(options, async (log, metrics) => {
    const { KubeClient } = await import('../kube/client.js');
    const { registerWatchMetrics } = await import('../operator/watch-metrics.js');
    const { Agent } = await import('../agent/agent.js');
    const { connectRuntimes } = await import('../agent/runtime.js');
    const kube = await KubeClient.connect(options, 'sandglass-agent');
    const runtimes = await connectRuntimes(options.criEndpoint);
    const agent = new Agent({
      kube,
      runtimes,
      nodeName: options.nodeName,
      namespaces: options.namespaces,
      hookHosts: options.hookHosts ?? [],
      log,
    });
    registerWatchMetrics(metrics, () => agent.watches);
    return agent;
  });
}

/** Requests name their node in a label, so no other name can ever be served. */
function nodeName(text: string): string {
  const isValid = /^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/.test(text);
  return isValid ? text : invalid('Expected up to 63 lower-case letters, digits, dots and dashes.');
}

function socketPath(text: string): string {
  const path = text.replace(/^unix:(\/\/)?/, '');
  return isAbsolute(path) ? path : invalid('Expected unix:///absolute/path.sock.');
}
