import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pods } from '../../../src/api/core/objects.js';
import { PROGRAM } from '../../../src/sandbox/sandglass.js';
import { addKruiseDaemonNode } from '../../stand-ins/kruise/daemon.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from './fixture/fixture.js';
import { TestPod } from './fixture/pod.js';
import { filledIn, SNAPSHOT, submit } from './fixture/request.js';

const FIVE_MINUTES = 300_000;

export function agents(scenario: Scenario): void {
  scenario("a request from Kruise's webhook keeps its spec and gets Kruise's snapshot", async (fixture) => {
    const pod = await TestPod.ready(fixture, { node: await addKruiseDaemonNode(fixture) });
    const request = await submit(pod, await filledIn(pod));
    await request.succeeds();
    const { metadata } = await request.tidied();
    const { containerID } = await pod.container('app');
    assert.equal(
      metadata.annotations?.[SNAPSHOT],
      `[{"name":"app","ready":true,"restartCount":1,"containerID":"${containerID}"}]`,
    );
    assert.equal(metadata.generation, 1);
    assert.deepEqual(
      request.operatorWrites().filter(({ body }) => 'spec' in (JSON.parse(body) as object)),
      [],
    );
  });

  for (const agent of ['our agent', 'kruise-daemon']) {
    scenario(`with ${agent}, a node clock that is behind or ahead changes nothing`, async (fixture) => {
      const node = await (agent === 'our agent' ? fixture.addNode() : addKruiseDaemonNode(fixture));
      if (agent === 'our agent') await fixture.startAgent(node);
      for (const offset of [-FIVE_MINUTES, FIVE_MINUTES]) {
        node.setClockOffset(offset);
        const pod = await TestPod.ready(fixture, { node });
        await (await submit(pod)).succeeds();
        assert.deepEqual(pod.stopped(), ['app']);
      }
    });
  }

  scenario('the agent stands down for as long as kruise-daemon runs on its node', async (fixture) => {
    const node = await fixture.addNode();
    const namespace = 'kruise-system';
    await fixture.sandbox.createNamespace(namespace);
    const daemon = await TestPod.ready(fixture, { node, namespace, labels: { 'control-plane': 'daemon' } });
    const agent = await fixture.startAgent(node);
    await eventually('the warning', () => agent.output().includes('standing down'));

    const pod = await TestPod.ready(fixture, { node });
    const unserved = await submit(pod, { ...(await filledIn(pod)), activeDeadlineSeconds: 4 });
    await unserved.finished();
    assert.ok(unserved.history.versions.every((object) => object.status?.phase !== 'Recreating'));
    assert.deepEqual(pod.stopped(), []);

    const request = await submit(pod);
    await request.admitted();
    await fixture.kube.delete(pods, daemon.ref, { graceSeconds: 0 });
    await request.succeeds();
  });

  scenario('a baseline from another runtime ends the request', async (fixture) => {
    const pod = await TestPod.ready(fixture);
    const containers = [{ name: 'app', statusContext: { containerID: 'cri-o://1', restartCount: 0 } }];
    const request = await submit(pod, { ...(await filledIn(pod)), containers });
    const message = 'failed to find runtime service: not found runtime service for cri-o in daemon';
    assert.equal((await request.finished()).message, message);
    assert.deepEqual(pod.stopped(), []);
  });

  scenario('an endpoint that does not answer is named in the error', async ({ sandbox }) => {
    const socket = join(sandbox.directory, 'absent.sock');
    const args = [PROGRAM, 'agent', '--node-name', 'any', '--cri-endpoint', `unix://${socket}`];
    const agent = sandbox.spawn('agent', process.execPath, args);
    assert.notEqual(await agent.exited, 0);
    assert.ok(agent.output().includes(`Tried ${socket} (no such socket)`), agent.output());
  });
}
