import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { NativeConnection, Worker } from '@temporalio/worker';
import { pino } from 'pino';
import { requestRefOf, type StepInput, workflowIdOf } from '../../src/api/request.js';
import { containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { KINDS } from '../../src/operator/kinds.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass } from '../../src/sandbox/sandglass.js';
import { createPod, createRequest } from '../container-recreate/helpers.js';
import { Fixture } from '../support/fixture.js';
import { releasedBuild } from '../upgrade/released.js';
import { save } from './recorder.js';

// In mid-upgrade: this version asks for a step and runs it, and a workflow of the released build gets its failure.

const taskQueue = 'mixed';
const sandbox = await startSandbox({ simulatedNodes: 1 });
try {
  await installSandglass(sandbox);
  const fixture = await new Fixture(sandbox, 'mixed').open();
  await createPod(fixture, 'web');
  const request = requestRefOf(containerRecreate, await createRequest(fixture, 'web', ['absent']));

  const kind = KINDS.find(({ routes }) => routes.kind === containerRecreate)!;
  const steps = kind.createActivities({ kube: sandbox.kube, log: pino({ enabled: false }) });
  let asked = 0;
  const activities = Object.fromEntries(
    Object.entries(steps).map(([type, step]) => [
      type,
      (input: StepInput) => step({ ...input, mayFail: asked++ === 0 }),
    ]),
  );
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address: sandbox.temporal.address }),
    taskQueue,
    activities,
    workflowBundle: { codePath: join(await releasedBuild(), 'dist/workflow-bundle.js') },
  });
  const args = [{ title: 'Restart absent', target: 'Pod/web', ...request }];
  const options = { workflowId: workflowIdOf(request), taskQueue, args };
  const run = await fixture.temporal.workflow.start(containerRecreate.workflowType, options);
  await worker.runUntil(run.result().catch(() => undefined));
  await save('container-recreate/failed-step-in-upgrade', historyToJSON(await run.fetchHistory()));
} finally {
  await sandbox.stop();
}
process.exit();
