import { type Approval, approvals } from '../../src/api/approval/wire.js';
import { inForceFrom, policyBindings, validatingPolicies } from '../../src/api/core/admission.js';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import { type ApiResource, type KubeObject, type ObjectMeta, refOf } from '../../src/api/core/meta.js';
import { cronJobs } from '../../src/api/core/objects.js';
import { WINDOW_GUARD } from '../../src/api/maintenance-window/wire.js';
import type { StepStatus } from '../../src/api/runbook-run/schema.js';
import {
  RUN_LABEL,
  type RunbookRun,
  runbookRuns,
  type Status,
  Steer,
} from '../../src/api/runbook-run/wire.js';
import { type Runbook, RUNBOOK_GUARDS, runbooks, type Spec } from '../../src/api/runbook/wire.js';
import { type Condition, currentCondition } from '../../src/domain/conditions.js';
import { titleOfStep, WAITING_FOR_APPROVAL } from '../../src/domain/runbook-run/status.js';
import type { KubeClient } from '../../src/kube/client.js';
import { connect } from '../../src/sandbox/cluster/access.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import type { OpsFixture } from '../ops-request/fixture/fixture.js';
import type { StandIn } from '../ops-request/fixture/stand-in.js';
import { eventually } from '../support/eventually.js';
import { type Fixture, type Scenario as AnyScenario, uniqueName } from '../support/fixture.js';

/** For `--kinds`, besides those of the steps' requests. */
export const RUNBOOK_KINDS = ['Runbook', 'RunbookRun', 'Approval', 'MaintenanceWindow'];

/** In `runbooks.e2e.ts`: a namespace of its own, under one operator and beside the KubeBlocks stand-in. */
export type Scenario = AnyScenario<OpsFixture<StandIn>>;

/** Whatever is created sooner after its admission policy is refused. */
export async function untilGuarded({ kube }: Sandbox): Promise<void> {
  const names = [...Object.values(RUNBOOK_GUARDS), WINDOW_GUARD];
  const parts = await Promise.all(
    names.flatMap((name) => [kube.get(validatingPolicies, { name }), kube.get(policyBindings, { name })]),
  );
  await eventually('the policies to count as in force', () => Date.now() > inForceFrom(...parts));
}

export interface Person {
  /** As the API server knows them. */
  name: string;
  kube: KubeClient;
}

/** A service account that may write runs and Approvals, and has these verbs on every Runbook. */
export async function addPerson(
  fixture: Fixture,
  account: string,
  verbs = ['run', 'approve'],
): Promise<Person> {
  const { sandbox, namespace } = fixture;
  const [apiGroup, apiGroups] = ['rbac.authorization.k8s.io', ['sandglass.dev']];
  const metadata = { namespace, name: account };
  const rules = [
    {
      apiGroups,
      resources: ['runbookruns', 'approvals'],
      verbs: ['get', 'list', 'watch', 'create', 'patch'],
    },
    { apiGroups, resources: ['runbooks'], verbs: ['get', 'list', ...verbs] },
  ];
  const binding = {
    roleRef: { apiGroup, kind: 'Role', name: account },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  };
  await sandbox.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules },
    { apiVersion: `${apiGroup}/v1`, kind: 'RoleBinding', metadata, ...binding },
  ]);
  const kube = connect(
    { ...sandbox.apiServer, token: await sandbox.serviceAccountToken(namespace, account) },
    'test',
  );
  fixture.defer(() => kube.close());
  await eventually(`${account} to have their role`, () => kube.list(runbooks, { namespace }));
  return { name: `system:serviceaccount:${namespace}:${account}`, kube };
}

/** The sandbox's administrator. */
export async function administrator({ kube }: Fixture): Promise<Person> {
  const { status } = await kube.request<{ status: { userInfo: { username: string } } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  return { name: status.userInfo.username, kube };
}

/** A suspended CronJob for `job` steps. Its simulated pod ends at once, unless it `hangs`. */
export async function createTemplate(
  { kube, namespace }: Fixture,
  name: string,
  does: 'completes' | 'fails' | 'hangs' = 'completes',
): Promise<string> {
  const behaviour = { completes: 'run-for', fails: 'crash', hangs: 'ready-after' }[does];
  const containers = [{ name: 'task', image: 'busybox:1.36' }];
  const template = {
    metadata: { annotations: { [`sandbox.sandglass.dev/${behaviour}`]: '1' } },
    spec: { restartPolicy: 'Never', automountServiceAccountToken: false, containers },
  };
  const spec = { schedule: '0 0 1 1 *', suspend: true, jobTemplate: { spec: { backoffLimit: 0, template } } };
  await kube.create(cronJobs, { metadata: { namespace, name }, spec });
  return name;
}

export function createRunbook(
  fixture: Fixture,
  spec: Spec,
  metadata?: Partial<ObjectMeta>,
): Promise<Runbook> {
  return fixture.kube.create(runbooks, {
    metadata: { namespace: fixture.namespace, name: uniqueName('runbook'), ...metadata },
    spec,
  });
}

export interface RunOptions {
  parameters?: Record<string, unknown>;
  ttlSecondsAfterFinished?: number;
  /** Default: the administrator. */
  by?: Person;
  metadata?: Partial<ObjectMeta>;
}

/** A run's status, with the condition that is true. */
export type Standing = Status & Condition;

/** What a user does with one run. A step goes by its title: `backup`, `undo backup` or `orders · backup`. */
export class TestRun {
  readonly name: string;

  constructor(
    readonly fixture: Fixture,
    readonly created: RunbookRun,
  ) {
    this.name = created.metadata.name;
  }

  /** Of a Runbook by its name, or of a new one with this spec. */
  static async start(fixture: Fixture, book: string | Spec, options: RunOptions = {}): Promise<TestRun> {
    const { by = await administrator(fixture), metadata, ...spec } = options;
    const runbook = typeof book === 'string' ? book : (await createRunbook(fixture, book)).metadata.name;
    // So that every version is recorded.
    await fixture.watch(runbookRuns);
    const annotations = { [REQUESTED_BY]: by.name, ...metadata?.annotations };
    const created = await by.kube.create(runbookRuns, {
      metadata: { namespace: fixture.namespace, name: uniqueName('run'), ...metadata, annotations },
      spec: { runbook, ...spec },
    });
    return new TestRun(fixture, created);
  }

  read(): Promise<RunbookRun> {
    return this.fixture.get(runbookRuns, this.name);
  }

  /** Every version so far, oldest first. */
  async versions(): Promise<RunbookRun[]> {
    return (await this.fixture.watch(runbookRuns)).of(this.created.metadata.uid).versions;
  }

  /** Fails at once if the run ends otherwise. */
  async until(what: string, holds: (standing: Standing) => unknown): Promise<Standing> {
    const standingOf = (run: RunbookRun) => ({ ...run.status, ...currentCondition(run)! });
    const isDecided = (run: RunbookRun) => run.status?.outcome ?? holds(standingOf(run));
    const standing = standingOf(await this.fixture.until(runbookRuns, this.name, what, isDecided));
    if (holds(standing)) return standing;
    throw new Error(`expected ${this.name} ${what}, but it ended: ${JSON.stringify(standing)}`);
  }

  reason(reason: string): Promise<Standing> {
    return this.until(`to give the reason ${reason}`, (standing) => standing.reason === reason);
  }

  ends(outcome: Status['outcome'], reason: string | undefined = outcome): Promise<Standing> {
    return this.until(
      `to end as ${outcome!} with the reason ${reason!}`,
      (standing) => standing.outcome === outcome && standing.reason === reason,
    );
  }

  /** Waits for the step to have these fields. */
  async step(title: string, fields: Partial<StepStatus>): Promise<StepStatus> {
    const find = ({ steps }: Status) =>
      steps?.find(
        (step) =>
          titleOfStep(step) === title &&
          Object.entries(fields).every(([key, value]) => step[key as keyof StepStatus] === value),
      );
    return find(await this.until(`to have ${title} with ${JSON.stringify(fields)}`, find))!;
  }

  asks(title: string, attempt?: number): Promise<StepStatus> {
    return this.step(title, { phase: 'Running', reason: WAITING_FOR_APPROVAL, attempt });
  }

  send(by: Person, spec: Partial<Approval['spec']> & { step: string }): Promise<Approval> {
    const runUID = this.created.metadata.uid;
    return by.kube.create(approvals, {
      metadata: { namespace: this.fixture.namespace, name: uniqueName('approval') },
      spec: { run: this.name, runUID, decision: 'Approve', by: by.name, ...spec },
    });
  }

  /** Sends an Approval, and resolves to its verdict: `Counted`, or `Ignored` with why. */
  async decide(...args: Parameters<TestRun['send']>): Promise<Condition> {
    const { name } = (await this.send(...args)).metadata;
    return currentCondition(await this.fixture.until(approvals, name, 'to be judged', currentCondition))!;
  }

  /** Waits for the step to ask, and has the administrator approve or reject it. */
  async answer(title: string, decision: 'Approve' | 'Reject' = 'Approve', attempt?: number): Promise<void> {
    const { name: step, target } = await this.asks(title, attempt);
    await this.decide(await administrator(this.fixture), { step, target, attempt, decision });
  }

  async annotate(annotations: Record<string, string | null>): Promise<void> {
    await this.fixture.patch(runbookRuns, this.name, { metadata: { annotations } });
  }

  steer(verb: keyof typeof Steer): Promise<void> {
    return this.annotate({ [Steer[verb]]: verb === 'abort' ? 'true' : uniqueName(verb) });
  }

  /** The requests or Jobs that it has made, and that still exist. */
  made<T extends KubeObject>(resource: ApiResource<T>): Promise<T[]> {
    return this.fixture.list(resource, { [RUN_LABEL]: this.created.metadata.uid });
  }

  /** Does not wait: `gone` does. */
  delete(): Promise<void> {
    return this.fixture.kube.delete(runbookRuns, refOf(this.created));
  }

  async gone(): Promise<void> {
    await (await this.fixture.watch(runbookRuns)).of(this.created.metadata.uid).gone();
  }
}

/** As in `['backup Succeeded', 'upgrade Failed', 'undo backup Succeeded']`, in the order of their start. */
export function phasesOf({ steps = [] }: Status): string[] {
  return steps.map((step) => `${titleOfStep(step)} ${step.phase}`);
}
