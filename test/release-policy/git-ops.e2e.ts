import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { parse } from 'yaml';
import { deployments, statefulSets } from '../../src/api/core/apps.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import type { MetricCheck } from '../../src/api/metric-check/wire.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { livePods, recordPods } from '../batch-release/fixture/recording.js';
import { countByVersion } from '../batch-release/fixture/template.js';
import { realCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { addImage } from '../support/images.js';
import { type Prometheus, startPrometheus } from '../support/prometheus.js';
import { approve, createCheck, installHold, KINDS, TestPolicy, untilHoldIsInForce } from './fixture.js';

const REPLICAS = 2;
const APPLY_EVERY_MS = 500;

/** Counts ten requests a second, of which `failing` get a 500. */
const server = (failing: number) => `#!/bin/sh
trap 'exit 0' TERM
mkdir /tmp/www; httpd -p 8080 -h /tmp/www
for n in $(seq 3600); do
  echo "http_requests_total{code=\\"200\\"} $((n * ${10 - failing}))
http_requests_total{code=\\"500\\"} $((n * ${failing}))" >/tmp/next
  mv /tmp/next /tmp/www/metrics
  sleep 1 & wait
done
`;

describe('Delivery from Git on a real node', function () {
  const loops = new AbortController();
  const running: Promise<void>[] = [];
  let prometheus: Prometheus | undefined, removeHold: (() => Promise<void>) | undefined;
  let plain: Fixture | undefined, admitted: Fixture | undefined;

  function repeat(work: () => Promise<unknown>) {
    const loop = async () => {
      while (!loops.signal.aborted) await work().then(() => delay(APPLY_EVERY_MS));
    };
    running.push(loop());
  }

  before(async function () {
    const sandbox = await realCluster(this);
    for (const [version, failing] of Object.entries({ v1: 0, v2: 0, v3: 5, v4: 0 }))
      await addImage(sandbox, `shop:${version}`, { files: { '/bin/serve': server(failing) } });
    prometheus = await startPrometheus(sandbox);
    plain = await new Fixture(sandbox, 'git').open();
    admitted = await new Fixture(sandbox, 'git-admitted').open();
    removeHold = await installHold(sandbox, admitted.namespace);
    await untilHoldIsInForce(admitted);
    const args = [...KINDS, '--prometheus-url', prometheus.url, '--namespaces', 'git,git-admitted'];
    await plain.startOperator({ args });

    // Debian's build has no Kubernetes discovery, so this lists the pods for it.
    repeat(() => {
      const pods = [plain!, admitted!].flatMap((fixture) =>
        ['deployment', 'statefulset'].flatMap((app) => livePods(fixture, app)),
      );
      const groups = pods.filter(isPodReady).map(({ metadata: { namespace = '', labels = {} }, status }) => ({
        targets: [`${status!.podIP!}:8080`],
        labels: { namespace, revision: labels['pod-template-hash'] ?? labels['controller-revision-hash']! },
      }));
      return prometheus!.scrape(groups);
    });
  });

  after(async () => {
    loops.abort();
    await Promise.all(running);
    await removeHold?.();
    await plain?.close();
    await Promise.all([admitted?.close(), prometheus?.stop()]);
  });

  async function deliver(fixture: Fixture, resource: ApiResource, heldBy: string) {
    const { apiVersion, kind } = resource;
    const name = kind.toLowerCase();
    const labels = { app: name };
    let [committed, applies] = ['v1', 0];
    repeat(async () => {
      const containers = [{ name: 'app', image: `shop:${committed}`, command: ['serve'] }];
      const template = { metadata: { labels }, spec: { containers, automountServiceAccountToken: false } };
      const spec = { replicas: REPLICAS, selector: { matchLabels: labels }, template };
      const manifest = { metadata: { namespace: fixture.namespace, name }, spec };
      await fixture.kube.apply(resource, manifest, 'kustomize-controller');
      applies++;
    });
    const runsOnly = (version: string) =>
      passes(`only ready pods on ${version}`, () => {
        assert.deepEqual(countByVersion(livePods(fixture, name)), { [version]: REPLICAS });
        assert.ok(livePods(fixture, name).every(isPodReady));
      });

    const example = parse(
      await readFile(packageFile('examples/release-policy/error-rate.yaml'), 'utf8'),
    ) as MetricCheck;
    // A new pod has no rate until its second scrape.
    const check = await createCheck(fixture, { ...example.spec, intervalSeconds: 2, failureLimit: 10 });
    const spec = { batches: [1, '100%'], soak: '2s', checks: [check] };
    await runsOnly('v1');
    const policy = await TestPolicy.over({ fixture, ref: { apiVersion, kind, name } }, spec);
    assert.equal((await policy.read()).status?.heldBy, heldBy);

    async function goesThrough(version: string, number: number, ...outcomes: string[]) {
      const pods = recordPods(fixture, name);
      committed = version;
      const release = await policy.release(number);
      await release.reason('WaitingForApproval');
      await passes('its pod to show', () => assert.equal(pods.most(version), 1));
      await approve(release);
      await policy.rests(...outcomes);
      await runsOnly(version);
    }

    await goesThrough('v2', 1, 'Promoted');

    const pods = recordPods(fixture, name);
    committed = 'v3';
    const { status } = await policy.reason('Rejected');
    assert.match(status!.history![0]!.message, /is 0\.5, expected at most 0\.05 .* in batch 1\/2/);
    await runsOnly('v2');
    const [afterwards, appliedBefore] = [recordPods(fixture, name), applies];
    await passes('ten more applies', () => assert.ok(applies >= appliedBefore + 10));
    assert.deepEqual([pods.most('v3'), afterwards.most('v3')], [1, 0]);
    assert.equal((await policy.reason('Rejected')).status?.releaseCount, 2);

    await goesThrough('v4', 3, 'Promoted', 'Rejected', 'Promoted');
  }

  const test = concurrently(4);
  for (const resource of [deployments, statefulSets]) {
    const title = `a ${resource.kind} that is applied in a loop gets v2, rejects v3 for its errors, and gets v4`;
    test(`${title}, with admission`, () => deliver(admitted!, resource, 'Admission'));
    test(`${title}, without admission`, () => deliver(plain!, resource, 'Operator'));
  }
});
