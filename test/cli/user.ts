import assert from 'node:assert/strict';
import { PROGRAM } from '../../src/sandbox/sandglass.js';
import { eventually, passes, PATIENCE_MS } from '../support/eventually.js';
import { Fixture, type Scenario as FixtureScenario } from '../support/fixture.js';
import { type Result, sandglass } from './run.js';

export interface Running {
  shows(pattern: RegExp): Promise<unknown>;
  interrupt(): void;
  /** Resolves to all its output. */
  exits(code: number): Promise<string>;
}

/** A test that gets a user, and the fixture of the same namespace. */
export type Scenario<F = Fixture> = (title: string, body: (user: User, fixture: F) => Promise<void>) => void;

/** Someone who types commands for one namespace. A line is split at its spaces. */
export class User {
  /** By default an administrator, who can also reach Temporal. */
  constructor(
    readonly fixture: Fixture,
    readonly env: Record<string, string> = {
      KUBECONFIG: fixture.sandbox.kubeconfig,
      TEMPORAL_ADDRESS: fixture.sandbox.temporal.address,
    },
  ) {}

  /** Has every right in the fixture's namespace, none outside, and no Temporal. */
  static async confinedTo(fixture: Fixture): Promise<User> {
    const { sandbox, namespace } = fixture;
    await grantAll(fixture, namespace, 'default');
    return new User(fixture, { KUBECONFIG: await sandbox.kubeconfigFor(namespace, 'default') });
  }

  /** In the fixture's namespace, unless the line names another. */
  args(line: string): string[] {
    const words = line.split(' ');
    return words.includes('-n') ? words : [...words, '-n', this.fixture.namespace];
  }

  run(line: string, env?: Record<string, string>): Promise<Result> {
    return sandglass(this.args(line), { ...this.env, ...env }, PATIENCE_MS);
  }

  /** Asserts the exit code. */
  async runs(line: string, code = 0, env?: Record<string, string>): Promise<Result> {
    const result = await this.run(line, env);
    assert.equal(result.code, code, `${line} exited with ${result.code}:\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** What a command prints, which must succeed. */
  async read(line: string, env?: Record<string, string>): Promise<string> {
    return (await this.runs(line, 0, env)).stdout;
  }

  async json<T>(line: string, code = 0): Promise<T> {
    return JSON.parse((await this.runs(`${line} -o json`, code)).stdout) as T;
  }

  /** Runs a command until it prints this. */
  until(line: string, pattern: RegExp): Promise<string> {
    return eventually(`sandglass ${line}`, async () => {
      const text = await this.read(line);
      assert.match(text, pattern);
      return text;
    });
  }

  async isRefused(line: string, why: RegExp): Promise<void> {
    const { stdout, stderr } = await this.runs(line, 2);
    assert.match(stdout + stderr, /^sandglass: [^\n]+\n$/);
    assert.match(stderr, why);
  }

  starts(line: string): Running {
    const { env, fixture } = this;
    const child = fixture.sandbox.spawn('cli', process.execPath, [PROGRAM, ...this.args(line)], { env });
    return {
      shows: (pattern) =>
        passes(`${line} to show ${String(pattern)}`, () => assert.match(child.output(), pattern)),
      interrupt: () => void child.stop('SIGINT'),
      async exits(code) {
        assert.equal(await child.exited, code, `${line}:\n${child.output()}`);
        return child.output();
      },
    };
  }
}

/** Gives a service account every right in the fixture's namespace. Resolves once the API server honours that. */
export async function grantAll({ sandbox, namespace }: Fixture, home: string, name: string): Promise<void> {
  const apiGroup = 'rbac.authorization.k8s.io';
  await sandbox.apply([
    {
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata: { namespace, name: `all-for-${name}` },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', namespace: home, name }],
    },
  ]);
  const spec = {
    user: `system:serviceaccount:${home}:${name}`,
    resourceAttributes: { namespace, group: '*', resource: '*', verb: '*' },
  };
  await eventually(`the rights of ${name}`, async () => {
    const { status } = await sandbox.kube.request<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec },
    });
    return status.allowed;
  });
}

export function asConfinedUser<F extends Fixture>(scenario: FixtureScenario<F>): Scenario<F> {
  return (title, body) => scenario(title, async (fixture) => body(await User.confinedTo(fixture), fixture));
}
