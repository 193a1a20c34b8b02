import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { WorkflowFailedError } from '@temporalio/client';
import { type Browser, type ElementHandle, launch, type Page } from 'puppeteer-core';
import { batchReleases, Control } from '../../../src/api/batch-release/wire.js';
import { ON_BEHALF_OF, REASON, withAction } from '../../../src/api/core/audit.js';
import { type KubeObject, refOf } from '../../../src/api/core/meta.js';
import { events } from '../../../src/api/core/objects.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { opsRequests } from '../../../src/api/ops-request/wire.js';
import { SearchAttribute, workflowIdOf } from '../../../src/api/request.js';
import { type Span, spansOf } from '../../../src/cli/temporal/spans.js';
import type { View } from '../../../src/cli/views/view.js';
import { readState } from '../../../src/domain/batch-release/status.js';
import type { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { RUNBOOK_KINDS } from '../../runbook/fixture.js';
import { simulatedCluster, skip } from '../../support/cluster.js';
import { eventually, PATIENCE_MS } from '../../support/eventually.js';
import { User } from '../user.js';
import { applyExample, exampleCluster, exampleDeployment, examplePod, openForExamples } from './examples.js';
import { startNight, TASKS } from './night.js';

const MARKDOWN = 'fix <b>the</b> **cart**';
const LINK = '[cart](./elsewhere)';
const IMAGES = 'busybox:1.36 → busybox:1.37';

/** On a busy machine a step may also time out. */
const isFailedRequest = ({ hasFailed, failure = '' }: Span) => hasFailed && !/time(d )?out$/i.test(failure);

describe('the Temporal UI', () => {
  let fixture: OpsFixture | undefined;
  let browser: Browser | undefined;
  let user: User;
  let page: Page;
  let requests: Record<'crr' | 'release' | 'ops', KubeObject>;
  let failing: Record<'crr' | 'restart' | 'ops' | 'rollback' | 'hold', KubeObject>;

  before(async function () {
    const executablePath = execFileSync('sh', ['-c', 'command -v chromium || true'], {
      encoding: 'utf8',
    }).trim();
    assert.ok(executablePath || !process.env.CI, 'CI must have chromium');
    if (!executablePath) skip(this, 'chromium is not on PATH');
    fixture = await openForExamples(await simulatedCluster(), 'temporal-ui', RUNBOOK_KINDS);
    user = new User(fixture);
    await Promise.all([
      examplePod(fixture, 'web'),
      exampleDeployment(fixture, 'shop'),
      exampleDeployment(fixture, 'rollback'),
      exampleDeployment(fixture, 'hold'),
      exampleCluster(fixture, 'db'),
    ]);
    requests = {
      crr: await applyExample(fixture, 'container-recreate/restart'),
      release: await applyExample(fixture, 'batch-release/release', {
        'soak: 2s': `soak: 10m\n    ${ON_BEHALF_OF}: alice\n    ${REASON}: '${MARKDOWN}'`,
      }),
      ops: await applyExample(fixture, 'ops-request/restart'),
    };
    await user.until('status release/shop-next', /template|version/);
    await applyExample(fixture, 'batch-release/deployment-next');
    const [rollback, hold] = await Promise.all([releaseBroken('Rollback'), releaseBroken('Hold')]);
    failing = {
      crr: await applyExample(fixture, 'container-recreate/refused'),
      restart: await applyExample(fixture, 'workload-restart/restart'),
      ops: await applyExample(fixture, 'ops-request/restart', {
        'restart-db': 'typo',
        'Name: db': 'Name: bd',
      }),
      rollback,
      hold,
    };
    browser = await launch({
      executablePath,
      // Chromium's own sandbox does not run as root.
      args: ['--no-sandbox', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
      defaultViewport: { width: 1400, height: 1000 },
      timeout: PATIENCE_MS,
    });
    page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
  });

  after(async () => {
    await browser?.close();
    await fixture?.close();
  });

  async function releaseBroken(onFailure: string): Promise<KubeObject> {
    const shop = onFailure.toLowerCase();
    const changes = { 'failure: Rollback': `failure: ${onFailure}`, '6s': '3s', shop };
    const release = await applyExample(fixture!, 'batch-release/guarded-release', changes);
    await fixture!.until(batchReleases, release.metadata, 'to hold', (held) => readState(held).record.waited);
    await applyExample(fixture!, 'batch-release/deployment-broken', { shop });
    return release;
  }

  const workflowOf = (request: KubeObject) =>
    fixture!.temporal.workflow.getHandle(workflowIdOf({ kind: request.kind!, ...refOf(request) }));

  /** `SCREENSHOTS` names a folder for a picture of each page. */
  async function shows(name: string, texts: string[]): Promise<void> {
    const look = async () => {
      // The UI draws Markdown in frames.
      const bodies = await Promise.all(
        page.frames().map((frame) => frame.evaluate('document.body.textContent')),
      );
      const shown = bodies.join(' ').replace(/\s+/g, ' ');
      assert.deepEqual(
        texts.filter((text) => !shown.includes(text)),
        [],
      );
      return true;
    };
    try {
      await eventually(`the page to show ${name}`, look);
    } finally {
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }

  function linkOf({ metadata: { namespace, uid } }: KubeObject): Promise<string> {
    return eventually('an Event with a link', async () => {
      const all = await fixture!.sandbox.kube.list(events, {
        namespace,
        fields: { 'involvedObject.uid': uid },
      });
      return /Timeline: (http\S+)/.exec(all.map(({ message }) => message).join('\n'))?.[1];
    });
  }

  const cases = [
    ['crr', /Succeeded/, /drain/i, ['Pod/web', '"outcome": "Succeeded"']],
    ['release', /the soak ends/, /soak/i, ['Deployment/shop', IMAGES, 'alice', MARKDOWN]],
    ['ops', /Succeed/, /restart/i, ['Cluster/db', '"outcome": "Succeeded"']],
  ] as const;
  for (const [kind, state, telling, facts] of cases) {
    it(`shows the facts and the labelled steps of the ${kind} example, at the link in its Event`, async () => {
      const reference = `${kind}/${requests[kind].metadata.name}`;
      await user.until(`status ${reference}`, state);
      // A wait begins after the status that tells of it.
      const labels = await eventually(`the timeline of ${reference}`, async () => {
        const { spans } = await user.json<{ spans: Span[] }>(`timeline ${reference}`);
        const summaries = [...new Set(spans.map(({ summary }) => summary))];
        assert.match(summaries.join('\n'), telling);
        return summaries;
      });
      await page.goto(await linkOf(requests[kind]));
      await shows(kind, [...labels, ...facts]);
    });
  }

  it('shows a summary, what the workflow waits for, and its next timer', async () => {
    await user.until('status release/shop-next', /the soak ends/);
    const { title, timer } = await user.json<View>('status release/shop-next');
    await page.goto((await linkOf(requests.release)).replace(/timeline\?.*/, 'user-metadata'));
    const minute = new Date(timer!.at).toISOString().slice(0, 16);
    const details = [`Reason: ${MARKDOWN}`, 'Now: ', `Next timer: ${minute}`, `Change: ${IMAGES}`];
    await shows('details', [`${title} · Deployment/shop · by alice`, ...details]);
  });

  const failures = [
    ['crr', /^Admit/, /cache/],
    ['restart', /^Check the request/, /search/],
    ['ops', /^Validate/, /\bbd\b/],
    ['rollback', /^Batch 1\/2: act on its deadline/, /not ready within 3s/],
    ['hold', /^Batch 1\/2: act on its deadline/, /3s/],
  ] as const;
  for (const [name, step, why] of failures) {
    it(`has one failed step, which is not retried, for the ${name} that fails`, async () => {
      const spans = await eventually('the run to close or rest after a failed step', async () => {
        const all = spansOf(await workflowOf(failing[name]).fetchHistory());
        const { closeTime } = await workflowOf(failing[name]).describe();
        const rests = all.some(({ type, end }) => type === 'wait' && end === undefined);
        return (closeTime ?? rests) && all.some(isFailedRequest) && all;
      });
      const failed = spans.filter(isFailedRequest);
      assert.equal(failed.length, 1, JSON.stringify(spans));
      assert.match(failed[0]!.summary, step);
      assert.match(failed[0]!.failure!, why);
      assert.ok(
        !spans.some(({ summary }) => summary.includes(`Retry after: ${failed[0]!.failure!.slice(0, 20)}`)),
      );
    });
  }

  it('fails a workflow with a message and no stack trace', async () => {
    await assert.rejects(workflowOf(failing.crr).result(), WorkflowFailedError);
    const { events: history } = await workflowOf(failing.crr).fetchHistory();
    const { message, stackTrace } = history!.at(-1)!.workflowExecutionFailedEventAttributes!.failure!;
    assert.match(message!, /cache/);
    assert.ok(!stackTrace, stackTrace!);
    assert.match(
      await user.read('timeline crr/restart-cache'),
      /^Admit the request .*\n {2}failed: .*cache/m,
    );
  });

  it('ends a workflow with its outcome, its change and the last action', async () => {
    const action = { verb: 'override', by: 'bob', reason: 'no time' };
    const annotations = { ...withAction(requests.release, action), [Control.soak]: '0s' };
    await fixture!.patch(batchReleases, requests.release.metadata, { metadata: { annotations } });
    assert.deepEqual(await workflowOf(requests.release).result(), {
      outcome: 'Succeeded',
      message: 'The new revision of Deployment shop is released',
      change: IMAGES,
      lastAction: 'override by bob: no time',
    });
  });

  for (const [name, resource] of [
    ['release', batchReleases],
    ['ops', opsRequests],
  ] as const) {
    it(`has no new run for the deletion of the ${name} that has ended`, async () => {
      const { metadata } = requests[name];
      await workflowOf(requests[name]).result();
      const { runId } = await workflowOf(requests[name]).describe();
      await fixture!.sandbox.kube.delete(resource, metadata);
      await eventually(
        'it to go',
        async () => !(await fixture!.sandbox.kube.find<KubeObject>(resource, metadata)),
      );
      assert.equal((await workflowOf(requests[name]).describe()).runId, runId);
    });
  }

  /** The links in a workflow's current details, by their text, once there are so many. */
  async function linksInDetails(timeline: string, count: number): Promise<Map<string, ElementHandle>> {
    await page.goto(timeline.replace(/timeline\?.*/, 'user-metadata'));
    return eventually(`${count} links`, async () => {
      const frame = await (await page.$('#user-metadata-current-details'))?.contentFrame();
      const links = new Map<string, ElementHandle>();
      for (const link of (await frame?.$$('a')) ?? [])
        links.set(await link.evaluate((each: { textContent: string }) => each.textContent), link);
      assert.equal(links.size, count, [...links.keys()].join());
      return links;
    });
  }

  it("shows a run as labelled spans, and links each request's timeline, also once the run has closed", async () => {
    const run = await startNight(fixture!, LINK);
    const timeline = await linkOf(run.created);
    await linksInDetails(timeline, 1);
    await fixture!.patch(clusters, 'orders', { metadata: { annotations: { [TASKS]: null } } });
    await run.answer('sign-off');
    await run.ends('Succeeded');
    await workflowOf(run.created).result();

    // On a busy machine a step may be over before it has had to wait, but not the first or the last.
    const summaries = spansOf(await workflowOf(run.created).fetchHistory()).map(({ summary }) => summary);
    const requestSpans = [...new Set(summaries)].filter((each) =>
      /: (?:OpsRequest|BatchRelease) /.test(each),
    );
    assert.match(requestSpans.join(), /^backup: OpsRequest .*,release: BatchRelease /);
    await page.goto(timeline);
    await shows('run', ['Begin backup', 'Record the outcome']);
    const filter = '[aria-controls=status-menu]';
    for (const selector of [filter, '[data-testid=None]', '[data-testid=Timer]', filter])
      await page.locator(selector).click();
    await shows('run-spans', [...requestSpans, 'sign-off: wait for 1 approval']);
    assert.doesNotMatch(String(await page.evaluate('document.body.textContent')), /Begin backup/);

    const links = await linksInDetails(timeline, requestSpans.length);
    assert.deepEqual([...links.keys()], requestSpans);
    await shows('run-details', [LINK, 'Ended as Succeeded']);
    const opened = browser!.waitForTarget((target) => target.url().includes('opsrequest'), {
      timeout: PATIENCE_MS,
    });
    await links.get(requestSpans[0]!)!.click();
    page = (await (await opened).page())!;
    page.setDefaultTimeout(PATIENCE_MS);
    await shows('run-step', ['Cluster/orders', 'Step backup of run tonight', 'OpsRequest.validate']);
  });

  it('finds a workflow by its target', async () => {
    const query = `${SearchAttribute.namespace}="${fixture!.namespace}" AND ${SearchAttribute.target}="Cluster/db"`;
    await page.goto(
      `${fixture!.sandbox.temporal.uiUrl}/namespaces/default/workflows?query=${encodeURIComponent(query)}`,
    );
    await shows('search', [`opsrequest/${fixture!.namespace}/restart-db`]);
    assert.doesNotMatch(String(await page.evaluate('document.body.textContent')), /shop-next|restart-app/);
  });
});
