import assert from 'node:assert/strict';
import { readRecord } from '../../src/api/batch-release/record.js';
import { Control } from '../../src/api/batch-release/wire.js';
import { metricChecks } from '../../src/api/metric-check/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { statefulSet } from '../batch-release/fixture/drivers.js';
import { conditionOf, TestRelease } from '../batch-release/fixture/release.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { User } from '../cli/user.js';
import { type Fixture, type Scenario, uniqueName } from '../support/fixture.js';
import type { Gauges } from '../support/prometheus.js';
import { createCheck } from './fixture.js';

const ERRORS = { query: 'errors{namespace="{{namespace}}",app="{{workload}}"}', max: 0.05 };

const pending = (fixture: Fixture) => TestWorkload.pending(fixture, statefulSet, { replicas: 2 });

function releaseWith(workload: TestWorkload, checks: string, more: Record<string, string> = {}) {
  const annotations = { [Control.checks]: checks, ...more };
  return TestRelease.create(workload, {
    batches: [1, 2],
    batchPartition: undefined,
    metadata: { annotations },
  });
}

export function checks(scenario: Scenario, gauges: () => Gauges): void {
  const setErrors = ({ fixture, name }: TestWorkload, value: number | string, more = '') =>
    gauges().set(`errors{namespace="${fixture.namespace}",app="${name}"${more}}`, value);

  scenario('each batch is measured with its placeholders filled in, and the value shows', async (fixture) => {
    const workload = await pending(fixture);
    await setErrors(workload, 0.0123);
    const query = `${ERRORS.query} or never{namespace="{{namespace}}",revision=~"{{ revision }}"}`;
    const check = await createCheck(fixture, { ...ERRORS, query });
    const done = await (await releaseWith(workload, check)).completed();
    assert.equal(conditionOf(done, 'ChecksPassing')?.message, `${check} is 0.0123, expected at most 0.05`);
    const asked = `errors{namespace="${fixture.namespace}",app="${workload.name}"} or never{namespace="${fixture.namespace}",revision=~"${done.status!.updateRevision!}"}`;
    assert.ok(gauges().queries.filter((each) => each === asked).length >= 3, gauges().queries.join('\n'));
  });

  scenario('a check that fails in the soak of the last batch rolls the release back', async (fixture) => {
    const workload = await pending(fixture);
    await setErrors(workload, 0);
    const check = await createCheck(fixture, { ...ERRORS, failureLimit: 1 });
    const release = await releaseWith(workload, check, {
      [Control.soak]: '0s,1h',
      [Control.onFailure]: 'Rollback',
    });
    await release.reason('Soaking');
    await setErrors(workload, 0.4);
    const aborted = await release.reason('Aborted');
    const cause = `${check} is 0.4, expected at most 0.05 (failure 2 in a row, 1 tolerated) in batch 2/2`;
    assert.ok(aborted.status?.message?.includes(cause), aborted.status?.message);
    assert.equal(conditionOf(aborted, 'ChecksPassing')?.status, 'False');
    await workload.settles({ v1: 2 });
  });

  scenario('no data, NaN, an infinity and one series out of range each hold the release', async (fixture) => {
    const workload = await pending(fixture);
    const check = await createCheck(fixture, { ...ERRORS, failureLimit: 0 });
    const release = await releaseWith(workload, check);
    const says = (text: string) =>
      release.until(
        `to say ${text}`,
        (now) => conditionOf(now, 'Stalled')?.status === 'True' && now.status?.message?.includes(text),
      );
    await says('has no data');
    await setErrors(workload, 'NaN', ',pod="a"');
    await says('is NaN');
    await setErrors(workload, '-Inf', ',pod="a"');
    await says('is -Infinity');
    await setErrors(workload, 0.06, ',pod="b"');
    await setErrors(workload, 0, ',pod="a"');
    assert.match((await says('is 0.06')).status!.message!, /"pod":"b"/);
    await workload.settles({ v1: 1, v2: 1 });
    await setErrors(workload, 0.05, ',pod="b"');
    await release.completed();
  });

  scenario(
    'a failure within its limit holds the next batch back, although another check passes',
    async (fixture) => {
      const workload = await pending(fixture);
      const good = await createCheck(fixture, { query: '1', min: 1 });
      const bad = await createCheck(fixture, { query: 'vector(0)', min: 1, failureLimit: 1000 });
      const release = await releaseWith(workload, `${good}, ${bad}`, { [Control.onFailure]: 'Rollback' });
      const held = await release.until(
        'to fail thrice',
        (now) => (readRecord(now)?.checks?.[1]?.failures ?? 0) >= 3,
      );
      assert.deepEqual(
        [conditionOf(held)?.reason, held.status?.canaryStatus?.currentBatch],
        ['CheckFailing', 0],
      );
      await fixture.patch(metricChecks, bad, { spec: { min: 0 } });
      await release.completed();
    },
  );

  scenario(
    'an unreachable Prometheus holds the release, and neither fails it nor counts as soak',
    async (fixture) => {
      const workload = await pending(fixture);
      await setErrors(workload, 0);
      const check = await createCheck(fixture, { ...ERRORS, failureLimit: 0 });
      const release = await releaseWith(workload, check, {
        [Control.soak]: '1h',
        [Control.onFailure]: 'Rollback',
      });
      await release.reason('Soaking');
      gauges().cutOff.add(workload.name);
      const cut = readRecord(await release.reason('PrometheusUnreachable'))!.clock!;
      const later = await release.until(
        'to try for 2 s',
        (now) => readRecord(now)!.clock!.checkedAt! > cut.checkedAt! + 2000,
      );
      const { checkedAt, readySince } = readRecord(later)!.clock!;
      assert.equal(checkedAt! - readySince!, cut.checkedAt! - cut.readySince!);
      assert.match(later.status!.message!, /Prometheus is unreachable/);
      gauges().cutOff.delete(workload.name);
      await release.reason('Soaking');
    },
  );

  scenario('a missing or rejected check holds the release before its first batch', async (fixture) => {
    const workload = await pending(fixture);
    const name = uniqueName('check');
    const release = await releaseWith(workload, name);
    const says = (text: RegExp) =>
      release.until(
        `to say ${text.source}`,
        (now) => conditionOf(now)?.reason === 'InvalidCheck' && text.test(now.status!.message!),
      );
    await says(/does not exist/);
    await createCheck(fixture, { query: 'sum(errors', max: 1, intervalSeconds: 3600 }, name);
    await says(/spec\.query is not PromQL: it ends too soon/);
    await fixture.patch(metricChecks, name, { spec: { query: 'sum(errors)' } });
    await says(/spec\.query has the selector errors, which needs namespace="\{\{namespace\}\}"/);
    await fixture.patch(metricChecks, name, { spec: { query: 'rate(1)' } });
    await says(/Prometheus rejects spec\.query: .*expected type range vector/);
    await fixture.until(
      metricChecks,
      name,
      'to stall',
      (check) => currentCondition(check)?.type === 'Stalled',
    );
    await fixture.patch(metricChecks, name, { spec: { query: `${ERRORS.query}[5m]` } });
    assert.equal((await says(/gives a matrix/)).status?.phase, 'Preparing');
    await workload.settles({ v1: 2 });

    await fixture.patch(metricChecks, name, { spec: { query: 'vector(1)' } });
    await release.completed();
    await fixture.until(
      metricChecks,
      name,
      'to be ready',
      (check) => currentCondition(check)?.type === 'Ready',
    );
    const { stdout } = await new User(fixture).runs(`status check/${name}`);
    assert.match(stdout, /Accepted[^]*vector\(1\)/);
  });

  scenario('a check with no range, or an empty one, is refused', async (fixture) => {
    await assert.rejects(createCheck(fixture, { query: 'up' }), /spec\.min or spec\.max is required/);
    await assert.rejects(
      createCheck(fixture, { query: 'up', min: 1, max: 0.5 }),
      /spec\.min must not be above/,
    );
    await assert.rejects(
      createCheck(fixture, { query: 'up', min: 1, intervalSeconds: 0 }),
      /spec\.intervalSeconds/,
    );
  });
}
