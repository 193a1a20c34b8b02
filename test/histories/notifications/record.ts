import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { pino } from 'pino';
import { deliveryIdOf, HEALTH_QUERY, type Receiver } from '../../../src/api/notifications/delivery.js';
import { ReceiverFile } from '../../../src/operator/receivers.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { installSandglass, startOperator } from '../../../src/sandbox/sandglass.js';
import { offersTo } from '../../notifications/offers.js';
import { TestReceiver, writeReceivers } from '../../notifications/receiver.js';
import { messageAbout } from '../../notifications/samples.js';
import { eventually } from '../../support/eventually.js';
import { save } from '../recorder.js';

const TASK_QUEUE = 'sandglass-recorded';

const [sandbox, server] = await Promise.all([startSandbox({ simulatedNodes: 0 }), TestReceiver.start()]);
try {
  await installSandglass(sandbox);
  const file = await writeReceivers(sandbox.directory, [{ name: 'chat', type: 'slack', url: server.url, for: '24h' }]);
  const [receiver] = (await ReceiverFile.open(file, pino({ level: 'silent' }))).current as [Receiver];
  const args = ['--installation', 'sandglass', '--cluster-id', 'recorded', '--kinds', 'BatchRelease'];
  await startOperator(sandbox, { args: [...args, '--notifications-file', file] });
  const client = new Client({ connection: await Connection.connect({ address: sandbox.temporal.address }) });
  const offers = offersTo(client, TASK_QUEUE);
  const offer = (...names: string[]) => offers.offer(receiver, names.map((name) => messageAbout(name, Date.now())));
  const run = (runId?: string) => client.workflow.getHandle(deliveryIdOf(TASK_QUEUE, 'chat'), runId);

  server.status = 503;
  await offer('first');
  await eventually('a retry', () => server.missed[1]);
  await offer('a', 'b', 'c', 'd');
  server.status = 200;
  await eventually('the summary', () => server.calls[0]);
  // It is held back, so the next run takes it over.
  await offers.offer(receiver, [messageAbout('slow', Date.now(), { event: 'stalled' })]);
  const { runId } = await run().describe();
  // The query waits for the workflow to have taken the signal.
  while ((await run().describe()).runId === runId) await offer().then(() => run().query(HEALTH_QUERY));
  await offer('last');
  await eventually('the last message', () => server.calls[1]);

  await save('notifications/continuing', historyToJSON(await run(runId).fetchHistory()));
  await save('notifications/continued', historyToJSON(await run().fetchHistory()));
  await client.connection.close();
} finally {
  await Promise.all([sandbox.stop(), server.stop()]);
}
