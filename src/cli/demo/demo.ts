import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { CloudEvent } from '../../domain/notifications/formats/webhook.js';
import { loadParts } from '../../kinds/descriptor.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { messageOf } from '../../kube/errors.js';
import { type KubeBlocksStandIn, startKubeBlocks } from '../../sandbox/kubeblocks/kubeblocks.js';
import { type Sandbox, startSandbox } from '../../sandbox/sandbox.js';
import { installSandglass, packageFile, startAgent, startOperator } from '../../sandbox/sandglass.js';
import { waitFor } from '../../sandbox/wait-for.js';
import { startWebhook, type Webhook } from '../../sandbox/webhook.js';
import type { Example, Stage } from './example.js';
import { Narrator } from './narrator.js';

const EXAMPLES = (await loadParts(DESCRIPTORS, (kind) => kind.demo?.())).flat();
const NAMESPACE = 'default';
const RECEIVER = 'team-chat';
const FIELDS_SHOWN = ['target', 'change', 'message', 'next', 'timeline'];
const RULE_WIDTH = 79;
const PATIENCE_MS = 120_000;

export interface DemoOptions {
  realNode?: boolean;
  /** Stop after the examples, instead of staying up until `signal` aborts. */
  once?: boolean;
  signal: AbortSignal;
  say: (line: string) => void;
}

/** Resolves to whether every example ended as it should. */
export async function demo(options: DemoOptions): Promise<boolean> {
  const { realNode, signal, say } = options;
  const sandbox = await startSandbox({ realNode, signal, report: say });
  let kubeBlocks: KubeBlocksStandIn | undefined;
  let webhook: Webhook | undefined;
  try {
    say('Starting the operator, an agent for each node, and a stand-in for KubeBlocks');
    kubeBlocks = await startKubeBlocks(sandbox);
    webhook = await startWebhook(sandbox, [{ name: RECEIVER }]);
    await installSandglass(sandbox);
    await Promise.all([
      startOperator(sandbox, { args: ['--kubeblocks', 'current', '--notifications-file', webhook.file] }),
      ...sandbox.nodes.map((node) => startAgent(sandbox, node)),
    ]);

    let failures = 0;
    for (const example of EXAMPLES) if (!(await perform(example, sandbox, webhook, options))) failures++;

    say('');
    say(
      failures === 0
        ? 'Every example ended as it should.'
        : `${failures} of ${EXAMPLES.length} examples did not.`,
    );
    say(`Temporal UI: ${sandbox.temporal.uiUrl}`);
    say(`Kubeconfig:  ${sandbox.kubeconfig}`);
    if (!options.once && !signal.aborted) {
      say('The sandbox stays up until you press Ctrl-C. In another terminal, try:');
      say(`  export KUBECONFIG=${sandbox.kubeconfig} TEMPORAL_ADDRESS=${sandbox.temporal.address}`);
      say('  npx sandglass list');
      await once(signal, 'abort');
    }
    return failures === 0;
  } finally {
    webhook?.stop();
    await kubeBlocks?.stop();
    await sandbox.stop();
  }
}

async function perform(
  example: Example,
  sandbox: Sandbox,
  webhook: Webhook,
  { signal, say }: DemoOptions,
): Promise<boolean> {
  signal.throwIfAborted();
  say('');
  say(`── ${example.title} `.padEnd(RULE_WIDTH, '─'));
  // A blank line sets a run of commands, or of checks, apart from what the request says.
  let last: 'command' | 'check' | 'view' | 'message' | undefined;
  const turnTo = (next: typeof last): void => {
    if (next !== last) say('');
    last = next;
  };
  const narrator = new Narrator(sandbox, () => turnTo('view'));
  const stage: Stage = {
    kube: sandbox.kube,
    namespace: NAMESPACE,
    async apply(file) {
      turnTo('command');
      say(`  $ kubectl apply -f examples/${file}`);
      const object = (
        await sandbox.apply(await readFile(packageFile(`examples/${file}`), 'utf8'), NAMESPACE)
      ).at(-1);
      if (!object) throw new Error(`examples/${file} is empty`);
      narrator.resume(object);
      return object;
    },
    until: (description, probe) =>
      waitFor(description, () => probe().finally(() => narrator.catchUp()), PATIENCE_MS, signal),
    async hear(name, request) {
      const isIt = ({ type, data }: CloudEvent): boolean =>
        type === `dev.sandglass.${name}` && data.name === request;
      const { type, data } = await stage.until(`a notification of ${request}`, () =>
        Promise.resolve(webhook.calls.map(({ event }) => event).find(isIt)),
      );
      turnTo('message');
      say(`  The receiver ${RECEIVER}, a webhook on this machine, was sent ${type}:`);
      for (const field of FIELDS_SHOWN) if (data[field]) say(`    ${field.padEnd(10)}${data[field]}`);
      narrator.resume();
    },
    say(sentence) {
      turnTo('command');
      say(`  ${sentence}`);
      narrator.resume();
    },
    expect(claim, holds) {
      if (!holds) throw new Error(`it is not true that ${claim}`);
      turnTo('check');
      say(`  ✓ ${claim}`);
      narrator.resume();
    },
  };
  try {
    await example.run(stage);
    await narrator.showTimeline();
    return true;
  } catch (error) {
    signal.throwIfAborted();
    say(`  ✗ ${messageOf(error)}`);
    return false;
  }
}
