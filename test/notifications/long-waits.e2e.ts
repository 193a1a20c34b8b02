import assert from 'node:assert/strict';
import { Context } from '@temporalio/activity';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { Worker } from '@temporalio/worker';
import { pino } from 'pino';
import { type DeliveryActivities, deliveryActivities } from '../../src/activities/notifications/index.js';
import { HOUR, MINUTE, SECOND } from '../../src/api/core/time.js';
import {
  deliveryIdOf,
  type Health,
  HEALTH_QUERY,
  type Receiver,
  RECEIVER_TYPES,
  type ReceiverType,
} from '../../src/api/notifications/delivery.js';
import type { Message } from '../../src/api/notifications/message.js';
import type { CloudEvent } from '../../src/domain/notifications/formats/webhook.js';
import { QUEUED_AT_MOST, SPACING_MS } from '../../src/domain/notifications/queue.js';
import { KINDS } from '../../src/operator/kinds.js';
import { ReceiverFile } from '../../src/operator/receivers.js';
import { WORKFLOW_BUNDLE } from '../../src/temporal/worker.js';
import { OFFERED_AT_ONCE } from '../../src/watchers/outboxes.js';
import { deployment } from '../batch-release/fixture/drivers.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { simulatedCluster } from '../support/cluster.js';
import { Fixture, uniqueName } from '../support/fixture.js';
import { startTimeSkipping } from '../support/time-skipping-server.js';
import { installTestRuntime } from '../support/time-skipping.js';
import { offersTo } from './offers.js';
import { TestReceiver, writeReceivers } from './receiver.js';
import { everyText, messageAbout, PLACE, ROLLBACK } from './samples.js';

/** Temporal refuses a payload of 2 MB. */
const LARGEST_PAYLOAD = 1_200_000;
const log = pino({ level: 'silent' });

describe('notifications, on a clock that skips', () => {
  let environment: TestWorkflowEnvironment, fixture: Fixture;

  before(async () => {
    installTestRuntime();
    fixture = await new Fixture(await simulatedCluster()).open();
    environment = await startTimeSkipping();
    fixture.defer(() => environment.teardown());
  });
  after(() => fixture.close());

  /** In steps, since a call that lasts may lose its connection, and its retry would sleep as long again. */
  async function advanceTo(epochMs: number) {
    for (let ms; (ms = epochMs - (await environment.currentTimeMs())) > 0;)
      await environment.sleep(Math.ceil(Math.min(ms, 15 * MINUTE)));
  }

  /** The real workflow and sender, for one receiver. Its worker stays, as no time passes while a task waits for one. */
  async function deliveryTo(type: ReceiverType) {
    const [name, server] = [uniqueName(type), await TestReceiver.start()];
    fixture.defer(() => server.stop());
    const secret = type === 'pagerduty' ? 'key' : undefined;
    const path = await writeReceivers(fixture.sandbox.directory, [{ name, type, url: server.url, secret }]);
    const [receiver] = (await ReceiverFile.open(path, log)).current as [Receiver];
    const counts = { sent: 0, failed: 0, dropped: 0 };
    const real = deliveryActivities({
      ...PLACE,
      kube: fixture.kube,
      log,
      receivers: () => [receiver],
      // No object stands behind these messages.
      kinds: [],
      targets: KINDS.flatMap(({ targets = [] }) => targets),
      onResult: (_, result, count) => (counts[result] += count),
    });
    const calledAt: number[] = [];
    const activities: DeliveryActivities = {
      ...real,
      sendNotification(...args) {
        calledAt.push(Context.current().info.scheduledTimestampMs);
        return real.sendNotification(...args);
      },
    };
    const { client, nativeConnection: connection } = environment;
    const id = deliveryIdOf(name, name);
    return {
      server,
      counts,
      calledAt,
      health: () => client.workflow.getHandle(id).query<Health>(HEALTH_QUERY),
      async offer(messages: Message[]) {
        for (let from = 0; from < messages.length; from += OFFERED_AT_ONCE)
          await offersTo(client, name).offer(receiver, messages.slice(from, from + OFFERED_AT_ONCE));
      },
      /** After the offers, since this server may hang if a signal cancels a timer as it fires. */
      async work() {
        const workflowBundle = { codePath: WORKFLOW_BUNDLE };
        const worker = await Worker.create({
          connection,
          taskQueue: name,
          workflowBundle,
          activities,
          maxCachedWorkflows: 4,
        });
        const running = worker.run();
        fixture.defer(() => {
          worker.shutdown();
          return running;
        });
      },
      /** In bytes, of the state that the latest run was given. */
      carried: async () => {
        const { events } = await client.workflow.getHandle(id).fetchHistory();
        return events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[2]?.data?.length ?? 0;
      },
    };
  }

  it('a receiver that is away for 23 hours gets everything in order, and a chat gets one summary', async () => {
    const [hook, chat] = [await deliveryTo('webhook'), await deliveryTo('slack')];
    const start = await environment.currentTimeMs();
    const first = [
      messageAbout('shop', start - 10 * MINUTE, { number: 1, event: 'needs-approval' }),
      messageAbout('shop', start - 5 * MINUTE, { number: 2, event: 'stalled' }),
    ];
    const stall = { number: 2, at: first[1]!.at };
    const later = [
      messageAbout('shop', start + HOUR, { number: 3, event: 'recovered', stall }),
      messageAbout('shop', start + HOUR, { number: 4, event: 'rolled-back' }),
      messageAbout('cart', start + HOUR, { number: 1, event: 'failed' }),
    ];
    chat.server.headers = { 'retry-after': '3600' };
    for (const each of [hook, chat]) {
      each.server.status = 503;
      await each.offer(first.toReversed());
      await each.work();
    }
    await advanceTo(start + HOUR);
    // Our own backoff would make 260 more tries.
    hook.server.headers = chat.server.headers;
    for (const each of [hook, chat]) await each.offer([...first, ...later]);
    await advanceTo(start + 23 * HOUR);
    for (const each of [hook, chat]) each.server.status = 200;
    await advanceTo(start + 24 * HOUR + 15 * MINUTE);

    for (const each of [hook, chat]) assert.deepEqual(await each.health(), { queued: 0, dropped: 0 });
    assert.deepEqual(
      hook.server.calls.map(({ body }) => (body as CloudEvent).id),
      ['uid-shop-1', 'uid-shop-2', 'uid-shop-3', 'uid-shop-4', 'uid-cart-1'],
    );
    assert.equal(chat.server.calls.length, 1);
    assert.match(JSON.stringify(chat.server.calls[0]!.body), /Summary of 5 notifications/);
    assert.ok(hook.counts.failed < 120, `the webhook had ${hook.counts.failed} tries`);
    assert.ok(chat.counts.failed <= 24, `the chat had ${chat.counts.failed} tries`);
    assert.ok((await hook.carried()) > 0, 'it has continued as new');
  });

  it('a page is resolved once its target is deleted', async () => {
    const pager = await deliveryTo('pagerduty');
    const workload = await TestWorkload.create(fixture, deployment, { replicas: 0 });
    const request = { ...ROLLBACK.request, kind: 'BatchRelease', namespace: fixture.namespace };
    const actions = () =>
      pager.server.calls.map(({ body }) => (body as { event_action: string }).event_action);
    await pager.offer([messageAbout(workload.name, await environment.currentTimeMs(), { request })]);
    await pager.work();
    await environment.sleep(5 * MINUTE);
    assert.deepEqual(actions(), ['trigger']);
    await workload.delete();
    await environment.sleep(2 * MINUTE);
    assert.deepEqual(actions(), ['trigger', 'resolve']);
  });

  it("1,000 failures at once keep to each receiver's rate, and the queue to its bounds", async () => {
    const at = await environment.currentTimeMs();
    // JSON takes two bytes for a quote. Of such messages fewer fit, so fewer calls are made here.
    const longest = everyText('"'.repeat(400));
    const floods: ({ type: ReceiverType; isLong: boolean } & Awaited<ReturnType<typeof deliveryTo>>)[] = [];
    for (const type of RECEIVER_TYPES) {
      const [delivery, isLong] = [await deliveryTo(type), type !== 'slack'];
      const fields = { event: 'failed', target: 'Shelf/all', ...(isLong && longest) } as const;
      await delivery.offer(Array.from({ length: 1000 }, (_, index) => messageAbout(`r${index}`, at, fields)));
      await delivery.work();
      floods.push({ type, isLong, ...delivery });
    }
    const isOver = () => floods.every(({ counts }) => counts.sent + counts.dropped >= 1000);
    for (let steps = 0; steps < 200 && !isOver(); steps++) await environment.sleep(5 * SECOND);

    for (const { type, isLong, server, counts, calledAt, health, carried } of floods) {
      const { sent, dropped } = counts;
      assert.deepEqual([sent + dropped, await health()], [1000, { queued: 0, dropped }], type);
      assert.ok(
        isLong ? sent > 100 && sent < QUEUED_AT_MOST : sent === QUEUED_AT_MOST,
        `${type} was sent ${sent}`,
      );
      assert.equal(server.calls.length, type === 'slack' || type === 'teams' ? 1 : sent, type);
      const gaps = calledAt.slice(1).map((time, index) => time - calledAt[index]!);
      assert.ok(Math.min(...gaps) >= SPACING_MS[type], `${type} was called after ${Math.min(...gaps)} ms`);
      assert.ok((await carried()) < LARGEST_PAYLOAD, type);
    }
  });
});
