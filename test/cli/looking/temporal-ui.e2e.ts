import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type Browser, launch, type Page } from 'puppeteer-core';
import type { KubeObject } from '../../../src/api/core/meta.js';
import { events } from '../../../src/api/core/objects.js';
import { SearchAttribute } from '../../../src/api/request.js';
import type { Span } from '../../../src/cli/temporal/spans.js';
import type { View } from '../../../src/cli/views/view.js';
import { simulatedCluster, skip } from '../../support/cluster.js';
import { eventually, PATIENCE_MS } from '../../support/eventually.js';
import type { Fixture } from '../../support/fixture.js';
import { User } from '../user.js';
import { applyExample, exampleCluster, exampleDeployment, examplePod, openForExamples } from './examples.js';

describe('the Temporal UI', () => {
  let fixture: Fixture | undefined;
  let browser: Browser | undefined;
  let user: User;
  let page: Page;
  let requests: Record<'crr' | 'release' | 'ops', KubeObject>;

  before(async function () {
    const executablePath = execFileSync('sh', ['-c', 'command -v chromium || true'], {
      encoding: 'utf8',
    }).trim();
    assert.ok(executablePath || !process.env.CI, 'CI must have chromium');
    if (!executablePath) skip(this, 'chromium is not on PATH');
    fixture = await openForExamples(await simulatedCluster(), 'temporal-ui');
    user = new User(fixture);
    await Promise.all([
      examplePod(fixture, 'web'),
      exampleDeployment(fixture, 'shop'),
      exampleCluster(fixture, 'db'),
    ]);
    requests = {
      crr: await applyExample(fixture, 'container-recreate/restart'),
      release: await applyExample(fixture, 'batch-release/release', { 'soak: 2s': 'soak: 10m' }),
      ops: await applyExample(fixture, 'ops-request/restart'),
    };
    await user.until('status release/shop-next', /template|version/);
    await applyExample(fixture, 'batch-release/deployment-next');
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
    ['crr', /Succeeded/, /drain/i],
    ['release', /the soak ends/, /soak/i],
    ['ops', /Succeed/, /restart/i],
  ] as const;
  for (const [kind, state, telling] of cases) {
    it(`shows the labelled steps of the ${kind} example, at the link in its Event`, async () => {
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
      await shows(kind, labels);
    });
  }

  it('shows a summary, what the workflow waits for, and its next timer', async () => {
    await user.until('status release/shop-next', /the soak ends/);
    const { title, timer } = await user.json<View>('status release/shop-next');
    await page.goto((await linkOf(requests.release)).replace(/timeline\?.*/, 'user-metadata'));
    const minute = new Date(timer!.at).toISOString().slice(0, 16);
    await shows('details', [`${title} · Deployment/shop`, 'Now: ', `Next timer: ${minute}`]);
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
