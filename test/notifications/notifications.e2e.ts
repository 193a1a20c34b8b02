import assert from 'node:assert/strict';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import { events, namespaces } from '../../src/api/core/objects.js';
import { readOutbox } from '../../src/api/notifications/outbox.js';
import { NOTIFY } from '../../src/api/notifications/wire.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import type { CloudEvent } from '../../src/domain/notifications/formats/webhook.js';
import { type Sandbox, type SandboxProcess, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, startAgent, startOperator } from '../../src/sandbox/sandglass.js';
import { deployment } from '../batch-release/fixture/drivers.js';
import { broken } from '../batch-release/fixture/template.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { User } from '../cli/user.js';
import { LONG_LEASE, submit } from '../operator/helpers.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { concurrently } from '../support/concurrently.js';
import { eventually, passes } from '../support/eventually.js';
import { Fixture, SAME_REPLICA, uniqueName } from '../support/fixture.js';
import { ON_ANY_PORT, probesUrlOf } from '../support/probes.js';
import { TestRestart } from '../workload-restart/fixture.js';
import {
  grantAsTheChartDoes,
  type ReceiverEntry,
  SECRET_PATH,
  TestReceiver,
  writeReceivers,
} from './receiver.js';

const ROUTING_KEY = 'R0UTINGKEY';
const KINDS = 'BatchRelease,ReleasePolicy,ContainerRecreateRequest,WorkloadRestart';

/** Each case has a receiver and a namespace of its own, with one name. The default type is `webhook`. */
const ENTRIES = {
  pager: { type: 'pagerduty', secret: ROUTING_KEY },
  restart: { events: ['started', 'succeeded', 'failed'] },
  typo: {},
  hanging: {},
  prompt: {},
  counted: { type: 'slack' },
  tested: {},
  rollback: {},
  expired: {},
  lost: {},
} satisfies Record<string, Partial<ReceiverEntry>>;
type Name = keyof typeof ENTRIES;

/** With the payloads, which JSON would have in base64. */
function textOf(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return value instanceof Object ? Object.values(value).map(textOf).join('\n') : String(value);
}

// In a sandbox of its own: its operator gets killed, and its Temporal loses its database.
describe('notifications', () => {
  const receivers = {} as Record<Name, TestReceiver>;
  const operators: SandboxProcess[] = [];
  const fixtures: Fixture[] = [];
  let sandbox: Sandbox, file: string;

  async function startAnother() {
    const args = ['--cluster-id', 'test', '--kinds', KINDS, '--notifications-file', file];
    operators.push(
      await startOperator(sandbox, { args: [...args, ...SAME_REPLICA, ...LONG_LEASE, ...ON_ANY_PORT] }),
    );
  }

  before(async () => {
    sandbox = await startSandbox({ simulatedNodes: 1 });
    await installSandglass(sandbox);
    await grantAsTheChartDoes(sandbox);
    const entries = Object.entries(ENTRIES).map(async ([name, entry]): Promise<ReceiverEntry> => {
      const { url } = (receivers[name as Name] = await TestReceiver.start());
      // However slow the machine is, no stall lasts long enough to be told.
      return { name, type: 'webhook', url, for: '1h', ...entry };
    });
    file = await writeReceivers(sandbox.directory, await Promise.all(entries));
    await Promise.all([startAnother(), ...sandbox.nodes.map((node) => startAgent(sandbox, node))]);
  });
  after(async () => {
    await Promise.allSettled(fixtures.map((fixture) => fixture.close()));
    await Promise.all([sandbox.stop(), ...Object.values(receivers).map((receiver) => receiver.stop())]);
  });

  async function open(name: Name) {
    const fixture = new Fixture(sandbox, name);
    fixtures.push(fixture);
    return { fixture: await fixture.open(), receiver: receivers[name] };
  }

  const subscription = (names: string) => ({ metadata: { annotations: { [NOTIFY]: names } } });
  const eventsAt = ({ calls }: TestReceiver) => calls.map(({ body }) => body as CloudEvent);
  const toldTo = (receiver: TestReceiver) =>
    eventsAt(receiver).map(({ type, data }) => `${type.replace('dev.sandglass.', '')} ${data.name}`);
  const wasMissed = ({ missed }: TestReceiver) => eventually('a call that fails', () => missed[0]);
  const metrics = async () => (await fetch(`${probesUrlOf(operators.at(-1)!)}/metrics`)).text();

  function fail({ namespace }: Fixture, name: string, to = namespace, spec = {}) {
    return submit(sandbox, namespace, name, spec, { [NOTIFY]: to });
  }

  /** Resolves once the object has had news, and has none left that could be offered again. */
  function isCleared(fixture: Fixture, resource: ApiResource, name: string) {
    return fixture.until(resource, name, 'to have nothing unsent', (object) => {
      const outbox = readOutbox(object);
      return outbox?.number && outbox.unsent.length === 0;
    });
  }

  /** All that the receiver is told ahead of a failure that happens now. */
  async function toldSoFar(fixture: Fixture): Promise<string[]> {
    const [name, receiver] = [uniqueName('later'), receivers[fixture.namespace as Name]];
    await fail(fixture, name);
    await eventually(`news of ${name}`, () => toldTo(receiver).includes(`failed ${name}`));
    return toldTo(receiver).filter((told) => told !== `failed ${name}`);
  }

  /** Its policy alone is subscribed. */
  async function reject(fixture: Fixture) {
    const workload = await TestWorkload.create(fixture, deployment, { name: 'shop', replicas: 1 });
    const policy = await TestPolicy.over(workload, { approveAfter: [], batchDeadline: '1s' });
    await policy.patch(subscription(fixture.namespace));
    await workload.change(broken('v2'));
    await policy.reason('Rejected');
    return { workload, policy };
  }

  describe('with nothing killed', () => {
    const test = concurrently(7);

    test('a page opens on a rejection, and the next good release resolves it', async () => {
      const { fixture, receiver } = await open('pager');
      const { workload, policy } = await reject(fixture);
      const pages = () =>
        receiver.calls.map(({ body }) => {
          const { event_action, dedup_key, routing_key } = body as Record<string, string>;
          assert.equal(routing_key, ROUTING_KEY);
          return `${event_action} ${dedup_key}`;
        });
      const key = 'sandglass/test/pager/Deployment/shop';
      await isCleared(fixture, batchReleases, 'shop-1');
      await passes('a page', () => assert.deepEqual(pages(), [`trigger ${key}`]));
      await policy.patch({ spec: { batchDeadline: null } });
      await workload.change('v3');
      await passes('its end', () => assert.deepEqual(pages(), [`trigger ${key}`, `resolve ${key}`]));
    });

    test('a restart in a subscribed Namespace speaks once for all its pods', async () => {
      const { fixture } = await open('restart');
      await fixture.patch(namespaces, 'restart', subscription('restart'));
      const workload = await TestWorkload.create(fixture, deployment, { replicas: 2 });
      const restart = await TestRestart.create(workload, {}, 'all');
      await restart.until('to succeed', ({ status }) => status?.phase === 'Succeeded');
      await fixture.until(workloadRestarts, 'all', 'to have told', (now) => readOutbox(now)?.number === 2);
      await isCleared(fixture, workloadRestarts, 'all');
      assert.deepEqual(await toldSoFar(fixture), ['started all', 'succeeded all']);
    });

    test('an unknown name is a Warning, and the names beside it are served', async () => {
      const { fixture, receiver } = await open('typo');
      const { ref } = await fail(fixture, 'misspelt', 'tpyo,typo');
      const { type, message } = await fixture.event(ref, 'UnknownReceiver');
      assert.equal(type, 'Warning');
      assert.match(message ?? '', /names "tpyo", which is no receiver/);
      await passes('the message', () => assert.deepEqual(toldTo(receiver), ['failed misspelt']));
    });

    test('a receiver that hangs delays neither a request nor another receiver', async () => {
      const { fixture, receiver } = await open('hanging');
      receiver.hangs = true;
      const names = ['a', 'b', 'c', 'd', 'e', 'f'];
      for (const name of names) {
        await (await fail(fixture, name, 'hanging,prompt')).finished();
        await eventually(`news of ${name}`, () => toldTo(receivers.prompt).includes(`failed ${name}`));
        await wasMissed(receiver);
      }
      // Whatever had waited for it would have seen a call to it time out each time.
      assert.ok(receiver.missed.length < names.length, `it was called ${receiver.missed.length} times`);
      receiver.hangs = false;
    });

    test('a failing receiver shows in doctor, and the metrics count what failed, was sent and was dropped', async () => {
      const { fixture, receiver } = await open('counted');
      const counts = (result: string, count: number) =>
        passes(`${count} to be counted as ${result}`, async () => {
          const line = `sandglass_notifications_total{receiver="counted",result="${result}"} ${count}`;
          assert.ok((await metrics()).split('\n').includes(line), line);
        });
      await counts('sent', 0);
      receiver.status = 404;
      await fail(fixture, 'refused');
      await Promise.all([counts('failed', 1), counts('dropped', 1)]);
      const { stdout } = await new User(fixture).runs('doctor', 1);
      assert.match(stdout, /counted has been failing for .*1 dropped: it answered HTTP 404/);
      receiver.status = 200;
      await fail(fixture, 'taken');
      await counts('sent', 1);
      assert.equal(receiver.missed.length, 1);
    });

    test('notify test says how it went, also while a bad edit shows in doctor', async () => {
      const { fixture, receiver } = await open('tested');
      const [user, good] = [new User(fixture), await readFile(file, 'utf8')];
      const isValid = (value: number) =>
        passes(`the file's gauge to be ${value}`, async () =>
          assert.match(await metrics(), new RegExp(`^sandglass_notifications_file_valid ${value}$`, 'm')),
        );
      receiver.status = 503;
      assert.match((await user.runs('notify test tested', 1)).stdout, /Not sent to tested: .*HTTP 503/);
      receiver.status = 202;

      await writeFile(file, good.replace('type: slack', 'type: slak'));
      try {
        await isValid(0);
        await passes('doctor to show the edit', async () =>
          assert.match(
            (await user.run('doctor')).stdout,
            /last good receivers.*line \d+: receivers\[5\]\.type/,
          ),
        );
        assert.match(await user.read('notify test tested'), /^Sent/);
        assert.deepEqual(
          eventsAt(receiver).map(({ type }) => type),
          ['dev.sandglass.test'],
        );
      } finally {
        await writeFile(file, good);
      }
      await isValid(1);
    });
  });

  describe('with the receiver down and the operator killed meanwhile', () => {
    let rollback: Awaited<ReturnType<typeof open>>, expired: typeof rollback, policy: TestPolicy;

    before(async () => {
      [rollback, expired] = await Promise.all([open('rollback'), open('expired')]);
      const down = [rollback.receiver, expired.receiver];
      for (const receiver of down) receiver.status = 503;
      const { ref } = await fail(expired.fixture, 'brief', 'expired', { ttlSecondsAfterFinished: 1 });
      ({ policy } = await reject(rollback.fixture));
      await eventually('the TTL', async () => !(await sandbox.kube.find(containerRecreateRequests, ref)));
      await Promise.all(down.map(wasMissed));
      await operators.at(-1)!.stop('SIGKILL');
      for (const receiver of down) receiver.status = 202;
      await startAnother();
    });

    it('a rollback is told once, with its image and cause, and not again by its policy', async () => {
      const { fixture, receiver } = rollback;
      await isCleared(fixture, batchReleases, 'shop-1');
      // So that the new operator has looked at the policy.
      await policy.patch({ spec: { historyLimit: 3 } });
      await policy.reason('Rejected');
      assert.deepEqual(await toldSoFar(fixture), ['rolled-back shop-1']);
      const { id, subject, data } = eventsAt(receiver)[0]!;
      assert.equal(subject, 'BatchRelease/rollback/shop-1');
      assert.equal(data.change, 'app:v1 → app:v2-broken');
      assert.match(String(data.message), /was not ready within 1s/);
      assert.match(String(data.timeline), /^http:.*shop-1/);
      assert.deepEqual(new Set(receiver.missed.map(({ headers }) => headers['webhook-id'])), new Set([id]));
    });

    it('so is a failure whose request a TTL has deleted', async () => {
      assert.deepEqual(await toldSoFar(expired.fixture), ['failed brief']);
      assert.match(String(eventsAt(expired.receiver)[0]!.data.message), /pod-of-brief/);
    });

    it('no URL or key is in a history, an object or the log', async () => {
      const { workflow } = rollback.fixture.temporal;
      const histories: unknown[] = [];
      for await (const { workflowId, runId } of workflow.list())
        histories.push(await workflow.getHandle(workflowId, runId).fetchHistory());
      const resources: ApiResource[] = [batchReleases, releasePolicies, containerRecreateRequests, events];
      const objects = await Promise.all(resources.map((resource) => sandbox.kube.list(resource, {})));
      const places = [
        [textOf(histories), /it answered HTTP 503/],
        [JSON.stringify(objects), /sandglass\.dev\/outbox/],
        [operators.map((operator) => operator.output()).join(), /it answered HTTP 503/],
      ] as const;
      const hosts = Object.values(receivers).map(({ url }) => new URL(url).host);
      for (const [text, expected] of places) {
        assert.ok(expected.test(text), `${String(expected)} is missing`);
        assert.deepEqual(
          [SECRET_PATH, ROUTING_KEY, ...hosts].filter((secret) => text.includes(secret)),
          [],
        );
      }
    });
  });

  describe("when Temporal's database is lost", () => {
    it('a rollback is told once, and what was sent before is not sent again', async () => {
      const { fixture, receiver } = await open('lost');
      await fail(fixture, 'earlier');
      await isCleared(fixture, containerRecreateRequests, 'earlier');
      receiver.status = 503;
      await reject(fixture);
      await wasMissed(receiver);

      await sandbox.temporal.stop();
      await Promise.all(
        ['', '-wal', '-shm'].map((end) => rm(join(sandbox.directory, `temporal.db${end}`), { force: !!end })),
      );
      await sandbox.temporal.start();
      // Only a new workflow can be calling now.
      receiver.missed.length = 0;
      await wasMissed(receiver);
      receiver.status = 202;
      await isCleared(fixture, batchReleases, 'shop-1');
      assert.deepEqual(await toldSoFar(fixture), ['failed earlier', 'rolled-back shop-1']);
      assert.equal(eventsAt(receiver)[1]!.data.change, 'app:v1 → app:v2-broken');
    });
  });
});
