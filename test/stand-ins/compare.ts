import assert from 'node:assert/strict';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { factsOf } from './recordings/facts.js';
import { readRecording } from './recordings/recording.js';
import { play, type Script } from './recordings/script.js';

/** The Cluster owns everything, pods carry what steers a simulated node, and claims what Kubernetes adds. */
export const OF_THE_SANDBOX = /: (owner = Cluster|annotations.(sandbox.sandglass.dev|(pv|volume).))/;

interface Running {
  sandbox: Sandbox;
  stop(): Promise<void>;
}

/** `excused` matches what the stand-in does otherwise, and the operator does not read. */
export function compare(
  script: Script,
  excused: RegExp,
  start: (namespace: string) => Promise<Running>,
): void {
  describe(`the stand-in for ${script.upstream}, given the inputs of the recording`, () => {
    const namespace = `recorded-${script.upstream}`;
    const recorded = factsOf(readRecording(script.upstream).steps, script);
    let running: Running | undefined;
    let played: string[];

    before(async () => {
      running = await start(namespace);
      await running.sandbox.createNamespace(namespace);
      played = factsOf(await play(running.sandbox, namespace, script), script);
    });
    after(() => running?.stop());

    it('agrees with the real manager in all that the operator reads', () => {
      const isRead = (fact: string) => script.read.test(fact);
      assert.deepEqual(played.filter(isRead), recorded.filter(isRead));
    });

    it('writes nothing that the real manager does not', () => {
      const invented = played.filter((fact) => !recorded.includes(fact) && !excused.test(fact));
      assert.deepEqual(invented, []);
    });
  });
}
