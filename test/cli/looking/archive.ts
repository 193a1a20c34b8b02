import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { msToTs } from '@temporalio/common';
import { batchReleases } from '../../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { DAY, SECOND } from '../../../src/api/core/time.js';
import { packageFile } from '../../../src/sandbox/sandglass.js';
import { finished } from '../../container-recreate/helpers.js';
import { eventually, passes, PATIENCE_MS } from '../../support/eventually.js';
import { applyRestart, exampleDeployment, examplePod, type Scenario, unservedNamespace } from './examples.js';
import { screenOf, tooWide } from './terminal.js';

const REQUESTED_BY = 'sandglass.dev/requested-by';
const SCHEDULE_ACTIVITY = 1;

export function archive(scenario: Scenario): void {
  scenario(
    'timeline works after the TTL has deleted the request, by its name or its target',
    async (user, fixture) => {
      await examplePod(fixture, 'web');
      const { metadata } = await applyRestart(fixture, 'web', {
        ttlSecondsAfterFinished: 1,
        strategy: { unreadyGracePeriodSeconds: 3 },
      });
      await eventually(
        'the TTL',
        async () => !(await fixture.sandbox.kube.find(containerRecreateRequests, metadata)),
      );
      assert.match(await user.until('timeline crr/web', /Succeeded/), /░+ +[\d.]+m?s$/m);
      const screen = await screenOf(user, 'timeline pod/web');
      assert.match(screen, /Restart app · .* · Succeeded[^]*█+ +[\d.]+m?s[^]*exit 0/);
      assert.deepEqual(tooWide(screen), []);

      const browser = join(fixture.sandbox.directory, 'looking-browser');
      await writeFile(browser, '#!/bin/sh\necho "$1" > "$0.url"\n', { mode: 0o755 });
      const url = await user.read('timeline crr/web --open', { BROWSER: browser });
      assert.ok(
        url.startsWith(`${fixture.sandbox.temporal.uiUrl}/namespaces/default/workflows/`) &&
          url.includes(metadata.uid),
        url,
      );
      await eventually(
        'the browser to get that address',
        async () => (await readFile(`${browser}.url`, 'utf8')) === url,
      );
    },
  );

  scenario("timeline joins all of a request's runs", async (user, fixture) => {
    await exampleDeployment(fixture, 'twice');
    const name = (await user.read('release deployment/twice --image app=busybox:1.37 --manual --wait=false'))
      .trim()
      .split('/')
      .at(-1)!;
    await user.until(`status release/${name}`, /sandglass promote/);
    await user.until(`timeline release/${name}`, /approval/);
    const { uid } = (await fixture.get(batchReleases, name)).metadata;
    await fixture.temporal.workflow.getHandle(`batchrelease/${fixture.namespace}/${name}/${uid}`).terminate();
    await user.read(`promote release/${name} --full`);
    assert.match(
      await user.until(`timeline release/${name}`, /Succeeded · \d+ runs/),
      /batch 1[^]*approval[^]*batch 3/i,
    );
  });

  scenario(
    'timeline counts the attempts of a step, while it is retried and afterwards',
    async (user, fixture) => {
      const elsewhere = await unservedNamespace(fixture, 'retries');
      const { uid } = (await applyRestart(fixture, 'shaky', {}, {}, elsewhere)).metadata;
      // The test plays the worker, so that it decides when an attempt fails.
      const { workflowService: service, workflow } = fixture.temporal;
      const [namespace, taskQueue] = ['default', { name: elsewhere }];
      const polling = <T>(poll: () => Promise<T>) =>
        fixture.temporal.withDeadline(Date.now() + PATIENCE_MS, poll);
      const run = await workflow.start('byHand', {
        workflowId: `containerrecreaterequest/${elsewhere}/shaky/${uid}`,
        taskQueue: elsewhere,
      });
      const { taskToken } = await polling(() => service.pollWorkflowTaskQueue({ namespace, taskQueue }));
      const scheduleActivityTaskCommandAttributes = {
        activityId: '1',
        activityType: { name: 'Look' },
        taskQueue,
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- The raw API takes no other duration.
        startToCloseTimeout: msToTs('10m'),
      };
      await service.respondWorkflowTaskCompleted({
        namespace,
        taskToken,
        // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- Its package is not ours to import.
        commands: [{ commandType: SCHEDULE_ACTIVITY, scheduleActivityTaskCommandAttributes }],
      });
      const attempt = async () => ({
        namespace,
        taskToken: (await polling(() => service.pollActivityTaskQueue({ namespace, taskQueue }))).taskToken,
      });
      await service.respondActivityTaskFailed({
        ...(await attempt()),
        failure: { message: 'no\x1banswer', applicationFailureInfo: {} },
      });
      const second = await attempt();
      assert.match(
        await user.read(`timeline crr/shaky -n ${elsewhere}`),
        /Look .*…\n {2}2 attempts: no\uFFFDanswer/,
      );
      await service.respondActivityTaskCompleted(second);
      await run.terminate();
      assert.match(
        await user.read(`timeline crr/shaky -n ${elsewhere}`),
        /Look .*s\n {2}2 attempts: no\uFFFDanswer/,
      );
    },
  );

  scenario(
    'timeline tells a request past retention from one that never had a workflow',
    async (user, fixture) => {
      const namespace = await unservedNamespace(fixture, 'old');
      await applyRestart(fixture, 'old', {}, {}, namespace);
      // Temporal keeps no run for less than an hour, so the command's clock is moved on.
      const later = `const now=Date.now;Date.now=()=>now()+${400 * DAY}`;
      const [fresh, old, gone] = await Promise.all([
        user.run(`timeline crr/old -n ${namespace}`),
        user.run(`timeline crr/old -n ${namespace}`, {
          NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(later)}`,
        }),
        user.run(`timeline crr/gone -n ${namespace}`),
      ]);
      assert.deepEqual([fresh.code, old.code, gone.code], [2, 2, 2]);
      assert.match(fresh.stderr, /has no workflow.*sandglass doctor/);
      assert.match(old.stderr, /its timeline has passed retention: Temporal keeps a closed run for \d/);
      assert.match(gone.stderr, /there is: old\. If it was deleted, its timeline has passed retention/);
    },
  );

  scenario('history trusts a name only if admission checked it', async (user, fixture) => {
    await examplePod(fixture, 'audited');
    const claim = (name: string, user: string) =>
      applyRestart(fixture, name, { podName: 'audited' }, { [REQUESTED_BY]: user });
    await claim('before', 'alice');
    const { kube } = fixture.sandbox;
    const policy = await fixture.sandbox.apply(
      await readFile(packageFile('deploy/policies/requested-by.yaml'), 'utf8'),
    );
    let stamped: string;
    try {
      await finished(fixture, 'before');
      const since = Date.parse(policy.at(-1)!.metadata.creationTimestamp);
      await eventually('the policy to count as in force', () => Date.now() > since + 3 * SECOND);
      let tries = 0;
      await passes('the policy to refuse', () =>
        assert.rejects(
          applyRestart(fixture, `refused-${++tries}`, { podName: 'nobody' }, { [REQUESTED_BY]: 'alice' }),
          /must name the user who creates the request/,
        ),
      );
      stamped = /crr\/[\w-]+/.exec(await user.read('restart pod/audited -c app'))![0];
    } finally {
      for (const { apiVersion = '', kind = '', metadata } of policy.toReversed()) {
        const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
        await kube.delete({ apiVersion, kind, plural, namespaced: false }, metadata);
      }
    }
    await eventually('the policy to lapse', () => claim('after', 'bob'));

    // Each run reports its outcome by itself, after its last write.
    const text = await user.until('history pod/audited', /Succeeded[^]*Succeeded[^]*Succeeded/);
    assert.match(
      text,
      /^WHEN +REQUEST +OUTCOME +BY +WHAT\n\S+ +crr\/before +Succeeded +alice \(unverified\) +Restart app/,
    );
    assert.match(text, new RegExp(`${stamped} +Succeeded +\\S+ +Restart app`));
    assert.match(text, /crr\/after +Succeeded +bob \(unverified\)/);
    assert.match((await user.run('history pod/untouched')).stderr, /Nothing was done to Pod\/untouched/);
  });
}
