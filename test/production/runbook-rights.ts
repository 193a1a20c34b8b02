import assert from 'node:assert/strict';
import { approvals } from '../../src/api/approval/wire.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import { actionsOf } from '../../src/api/core/audit.js';
import { LIMITS } from '../../src/api/core/limits.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { maintenanceWindows, OVERRIDE_WINDOW } from '../../src/api/maintenance-window/wire.js';
import { POLICY_LABEL } from '../../src/api/release-policy/wire.js';
import { RUN_LABEL, runbookRuns, SCHEDULED_FOR, Steer } from '../../src/api/runbook-run/wire.js';
import { runbooks } from '../../src/api/runbook/wire.js';
import { WORKLOADS } from '../../src/api/workloads.js';
import type { Test } from '../support/concurrently.js';
import { uniqueName } from '../support/fixture.js';
import { Author, each } from './author.js';
import { type Name, PEOPLE, type Team, whoMay, workloadRef } from './team.js';

const EVERYONE: Name[] = [...PEOPLE, 'runner'];

const OPERATE = each('create patch delete', 'opsrequests.operations.kubeblocks.io');
const OPERATE_LEGACY = each('create patch delete', 'opsrequests.apps.kubeblocks.io');
const RELEASE = each('create patch delete', 'batchreleases.rollouts.kruise.io');
const RELEASE_DEPLOYMENT = [...RELEASE, 'patch deployments.apps'];
const EVERY_WORKLOAD = WORKLOADS.map(
  ({ plural, apiVersion }) => `patch ${plural}.${apiVersion.split('/')[0]!}`,
);
const [HTTP, GRPC] = ['http', 'grpc'].map((kind) => `patch ${kind}routes.gateway.networking.k8s.io`) as [
  string,
  string,
];

const release = (more: object): object => ({
  release: { workloadRef: workloadRef('shop'), images: { app: 'shop:2' }, ...more },
});
const releaseOf = (apiVersion: string, kind: string): object =>
  release({ workloadRef: { apiVersion, kind, name: 'shop' } });
const routed = (...kinds: (string | undefined)[]): object =>
  release({ traffic: { service: 'shop', routes: kinds.map((kind) => ({ kind, name: 'shop' })) } });
const operation = (spec: object): object => ({ operation: { type: 'Restart', clusterName: 'db', ...spec } });
const only = (action: object): object => ({ steps: [{ name: 'only', ...action }] });

const ACTIONS: [title: string, action: object, rights: string[]][] = [
  ['a sleep', { sleep: '1s' }, []],
  ['an approval in a window', { approval: {}, window: 'night' }, []],
  ['an operation', operation({}), OPERATE],
  ['a legacy operation', { operation: { type: 'Restart', clusterRef: '${params.db}' } }, OPERATE_LEGACY],
  ['a Custom operation', operation({ type: 'Custom' }), [...OPERATE, 'create pods']],
  [
    'a restart',
    { restart: { workloadRef: workloadRef('shop') } },
    each('create patch', 'workloadrestarts.sandglass.dev'),
  ],
  ['a release', release({ smokeTests: [] }), RELEASE_DEPLOYMENT],
  [
    'a release, in any letter case',
    releaseOf(' Apps.Kruise.IO/v1', 'statefulSET '),
    [...RELEASE, 'patch statefulsets.apps.kruise.io'],
  ],
  // The operator's `trim` takes this mark off, and CEL's does not.
  [
    'a release of a kind that it cannot read',
    releaseOf('apps/v1', '\uFEFFDeployment'),
    [...RELEASE, ...EVERY_WORKLOAD],
  ],
  ['traffic', routed(undefined), [...RELEASE_DEPLOYMENT, HTTP]],
  ['gRPC traffic', routed('grpcRoute'), [...RELEASE_DEPLOYMENT, GRPC]],
  ['a route of a kind that it cannot read', routed('\uFEFFGRPCRoute'), [...RELEASE_DEPLOYMENT, HTTP, GRPC]],
  ['smoke tests', release({ smokeTests: ['pay'] }), [...RELEASE_DEPLOYMENT, 'create jobs.batch']],
  [
    'a promotion',
    { promote: { workloadRef: workloadRef('shop') } },
    ['patch batchreleases.rollouts.kruise.io', 'approve releasepolicies.sandglass.dev'],
  ],
  ['a Job', { job: 'page' }, each('create patch', 'jobs.batch')],
  ['checks', { checks: { names: ['errors'] } }, ['get metricchecks.sandglass.dev']],
];

const FLEET = { apiVersion: 'apps.kubeblocks.io/v1', kind: 'cluster', selector: {} };

const DECISION = { run: 'night-1', runUID: 'uid', step: 'sign-off', decision: 'Approve' } as const;

/** "verb user reason" */
function logOf(object: KubeObject): string[] {
  return actionsOf(object).map(({ verb, by = '', reason = [] }) =>
    [verb, by.split(':').at(-1), reason].flat().join(' '),
  );
}

export function runbookRights(test: Test, teamOf: () => Team): void {
  const asAuthor = (title: string, rights: string[], body: (author: Author) => Promise<void>): void =>
    test(title, () => new Author(teamOf()).use(rights, body));

  for (const [title, action, rights] of ACTIONS)
    asAuthor(`asks the author of ${title} for just its rights`, [], async (author) =>
      assert.deepEqual(await author.rightsFor(only(action)), rights),
    );

  asAuthor('asks for the right to list the fleet, and to run what is scheduled', [], async (author) => {
    const spec = { ...only({ sleep: '1s' }), forEach: FLEET, schedule: { cron: '0 2 * * 0' } };
    assert.deepEqual(await author.rightsFor(spec), [
      'list clusters.apps.kubeblocks.io',
      'run runbooks.sandglass.dev book',
    ]);
  });

  asAuthor('finds an operation or a Job wherever a Runbook can have one', [], async (author) => {
    const idle = (name: string, more?: object): object => ({ name, sleep: '1s', ...more });
    for (const [action, right] of [
      [operation({}), OPERATE[0]],
      [{ job: 'page' }, 'create jobs.batch'],
    ] as const) {
      const members = [{ name: 'it', ...action }, idle('it', { undo: action })];
      const steps = [
        ...members,
        ...members.map((member) => ({ name: 'group', parallel: [idle('beside'), member] })),
      ];
      for (const step of steps)
        for (const spec of [{ steps: [idle('first'), step] }, { steps: [idle('first')], finally: [step] }])
          assert.equal(await author.lacking(spec), right, JSON.stringify(spec));
    }
  });

  asAuthor(
    'lets no variable for a restore, and no body of a wrong type, pass for harmless',
    [...OPERATE, ...RELEASE_DEPLOYMENT],
    async (author) => {
      for (const action of [
        operation({ type: 'DataScript' }),
        ...[[{ name: 'BASH_ENV' }], '${params.env}', 1].flatMap((env) => [
          operation({ restore: { env } }),
          operation({ rebuildFrom: [{}, { restoreEnv: env }] }),
          operation({ horizontalScaling: [{ scaleOut: { fromBackup: { restoreEnv: env } } }] }),
        ]),
        operation({ rebuildFrom: 'all' }),
        operation({ clusterRef: 'db' }),
        ...['shop', { kind: ['CloneSet'] }, { kind: '${params.kind}' }, null].map((ref) =>
          release({ workloadRef: ref }),
        ),
        ...['all', [7], [{ kind: 7 }]].map((routes) => release({ traffic: { routes } })),
        ...['pay', {}].map((smokeTests) => release({ smokeTests })),
      ])
        await assert.rejects(author.write(only(action)), /sandglass-runbook-rights/, JSON.stringify(action));
      await author.write(only(operation({ restore: { env: [] } })));
    },
  );

  test("stays within CEL's budget for the longest Runbook that needs every right", async () => {
    const actions = ACTIONS.map(([, action]) => action).filter((action) => !('window' in action));
    const steps = Array.from({ length: LIMITS.steps }, (_, index) => ({
      name: `step-${index}`,
      ...actions[index % actions.length],
      undo: routed(...Array<string>(LIMITS.routes).fill('HTTPRoute')),
    }));
    const spec = { steps, forEach: FLEET, schedule: { cron: '0 2 * * 0' } };
    await teamOf().sandbox.kube.create<KubeObject>(runbooks, {
      metadata: { namespace: teamOf().namespace, name: 'longest' },
      ...{ spec },
    });
  });

  asAuthor(
    "checks whoever changes a Runbook's spec, and nobody who only labels it",
    [],
    async ({ kube, team }) => {
      const book = await team.create('deployer', runbooks, only({ job: 'page' }));
      await assert.rejects(kube.patch(runbooks, book, { spec: { historyLimit: 1 } }), /may not create jobs/);
      const labelled = await kube.patch(runbooks, book, { metadata: { labels: { team: 'db' } } });
      await kube.patch<KubeObject>(runbooks, labelled, { spec: only({ sleep: '1s' }) } as object);
    },
  );

  const start = (who: Name, metadata = {}) =>
    teamOf().create(who, runbookRuns, { runbook: 'night', parameters: { version: '1' } }, metadata);
  const who = (write: (name: Name) => Promise<unknown>): Promise<string> => whoMay(write, EVERYONE);

  test('lets each role do its part', async () => {
    const team = teamOf();
    const run = await start('runner');
    const setting = (key: string) =>
      who((name) => team.annotate(name, runbookRuns, run, { [key]: `night: ${name}` }));
    const deciding = (name: Name) =>
      team.create(name, approvals, { ...DECISION, by: team.members[name].username });
    assert.deepEqual(
      {
        read: await who((name) => team.members[name].kube.get(runbookRuns, run.metadata)),
        write: await who((name) => team.create(name, runbooks, only({ job: 'page' }))),
        start: await who((name) => start(name)),
        steer: await setting(Steer.retry),
        approve: await who(deciding),
        override: await setting(OVERRIDE_WINDOW),
        makeWindows: await who((name) => team.create(name, maintenanceWindows, {})),
        writeStatus: await who(async (name) =>
          team.members[name].kube.patch(
            runbookRuns,
            await team.sandbox.kube.get(runbookRuns, run.metadata),
            { status: { phase: 'Held' } },
            'status',
          ),
        ),
      },
      {
        read: EVERYONE.join(' '),
        write: 'deployer oncall owner',
        start: 'deployer oncall owner runner',
        steer: 'deployer oncall owner runner',
        approve: 'approver oncall owner',
        override: 'oncall owner',
        makeWindows: 'owner',
        writeStatus: '',
      },
    );
  });

  const RUNS = each('get create patch delete', 'runbookruns.sandglass.dev');
  asAuthor(
    'takes `run` on that one Runbook to start or steer a run, and no verb to stop it',
    [...RUNS, 'run runbooks.sandglass.dev own'],
    async ({ kube, team }) => {
      const create = (runbook: string) =>
        kube.create(runbookRuns, {
          metadata: { namespace: team.namespace, name: uniqueName('run') },
          spec: { runbook },
        });
      await assert.rejects(create('night'), /starting a run takes the verb run on runbooks\/night/);
      const [own, other] = [await create('own'), await start('runner', { finalizers: [RUN_LABEL] })];
      for (const patch of [
        ...[Steer.retry, Steer.skip, Steer.undo].map((key) => ({ metadata: { annotations: { [key]: '' } } })),
        { spec: { ttlSecondsAfterFinished: 0 } },
        { metadata: { finalizers: [] } },
      ]) {
        await assert.rejects(kube.patch(runbookRuns, other, patch), /steering a run takes the verb run/);
        await kube.patch(runbookRuns, await kube.get(runbookRuns, own.metadata), patch);
      }
      await kube.patch(runbookRuns, other, { metadata: { annotations: { [Steer.abort]: 'true' } } });
      await kube.delete(runbookRuns, other.metadata);
    },
  );

  test("keeps a run's requester, parameters and schedule true, and logs who steers it", async () => {
    const team = teamOf();
    const run = await start('runner', { annotations: { [REQUESTED_BY]: 'the boss' } });
    assert.equal(run.metadata.annotations?.[REQUESTED_BY], team.members.runner.username);
    const scheduled = { annotations: { [SCHEDULED_FOR]: '' } };
    await assert.rejects(start('owner', scheduled), /only the operator/);
    await start('operator', scheduled);
    const refused: [patch: object, why: RegExp][] = [
      [{ metadata: scheduled }, /only the operator/],
      [{ metadata: { annotations: { [REQUESTED_BY]: team.members.owner.username } } }, /cannot change/],
      [{ spec: { parameters: { version: '2' } } }, /spec.parameters cannot change/],
      [{ spec: { parameters: null } }, /spec.parameters cannot change/],
      [{ spec: { runbook: 'another' } }, /spec.runbook cannot change/],
    ];
    for (const [patch, why] of refused)
      await assert.rejects(team.patch('owner', runbookRuns, run, patch), why);

    for (const verb of ['retry', 'skip', 'undo'] as const)
      await team.annotate('runner', runbookRuns, run, { [Steer[verb]]: '1' });
    await team.annotate('oncall', runbookRuns, run, { [OVERRIDE_WINDOW]: 'night: the disk\tis full' });
    assert.deepEqual(logOf(await team.annotate('deployer', runbookRuns, run, { [Steer.abort]: 'true' })), [
      'retry runner',
      'skip runner',
      'undo runner',
      'override oncall night: the disk is full',
      'abort deployer',
    ]);
  });

  asAuthor(
    'takes an Approval only in its own name, from who may approve that Runbook, and never a change',
    ['create approvals.sandglass.dev', 'approve runbooks.sandglass.dev own'],
    async ({ kube, team, username }) => {
      const send = (spec: object) =>
        kube.create(approvals, {
          metadata: { namespace: team.namespace, name: uniqueName('approval') },
          spec: { ...DECISION, by: username, runbook: 'own', ...spec },
        });
      await assert.rejects(
        send({ by: team.members.approver.username }),
        /spec.by must be your own user name/,
      );
      await assert.rejects(send({ runbook: 'night' }), /takes the verb approve on runbooks\/night/);
      await assert.rejects(send({ runbook: 'night', decision: 'Reject' }), /takes the verb approve/);
      await assert.rejects(send({ runbook: undefined }), /takes the verb approve on all runbooks/);
      const sent = await send({});
      for (const spec of [{ decision: 'Reject' }, { by: team.members.owner.username }, { attempt: 1 }])
        await assert.rejects(team.patch('owner', approvals, sent, { spec }), /an Approval cannot change/);
    },
  );

  asAuthor(
    'takes `override` on that one window, and a reason, on a run and on a release',
    [
      ...RUNS,
      ...RELEASE,
      'get batchreleases.rollouts.kruise.io',
      'override maintenancewindows.sandglass.dev own',
    ],
    async ({ kube, team }) => {
      const annotations = { [OVERRIDE_WINDOW]: 'night: a fix' };
      await assert.rejects(start('runner', { annotations }), /takes the verb override/);
      await assert.rejects(team.release('deployer', { annotations }), /takes the verb override/);
      for (const [resource, { metadata }] of [
        [runbookRuns, await start('oncall', { annotations })],
        [batchReleases, await team.release('oncall', { annotations })],
      ] as const) {
        const set = async (value: string | null, key = OVERRIDE_WINDOW) =>
          kube.patch<KubeObject>(resource, await kube.get<KubeObject>(resource, metadata), {
            metadata: { annotations: { [key]: value } },
          });
        await set('kept', 'note');
        for (const value of ['night: another fix', 'night:own: a fix'])
          await assert.rejects(set(value), /takes the verb override on maintenancewindows\/night/, value);
        for (const value of ['own', 'own: \n', ': a fix'])
          await assert.rejects(set(value), /give a reason/, value);
        await set(' own : see: the ticket');
        await set(null);
      }
    },
  );

  for (const access of [{}, { [Control.access]: 'requireVerbs' }])
    test(`keeps the window on a policy's release with ${JSON.stringify(access)}, but for an override`, async () => {
      const team = teamOf();
      const annotations = { [Control.window]: 'night', ...access };
      const gated = await team.release('operator', { labels: { [POLICY_LABEL]: 'shop' }, annotations });
      for (const metadata of [
        { annotations: { [Control.window]: null } },
        { annotations: { [Control.window]: 'always' } },
        { annotations: { [Control.window]: null, [OVERRIDE_WINDOW]: 'always: a fix' } },
        { labels: { [POLICY_LABEL]: null } },
      ])
        await assert.rejects(
          team.patch('oncall', batchReleases, gated, { metadata }),
          /from (its )?ReleasePolicy/,
        );
      const overriding = (name: Name) =>
        team.annotate(name, batchReleases, gated, { [OVERRIDE_WINDOW]: `night: ${name}` });
      assert.equal(await who(overriding), 'oncall owner');
      await assert.rejects(
        team.annotate('deployer', batchReleases, gated, { [Control.window]: null }),
        /forbidden/,
      );
      assert.deepEqual(
        logOf(await team.annotate('operator', batchReleases, gated, { [Control.window]: null })),
        ['override oncall night: oncall', 'override owner night: owner'],
      );
    });

  test("leaves a standalone release's window to its author", async () => {
    const team = teamOf();
    const own = await team.release('deployer', { annotations: { [Control.window]: 'night' } });
    const { metadata } = await team.annotate('deployer', batchReleases, own, { [Control.window]: null });
    assert.equal(metadata.annotations?.[Control.window], undefined);
  });
}
