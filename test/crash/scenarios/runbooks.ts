import assert from 'node:assert/strict';
import { approvals } from '../../../src/api/approval/wire.js';
import { batchReleases } from '../../../src/api/batch-release/wire.js';
import { type KubeObject, refOf } from '../../../src/api/core/meta.js';
import { cronJobs, jobs } from '../../../src/api/core/objects.js';
import { opsRequests } from '../../../src/api/ops-request/wire.js';
import { RUN_LABEL, runbookRuns } from '../../../src/api/runbook-run/wire.js';
import type { Spec } from '../../../src/api/runbook/wire.js';
import { workloadRestarts } from '../../../src/api/workload-restart/wire.js';
import { titleOfStep, WAITING_FOR_APPROVAL } from '../../../src/domain/runbook-run/status.js';
import { deployment } from '../../batch-release/fixture/drivers.js';
import { templateOf } from '../../batch-release/fixture/template.js';
import { TestWorkload } from '../../batch-release/fixture/workload.js';
import { SINGLE } from '../../ops-request/scenarios/helpers.js';
import {
  administrator,
  createRunbook,
  createTemplate,
  phasesOf,
  untilGuarded,
} from '../../runbook/fixture.js';
import { eventually } from '../../support/eventually.js';
import { versionOf } from '../../support/watch.js';
import type { SweepFixture } from '../fixture.js';
import type { Story } from '../journal.js';
import { outcomeOf, persistently, remove, type Scenario } from '../scenario.js';

interface Plan {
  spec: Spec;
  /** How the step `sign-off` is answered. */
  decision: 'Approve' | 'Reject';
  /** Every step as it ends, in the order of their start. The members of a `parallel` share an entry. */
  expected: string[][];
  /** The steps that make a request or a Job. */
  making: string[];
  check: () => void | Promise<void>;
}

function run(plan: (fixture: SweepFixture, name: string) => Promise<Plan>): Scenario {
  return {
    async prepare(fixture, story) {
      const { kube, namespace } = fixture;
      const { name } = story;
      await untilGuarded(fixture.sandbox);
      const planned = await plan(fixture, name);
      const { decision } = planned;
      const by = (await administrator(fixture)).name;
      const metadata = { namespace, name };
      const versions = () => story.of(runbookRuns)[0]?.versions ?? [];
      return {
        async run() {
          const book = await createRunbook(fixture, planned.spec, { name });
          const created = await kube.create(runbookRuns, { metadata, spec: { runbook: name } });
          const asks = () =>
            versions().some(({ status }) =>
              status?.steps?.some(({ reason }) => reason === WAITING_FOR_APPROVAL),
            );
          await eventually('the run to ask', asks, 240_000);
          const spec = { run: name, runUID: created.metadata.uid, step: 'sign-off', decision, by };
          await persistently(
            async () => (await kube.find(approvals, metadata)) ?? kube.create(approvals, { metadata, spec }),
          );
          assert.equal(
            await outcomeOf(story, created.metadata),
            decision === 'Approve' ? 'Succeeded' : 'Failed',
          );
          await planned.check();
          for (const each of [created, book]) await remove(fixture, story, each.metadata);
          await eventually('its requests to go', () => madeIn(story).every(({ isGone }) => isGone), 120_000);
          const template = await persistently(() => kube.get(cronJobs, metadata));
          await persistently(() => kube.delete(cronJobs, refOf(template)));
        },
        check: () => assertEachStepOnce(story, planned),
      };
    },
  };
}

function madeIn(story: Story) {
  return [opsRequests, workloadRestarts, batchReleases, jobs]
    .flatMap((resource) => story.of<KubeObject>(resource))
    .filter(({ latest }) => latest.metadata.labels?.[RUN_LABEL]);
}

/** By every version of the run, and every object that it has ever made. */
function assertEachStepOnce(story: Story, { expected, making }: Plan): void {
  const { versions, latest } = story.of(runbookRuns)[0]!;
  assert.deepEqual(phasesOf(latest.status!), expected.flat());
  const steps = latest.status!.steps!;
  const requested = steps.filter(({ request }) => request);
  assert.deepEqual(requested.map(titleOfStep), making);
  assert.deepEqual(
    madeIn(story)
      .map((life) => life.latest.metadata.name)
      .sort(),
    requested.map(({ request }) => request!.name).sort(),
    'each step makes one object',
  );

  for (const [index, { request }] of steps.entries()) {
    const entries = versions.flatMap(({ status }) => status?.steps?.[index] ?? []);
    const title = titleOfStep(entries[0]!);
    assert.equal(
      new Set(entries.flatMap(({ startTime }) => startTime ?? [])).size,
      1,
      `${title} began twice`,
    );
    const made = madeIn(story).find((life) => life.latest.metadata.name === request?.name)?.versions[0];
    const before = expected
      .slice(
        0,
        expected.findIndex((group) => group.includes(expected.flat()[index]!)),
      )
      .flat();
    const then = made && versions.findLast((version) => versionOf(version) < versionOf(made));
    // A watch that begins again may have missed the version of that moment, and a later one has to do.
    const next = made && versions.find((version) => versionOf(version) > versionOf(made));
    const hasWaited = [then, next].some(
      (each) => each?.status && before.every((phase) => phasesOf(each.status!).includes(phase)),
    );
    assert.ok(!made || hasWaited, `${title} did not wait for the steps before it`);
  }
}

function createWorkload(fixture: SweepFixture, name: string) {
  const template = templateOf(name, 'v1', { nodeName: fixture.sandbox.simulated[0]!.name });
  return TestWorkload.create(fixture, deployment, { name, replicas: 1, spec: { template } });
}

export const RUNBOOKS = {
  'run-succeeded': run(async (fixture, name) => {
    const [workload, job] = await Promise.all([
      createWorkload(fixture, name),
      createTemplate(fixture, name),
      fixture.cluster({ ...SINGLE, metadata: { name } }),
    ]);
    const { uid } = workload.pods()[0]!.metadata;
    const parallel = [
      { name: 'stop', operation: { type: 'Stop', clusterName: name } },
      { name: 'restart', restart: { workloadRef: workload.ref } },
    ];
    return {
      spec: {
        steps: [
          { name: 'sign-off', approval: {} },
          { name: 'both', parallel },
          { name: 'nap', sleep: '1s' },
        ],
        finally: [{ name: 'tidy', job }],
      },
      decision: 'Approve',
      expected: [
        ['sign-off Succeeded'],
        ['stop Succeeded', 'restart Succeeded'],
        ['nap Succeeded'],
        ['tidy Succeeded'],
      ],
      making: ['stop', 'restart', 'tidy'],
      check() {
        const stops = fixture.sandbox.simulated[0]!.stops(uid);
        assert.equal(new Set(stops.map(({ containerId }) => containerId)).size, 1);
      },
    };
  }),

  'run-undone': run(async (fixture, name) => {
    const [workload, job] = await Promise.all([createWorkload(fixture, name), createTemplate(fixture, name)]);
    const imageOf = async () =>
      (await persistently(() => workload.read())).spec.template.spec!.containers[0]!;
    const former = await imageOf();
    const release = { workloadRef: workload.ref, images: { [former.name]: 'app:v2' }, batches: ['100%'] };
    return {
      spec: {
        onFailure: 'Undo',
        steps: [
          { name: 'prepare', job, undo: { job } },
          { name: 'release', release },
          { name: 'sign-off', approval: {} },
        ],
      },
      decision: 'Reject',
      expected: [
        'prepare Succeeded',
        'release Succeeded',
        'sign-off Failed',
        'undo release Succeeded',
        'undo prepare Succeeded',
      ].map((phase) => [phase]),
      making: ['prepare', 'release', 'undo prepare'],
      check: async () => assert.equal((await imageOf()).image, former.image),
    };
  }),
};
