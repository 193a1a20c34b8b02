import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import type { Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.js';
import { packageFile, startAgent } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { LONG_LEASE, type Replica, spawnReplica, submit } from '../operator/helpers.js';
import { type ApiProxy, startApiProxy } from '../support/api-proxy.js';
import { simulatedCluster } from '../support/cluster.js';
import { podFor, reaches, valueOf } from './helpers.js';

const ALERTS = packageFile('deploy/chart/monitoring/alerts.yaml');
const DASHBOARD = packageFile('deploy/chart/monitoring/dashboard.json');
const ALERT_TESTS = packageFile('test/production/alerts.test.yaml');

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  assert.ifError(error);
  assert.equal(status, 0, stdout + stderr);
}

describe('the alert rules', () => {
  it('are valid, and fire when they should', () => {
    promtool(['check', 'rules', ALERTS]);
    promtool(['test', 'rules', ALERT_TESTS]);
  });

  it('are each tested both firing and quiet', () => {
    const { groups } = parse(readFileSync(ALERTS, 'utf8')) as { groups: { rules: { alert: string }[] }[] };
    const { tests } = parse(readFileSync(ALERT_TESTS, 'utf8')) as {
      tests: { alert_rule_test: { alertname: string; exp_alerts?: object[] }[] }[];
    };
    const cases = tests.flatMap((test) => test.alert_rule_test);
    for (const { alert } of groups.flatMap(({ rules }) => rules)) {
      const fires = cases.filter(({ alertname }) => alertname === alert).map((each) => !!each.exp_alerts);
      assert.deepEqual(new Set(fires), new Set([true, false]), alert);
    }
  });
});

// One story: the later tests read what the earlier ones left.
describe("the operator's metrics", () => {
  const namespace = 'metered';
  const kind = 'kind="ContainerRecreateRequest"';
  const ended = (outcome: string) => `sandglass_requests_total{${kind},outcome="${outcome}"}`;
  let sandbox: Sandbox;
  let proxy: ApiProxy;
  let operator: Replica;
  let agent: SandboxProcess | undefined;

  before(async () => {
    sandbox = await simulatedCluster();
    await sandbox.createNamespace(namespace);
    proxy = await startApiProxy(sandbox, 'sandglass-operator');
    operator = await spawnReplica(sandbox, namespace, {
      args: LONG_LEASE,
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    await operator.reports(200);
  });

  after(async () => {
    await Promise.all([operator.stop(), agent?.stop()]);
    await proxy.stop();
  });

  it('begin at 0 wherever an alert looks for an increase', async () => {
    await reaches(operator, ended('Failed'), 0);
    await reaches(operator, `sandglass_runs_replaced_total{${kind}}`, 0);
  });

  it('count open requests, and each ending once, with its duration', async () => {
    await Promise.all(['private-good', 'private-dropped'].map((name) => podFor(sandbox, namespace, name)));
    const began = Date.now();
    // There is no agent yet, so these two stay open.
    const good = await submit(sandbox, namespace, 'private-good');
    const dropped = await submit(sandbox, namespace, 'private-dropped');
    await (await submit(sandbox, namespace, 'private-refused')).finished();
    await reaches(operator, ended('Failed'), 1);
    await reaches(operator, `sandglass_requests_open{${kind}}`, 2);
    const oldest = `sandglass_oldest_open_request_seconds{${kind}}`;
    const age = (await valueOf(operator, oldest))!;
    // Creation times are rounded down to the second.
    const longest = () => (Date.now() - began) / 1000 + 1;
    assert.ok(age > 0 && age <= longest(), `${age}`);
    const ageOf = ({ request }: typeof good) =>
      (Date.now() - Date.parse(request.metadata.creationTimestamp)) / 1000;
    const least = ageOf(good) + ageOf(dropped);

    await sandbox.kube.delete(containerRecreateRequests, dropped.ref);
    await reaches(operator, ended('Deleted'), 1);
    agent = await startAgent(sandbox, sandbox.nodes[0]!);
    await good.finished();
    await reaches(operator, ended('Succeeded'), 1);
    await reaches(operator, `sandglass_requests_open{${kind}}`, 0);
    await reaches(operator, oldest, 0);
    await reaches(operator, `sandglass_request_duration_seconds_count{${kind}}`, 3);
    const total = (await valueOf(operator, `sandglass_request_duration_seconds_sum{${kind}}`))!;
    assert.ok(total >= least && total <= 3 * longest(), `${total}`);
    await sandbox.kube.delete(containerRecreateRequests, good.ref);
  });

  it('count failed calls by their code, but not routine ones', async () => {
    const codes = [500, 500];
    proxy.faults.add(({ path }) => (path.endsWith('/private-faulty/status') ? codes.pop() : undefined));
    await (await submit(sandbox, namespace, 'private-faulty')).finished();
    await reaches(operator, 'sandglass_api_errors_total{code="500"}', 2);
    assert.equal(await valueOf(operator, 'sandglass_api_errors_total{code="404"}'), undefined);
    await reaches(operator, ended('Failed'), 2);
    // Deleting a request that had ended was no second ending.
    assert.equal(await valueOf(operator, ended('Deleted')), 1);
  });

  it("pass Prometheus' linter, the SDK's included, and name no request", async () => {
    const { body } = await operator.get('/metrics');
    assert.match(body, /^temporal_/m);
    promtool(['check', 'metrics'], body);
    assert.doesNotMatch(body, /private-|[\da-f]{8}-[\da-f]{4}-/);
  });

  it('include all that the dashboard and the alerts query', async () => {
    const queries = [ALERTS, DASHBOARD].map((path) => readFileSync(path, 'utf8')).join();
    const names = new Set(queries.match(/\b(sandglass|temporal|process|nodejs)_\w+/g));
    assert.ok(names.size > 10);
    await waitFor('every metric', async () => {
      const { body } = await operator.get('/metrics');
      const missing = [...names].filter((name) => !new RegExp(`^(# TYPE )?${name}[ {]`, 'm').test(body));
      assert.deepEqual(missing, []);
      return true;
    });
  });
});
