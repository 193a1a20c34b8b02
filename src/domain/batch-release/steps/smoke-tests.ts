import { RELEASE_UID_LABEL, type Routing } from '../../../api/batch-release/traffic.js';
import { batchReleases } from '../../../api/batch-release/wire.js';
import { type Change, deletions } from '../../../api/core/change.js';
import { isDeleting, ownedBy } from '../../../api/core/meta.js';
import { cronJobs, jobs } from '../../../api/core/objects.js';
import { jobCause, jobFailure, jobFrom, templateProblem } from '../../core/cron-job.js';
import { jobOutcome } from '../../core/job.js';
import type { Batch } from '../batch.js';
import type { ReleaseCondition } from '../condition.js';
import { abort } from '../state.js';
import { smokeJobName } from '../traffic.js';
import { type Context, type Decision, endStep, validated } from './context.js';
import { attempt, waitFor } from './routes.js';

/** Holds the first batch back while a test could not be run. */
export async function vetSmokeTests(step: Context): Promise<ReleaseCondition | undefined> {
  const { controls, reader, release } = validated(step);
  for (const name of controls.smokeTests ?? []) {
    const problem = templateProblem(
      await reader.find(cronJobs, { namespace: release.metadata.namespace, name }),
    );
    if (problem) return { reason: 'InvalidSmokeTest', message: `smokeTests: CronJob ${name} ${problem}` };
  }
  return undefined;
}

/** Runs this batch's Jobs side by side. Resolves to `undefined` once all are `Complete`. */
export async function smokeTest(
  step: Context,
  routing: Routing,
  { title }: Batch,
  canary: string,
): Promise<Decision | undefined> {
  const { state, now } = step;
  const { controls, reader, release } = validated(step);
  const { namespace } = release.metadata;
  const tests = await Promise.all(
    (controls.smokeTests ?? []).map(async (test) => {
      const name = smokeJobName(release, state, test);
      return { test, name, job: await reader.find(jobs, { namespace, name }) };
    }),
  );

  const failed = tests.find(({ job }) => job && jobOutcome(job) === 'Failed');
  if (failed?.job) {
    const failure = await jobFailure(reader, failed.job);
    if (controls.onFailure === 'Hold') {
      const message = `${title}: ${failure}. Delete the Job to run smoke test ${failed.test} again`;
      return waitFor(step, { reason: 'SmokeTestFailed', message });
    }
    abort(state, `smoke test ${failed.test} did not pass in ${title.toLowerCase()} (${failure})`);
    return endStep();
  }

  const missing = tests.filter(({ job }) => !job);
  const unusable = missing.length > 0 && (await vetSmokeTests(step));
  if (unusable) return waitFor(step, unusable);
  const creations = await Promise.all(
    missing.map(({ test, name }) => creation(step, routing, test, name, canary)),
  );
  const creating = attempt(step, routing, creations.flat());
  if (creating)
    return 'result' in creating ? creating : waitFor(step, { ...creating, reason: 'SmokeTestFailing' });

  const running = tests.flatMap(({ job }) => (job && !jobOutcome(job) ? [job] : []));
  const causes = await Promise.all(running.map((job) => jobCause(reader, job, now)));
  const cause = causes.find(({ isFailing }) => isFailing) ?? causes[0];
  if (!cause) return missing.length > 0 ? { result: {}, next: 'again' } : undefined;
  const reason = cause.isFailing ? 'SmokeTestFailing' : 'SmokeTesting';
  return waitFor(step, { reason, message: `${title}: ${cause.description}`, until: cause.recheckAt });
}

async function creation(
  step: Context,
  routing: Routing,
  test: string,
  name: string,
  canary: string,
): Promise<Change[]> {
  const { reader, release, network } = validated(step);
  const { namespace = '', uid } = release.metadata;
  const cronJob = await reader.find(cronJobs, { namespace, name: test });
  const metadata = {
    namespace,
    name,
    labels: { [RELEASE_UID_LABEL]: uid },
    ownerReferences: [ownedBy(batchReleases, release.metadata)],
  };
  const variables = {
    SANDGLASS_CANARY_SERVICE: canary,
    SANDGLASS_CANARY_HOST: `${canary}.${namespace}.svc`,
    SANDGLASS_CANARY_PORT: String((await network(routing)).service?.spec.ports?.[0]?.port ?? ''),
    SANDGLASS_REVISION: step.state.updateRevision ?? '',
    SANDGLASS_BATCH: String(step.state.batch + 1),
  };
  return cronJob ? [jobFrom(cronJob, metadata, variables)] : [];
}

/** Those that have ended stay, with their logs, for as long as the release does. */
export async function stopSmokeTests({ object: { metadata }, observed }: Context): Promise<Change[]> {
  const own = await observed.reader.list(jobs, {
    namespace: metadata.namespace,
    labels: { [RELEASE_UID_LABEL]: metadata.uid },
  });
  return deletions(
    jobs,
    own.filter((job) => !jobOutcome(job) && !isDeleting(job)),
  );
}
