import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { deployments } from '../../src/api/core/apps.js';
import { secrets } from '../../src/api/core/objects.js';
import type { Entry } from '../../src/cli/history/entries.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { livePods, recordPods } from '../batch-release/fixture/recording.js';
import { countByVersion } from '../batch-release/fixture/template.js';
import { User } from '../cli/user.js';
import { type Member, Team } from '../production/team.js';
import { installHold, TestPolicy, untilHoldIsInForce } from '../release-policy/fixture.js';
import { realCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { addImage } from '../support/images.js';
import { installTeams } from '../support/teams.js';

const [namespace, name, REPLICAS] = ['incident', 'shop', 2];
const SHOP = `deployment/${name}`;
const APPLY_EVERY_MS = 500;

/** As it stops, it tells which key it had. */
const SERVES = `#!/bin/sh
trap 'echo "had $KEY" >/dev/termination-log; exit 0' TERM
touch /tmp/up
sleep 3600 & wait
`;
const CRASHES = `#!/bin/sh
echo 'the password is hunter2'
echo 'no such table: orders' >/dev/termination-log
exit 3
`;

// The story of docs/operating.md. Each test goes on from where the one before it ended.
describe('An incident on a real node', function () {
  this.bail(true);
  const git = { version: 'v1', cause: 'first', applies: 0, stopped: new AbortController() };
  let loop: Promise<void> | undefined;
  let fixture: Fixture, team: Team, policy: TestPolicy;
  let deployer: User, approver: User, oncall: User, viewer: User;

  /** Forced, as Flux applies. */
  async function applyInALoop({ kube }: Member): Promise<void> {
    const labels = { app: name };
    while (!git.stopped.signal.aborted) {
      const app = {
        name: 'app',
        image: `orders:${git.version}`,
        command: ['serve'],
        envFrom: [{ secretRef: { name } }],
        readinessProbe: {
          exec: { command: ['test', '-e', '/tmp/up'] },
          periodSeconds: 1,
          timeoutSeconds: 30,
        },
      };
      const template = {
        metadata: { labels },
        spec: { containers: [app], automountServiceAccountToken: false },
      };
      const metadata = { namespace, name, annotations: { 'kubernetes.io/change-cause': git.cause } };
      const spec = { replicas: REPLICAS, selector: { matchLabels: labels }, template };
      await kube.apply(deployments, { metadata, spec }, 'kustomize-controller');
      git.applies++;
      await delay(APPLY_EVERY_MS);
    }
  }

  const applied = (times: number) => {
    const until = git.applies + times;
    return passes(`${times} more applies`, () => assert.ok(git.applies >= until));
  };
  // An apply may be under way with the commit before.
  const commit = (version: string, cause: string) =>
    Promise.resolve(Object.assign(git, { version, cause })).then(() => applied(2));
  const runsOnly = (version: string) =>
    passes(`only ready pods on ${version}`, () => {
      assert.deepEqual(countByVersion(livePods(fixture, name)), { [version]: REPLICAS });
      assert.ok(livePods(fixture, name).every(isPodReady));
    });

  before(async function () {
    const sandbox = await realCluster(this);
    fixture = await new Fixture(sandbox, namespace).open();
    for (const [version, script] of Object.entries({ v1: SERVES, v2: SERVES, v3: CRASHES, v4: SERVES }))
      await addImage(sandbox, `orders:${version}`, { files: { '/bin/serve': script } });
    fixture.defer(await installHold(sandbox, namespace));
    fixture.defer(await installTeams(sandbox, namespace));
    await untilHoldIsInForce(fixture);
    team = await Team.open(sandbox, namespace);
    const as = ({ kubeconfig }: Member) => new User(fixture, { KUBECONFIG: kubeconfig });
    const { members } = team;
    [deployer, approver, oncall, viewer] = [
      as(members.deployer),
      as(members.approver),
      as(members.oncall),
      as(members.viewer),
    ];
    await Promise.all([fixture.startOperator(), fixture.startAgent(sandbox.realNode!)]);

    await fixture.kube.create(secrets, { metadata: { namespace, name }, data: { KEY: btoa('old') } });
    loop = applyInALoop(members.deployer);
    await runsOnly('v1');
    const ref = { apiVersion: 'apps/v1', kind: 'Deployment', name };
    policy = await TestPolicy.over({ fixture, ref }, { access: { requireVerbs: true, denyRequester: true } });
  });

  after(async () => {
    git.stopped.abort();
    await loop;
    (team as Team | undefined)?.close();
    await (fixture as Fixture | undefined)?.close();
  });

  it("a version ships with an approval that is not its author's", async () => {
    await commit('v2', 'faster-checkout');
    const gate = deployer.starts(`wait ${SHOP}`);
    await policy.reason('WaitingForApproval');
    await deployer.isRefused(`promote ${SHOP}`, /approve/);
    await viewer.isRefused(`abort ${SHOP}`, /forbidden/i);
    await approver.runs(`promote ${SHOP} --reason looks-good`);
    assert.match(await gate.exits(0), /orders:v2 is on all of its 2 pods/);
    await policy.rests('Promoted');
    await runsOnly('v2');
  });

  it('it is found bad and undone, and stays out while Git applies it', async () => {
    const during = recordPods(fixture, name);
    assert.match(await oncall.read(`undo ${SHOP} --reason drops-orders`), /orders:v2 → orders:v1/);
    await runsOnly('v1');
    assert.equal(during.fewestReady, REPLICAS);
    await policy.reason('Rejected');

    const afterwards = recordPods(fixture, name);
    assert.match(await oncall.read(`undo ${SHOP}`), /taken back already/);
    assert.match(await viewer.read(`status ${SHOP}`), /Runs +orders:v1, and not orders:v2/);
    await deployer.runs(`wait ${SHOP}`, 1);
    await applied(4);
    assert.equal(afterwards.most('v2'), 0);

    // A retry would release v2, which is still the deployer's to have approved.
    const release = await (await policy.release(2)).read();
    await assert.rejects(
      team.annotate('deployer', batchReleases, release, { [Control.approved]: 'none/0:2' }),
      /you changed this template/,
    );
  });

  it('a Secret is rotated on the version that runs', async () => {
    const uids = () =>
      livePods(fixture, name)
        .map(({ metadata }) => metadata.uid)
        .sort();
    const before = uids();
    await team.patch('oncall', secrets, await fixture.get(secrets, name), { data: { KEY: btoa('new') } });
    await oncall.runs(`restart ${SHOP} --reason key-leaked`);
    await runsOnly('v1');
    assert.deepEqual(uids(), before);
    await passes('each container to have restarted', () => {
      for (const { status } of livePods(fixture, name))
        assert.equal(status?.containerStatuses?.[0]?.lastState?.terminated?.message, 'had old\n');
    });
  });

  it('a fix that crashes leaves its evidence, and none of its log', async () => {
    await commit('v3', 'first-fix');
    await policy.reason('PodFailing');
    await oncall.runs(`abort ${SHOP} --reason crashes`);
    await policy.until('to reject it', ({ status }) =>
      /v3\) is rejected/.test(JSON.stringify(status?.conditions)),
    );
    await runsOnly('v1');
    const said = await viewer.read(`status ${SHOP}`);
    assert.match(said, /exited with 3: no such table: orders/);
    assert.doesNotMatch(said, /hunter2/);
  });

  it('the next fix is hurried, by one who may', async () => {
    await policy.patch({ spec: { soak: '1h' } });
    const [pods, stable] = [recordPods(fixture, name), livePods(fixture, name)];
    await commit('v4', 'second-fix');
    await deployer.isRefused(`promote ${SHOP} --now --reason mine`, /override/);
    await oncall.runs(`promote ${SHOP} --now --reason orders-are-down`);
    await deployer.runs(`wait ${SHOP}`);
    await runsOnly('v4');
    assert.equal(pods.fewestReady, REPLICAS);
    await passes('the old pods to tell of the new key', () => {
      for (const { metadata } of stable) {
        const told = fixture.pods
          .of(metadata.uid)
          .versions.map(({ status }) => status?.containerStatuses?.[0]?.state?.terminated?.message);
        assert.ok(told.includes('had new\n'), told.join());
      }
    });
  });

  it('one who may only read the namespace sees who did each', async () => {
    await policy.reason('UpToDate');
    const entries = await viewer.json<Entry[]>(`history ${SHOP}`);
    const rows = entries.map(({ action, requestedBy, reason }) =>
      [action, requestedBy?.split(':').at(-1), reason].join(' '),
    );
    assert.deepEqual(rows.toSorted(), [
      'abort oncall crashes',
      'override oncall orders-are-down',
      'promote approver looks-good',
      'start deployer faster-checkout',
      'start deployer first-fix',
      'start deployer second-fix',
      'start oncall drops-orders',
      'start oncall key-leaked',
      'undo oncall drops-orders',
    ]);
    const text = await viewer.read(`history ${SHOP}`);
    for (const change of ['v1 → orders:v2', 'v2 → orders:v1', 'v1 → orders:v4'])
      assert.ok(text.includes(change), text);
  });
});
