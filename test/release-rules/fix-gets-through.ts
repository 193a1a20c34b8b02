import { Control } from '../../src/api/batch-release/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { broken, templateOf } from '../batch-release/fixture/template.js';
import { TestPolicy } from '../release-policy/fixture.js';
import { type Fixture, uniqueName } from '../support/fixture.js';
import {
  admitted,
  type Case,
  ORDERED_SET,
  PARALLEL_SET,
  PLAIN,
  type Subject,
  workloadOf,
} from './subjects.js';

/** A workload whose only image so far cannot be pulled, under a policy. */
async function neverStarted(fixture: Fixture, subject: Subject) {
  const name = uniqueName('stuck');
  const spec = { template: templateOf(name, 'missing') };
  const workload = await workloadOf(fixture, subject, { name, replicas: 0, spec });
  await workload.scale(2);
  await workload.someOn('missing');
  const policy = await TestPolicy.create(workload, { approveAfter: [] });
  await policy.until('to have its workload', ({ status }) => status?.currentRevision);
  return { workload, policy };
}

export function fixGetsThrough(rule: Case): void {
  for (const subject of [ORDERED_SET, PLAIN]) {
    rule(subject, 'pods that never started get a good version', async (_, fixture) => {
      const { workload, policy } = await neverStarted(fixture, subject);
      await workload.change('v2');
      await workload.settles({ v2: 2 });
      await policy.rests('Promoted');
    });
  }

  for (const subject of [ORDERED_SET, admitted(PARALLEL_SET)]) {
    rule(subject, 'a good version overtakes a rollback to pods that never start', async (_, fixture) => {
      const { workload, policy } = await neverStarted(fixture, subject);
      await workload.change(broken('v2'));
      const release = await policy.release(1);
      await release.phase('Progressing');
      await release.annotate({ [Control.abort]: 'true' });
      await policy.until('to roll back', (now) =>
        ['Aborting', 'Rejected'].includes(currentCondition(now)?.reason ?? ''),
      );
      await workload.change('v3');
      await workload.settles({ v3: 2 });
      await policy.reason('UpToDate');
    });
  }
}
