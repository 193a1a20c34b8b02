import assert from 'node:assert/strict';
import { LIMITS } from '../../src/api/core/limits.js';
import type { Parameter, Step } from '../../src/api/runbook/schema.js';
import type { Spec } from '../../src/api/runbook/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import type { DryRun } from '../../src/domain/runbook/problems.js';
import { serve } from '../../src/domain/runbook/serve.js';
import { contextOf, named, NOON } from './paper.js';

const nap = (name = 'a'): Step => ({ name, sleep: '1s' });
const naps = (count: number) => Array.from({ length: count }, (_, index) => nap(`s${index}`));
const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const FLEET = { apiVersion: 'apps/v1', kind: 'Deployment', selector: {} };
const STOP = { type: 'Stop', clusterName: 'db' };

const step = (fields: Omit<Step, 'name'>): Partial<Spec> => ({ steps: [nap(), { name: 'b', ...fields }] });
const release = (more: object) => step({ release: { workloadRef, images: { app: 'web:2' }, ...more } });
const declared = (p: Parameter): Partial<Spec> => ({ parameters: { p } });
const scheduled = (more: Partial<Spec['schedule']>): Partial<Spec> => ({
  schedule: { cron: '0 2 * * 0', ...more },
});

async function conditionOf(spec: Partial<Spec>, dryRun?: DryRun) {
  const runbook = { metadata: named('night'), spec: { steps: [nap()], ...spec } };
  const context = contextOf(runbook, {}, [], NOON);
  const { state: status } = await serve({
    ...context,
    observed: { ...context.observed, ...(dryRun && { dryRun }) },
  });
  return currentCondition({ ...runbook, status })!;
}

describe('a Runbook shows, by step and field,', () => {
  /** Each with how its message begins. */
  const mistakes: Record<string, [Partial<Spec>, string]> = {
    'an unknown parameter': [
      { parameters: { version: {} }, ...step({ operation: { ...STOP, to: ['${params.verison}'] } }) },
      'step b: operation.to[0] has the unknown placeholder ${params.verison}; there is: params.version (did you mean',
    ],
    'one in an undo': [
      step({ sleep: '1s', undo: { job: '${params.x}' } }),
      'undo of step b: job has the unknown',
    ],
    'one in a parallel': [
      step({ parallel: [{ name: 'c', job: '${params.x}' }] }),
      'step c: job has the unknown',
    ],
    'one in finally': [{ finally: [{ name: 'z', job: '${params.x}' }] }, 'step z: job has the unknown'],
    'one after a known one': [
      { ...declared({}), ...step({ job: '${params.p}${params.x}' }) },
      'step b: job has the unknown',
    ],
    'an open placeholder after a known one': [
      { ...declared({}), ...step({ job: '${params.p}${' }) },
      'step b: job has a placeholder with no }',
    ],
    'a target with no forEach': [
      step({ job: '${target.name}' }),
      'step b: job has the unknown placeholder ${target.name}; it needs spec.forEach',
    ],
    'a placeholder for a kind': [
      { ...declared({}), ...step({ restart: { workloadRef: { ...workloadRef, kind: '${params.p}' } } }) },
      'step b: restart.workloadRef.kind cannot be a placeholder',
    ],
    'a repeated name': [{ steps: [nap(), nap()] }, 'step a: its name is used twice'],
    'one that a parallel repeats': [step({ parallel: [nap('b')] }), 'step b: its name is used twice'],
    'one that finally repeats': [{ finally: [nap()] }, 'step a: its name is used twice'],
    'a step with no action': [step({}), 'step b: it must have exactly one of'],
    'a step with two': [step({ sleep: '1s', job: 'j' }), 'step b: it must have exactly one of'],
    'a sleep with no unit': [step({ sleep: '10' }), 'step b: sleep: expected a duration'],
    'a timeout of nothing': [step({ sleep: '1s', timeout: '0' }), 'step b: timeout is "0"'],
    "an undo's timeout": [
      step({ sleep: '1s', undo: { job: 'j', timeout: 'soon' } }),
      'step b: undo.timeout is "soon"',
    ],
    'an undo on a parallel': [
      step({ parallel: [nap('c')], undo: { job: 'j' } }),
      'step b: undo belongs on the members',
    ],
    'an approval as an undo': [step({ sleep: '1s', undo: { approval: {} } }), 'step b: undo.approval: '],
    'a window in finally': [{ finally: [{ ...nap('z'), window: 'w' }] }, 'step z: window: '],
    'an approval in finally': [{ finally: [{ name: 'z', approval: {} }] }, 'step z: approval: '],
    'an undo in finally': [{ finally: [{ ...nap('z'), undo: { job: 'j' } }] }, 'step z: undo: '],
    'an approval by nobody': [step({ approval: { count: 0 } }), 'step b: approval.count: '],
    'a misspelt field': [
      step({ approval: { notRequestor: true } }),
      'step b: approval: Unrecognized key: "notRequestor"',
    ],
    'an operation on no Cluster': [
      step({ operation: { type: 'Stop' } }),
      'step b: operation: expected either clusterName',
    ],
    'a kind that is no workload': [
      step({ promote: { workloadRef: { ...workloadRef, kind: 'Pod' } } }),
      'step b: promote.workloadRef: expected ',
    ],
    'no checks': [step({ checks: { names: [] } }), 'step b: checks.names: '],
    'a job that is a path': [step({ job: '../secrets' }), 'step b: job: '],
    'an image with a blank': [
      release({ images: { app: 'web 2' } }),
      'step b: release.images.app: expected an image',
    ],
    'batches that shrink': [release({ batches: [2, 1] }), 'step b: release.batches[1]: expected'],
    'a soak that is none': [release({ soak: 'long' }), 'step b: release.soak is "long"'],
    'a rollback on no grounds': [
      release({ rollback: true }),
      'step b: release.rollback: it needs a deadline',
    ],
    'smoke tests with no traffic': [release({ smokeTests: ['t'] }), 'step b: release.smokeTests needs'],
    'a default that its step cannot use': [
      { ...declared({ default: 'soon' }), ...step({ sleep: '${params.p}' }) },
      'step b: sleep: expected a duration',
    ],
    'a parameter that no variable can be named after': [
      { parameters: { 'a-b': {} } },
      'a key of spec.parameters is "a-b"',
    ],
    'a pattern that is none': [declared({ pattern: '(' }), 'spec.parameters.p.pattern is "("'],
    'a pattern for a number': [
      declared({ type: 'integer', pattern: '1' }),
      'spec.parameters.p.pattern is only for a string',
    ],
    'a default of another type': [
      declared({ type: 'integer', default: 'x' }),
      'spec.parameters.p.default is "x"',
    ],
    'a default outside its enum': [
      declared({ enum: ['a'], default: 'b' }),
      'spec.parameters.p.default is "b"',
    ],
    'a choice of another type': [declared({ enum: ['a', 1] }), 'spec.parameters.p.enum[1] is 1'],
    'a fleet of Secrets': [
      { forEach: { ...FLEET, apiVersion: 'v1', kind: 'Secret' } },
      'spec.forEach.kind is Secret of v1',
    ],
    'a label that would be two': [
      { forEach: { ...FLEET, selector: { matchLabels: { a: 'b,c=d' } } } },
      'a term of spec.forEach.selector',
    ],
    'an In with no values': [
      { forEach: { ...FLEET, selector: { matchExpressions: [{ key: 'a', operator: 'In' }] } } },
      'a term of spec.forEach.selector',
    ],
    'a cron that never fires': [
      scheduled({ cron: '0 0 30 2 *' }),
      'spec.schedule.cron is "0 0 30 2 *"; expected a date that exists',
    ],
    'an unknown time zone': [
      scheduled({ timeZone: 'Europe/Berln' }),
      'spec.schedule.timeZone is "Europe/Berln"',
    ],
    'a starting deadline of over a week': [
      scheduled({ startingDeadline: '8d' }),
      'spec.schedule.startingDeadline is "8d"',
    ],
    'a parameter that its schedule lacks': [
      { ...declared({}), ...scheduled({}) },
      'spec.schedule.parameters.p is missing',
    ],
    'one that only its schedule has': [
      scheduled({ parameters: { x: 1 } }),
      'spec.schedule.parameters: the Runbook has no parameter "x"',
    ],
    'a step too many': [
      { steps: naps(LIMITS.steps), finally: [nap()] },
      'spec has 51 steps, and the limit is 50',
    ],
    'too many steps at once': [
      { steps: naps(50), forEach: { ...FLEET, concurrency: 11 } },
      'spec.forEach.concurrency times the steps has 550 steps at once, and the limit is 500',
    ],
    'a spec too large to freeze': [
      step({ approval: { message: 'a'.repeat(LIMITS.frozenSpecCharacters) } }),
      'spec has 100',
    ],
  };
  for (const [title, [spec, beginning]] of Object.entries(mistakes)) {
    it(title, async () => {
      const { type, reason, message } = await conditionOf(spec);
      assert.deepEqual(
        [type, reason, message.slice(0, beginning.length)],
        ['Stalled', 'InvalidRunbook', beginning],
      );
    });
  }

  it('what the API server says of a request', async () => {
    const { message } = await conditionOf(step({ operation: STOP }), () =>
      Promise.resolve('spec.type: Unsupported value'),
    );
    assert.equal(message, 'step b: its OpsRequest would be refused: operation.type: Unsupported value');
  });
});

describe('a Runbook is accepted with', () => {
  const sound: Record<string, [Partial<Spec>, DryRun?]> = {
    'as many steps at once as it may have': [{ steps: naps(50), forEach: { ...FLEET, concurrency: 10 } }],
    'a duration that only a run will give': [{ ...declared({}), ...step({ sleep: '${params.p}' }) }],
    'a count that is a parameter': [
      { ...declared({ type: 'integer' }), ...step({ approval: { count: '${params.p}' } }) },
    ],
    'a literal ${': [step({ approval: { message: 'Is $${HOME} set?' } })],
    'a release with every flag that needs no gateway': [
      release({
        batches: [1, '100%'],
        style: 'canary',
        soak: '5m',
        deadline: '10m',
        rollback: true,
        manual: true,
        checks: ['errors'],
      }),
    ],
    'a field that the API server refuses only for a made-up value': [
      { ...declared({}), ...step({ operation: { ...STOP, size: '${params.p}' } }) },
      () => Promise.resolve('spec.size: Invalid value: "example"'),
    ],
  };
  for (const [title, [spec, dryRun]] of Object.entries(sound)) {
    it(title, async () => {
      const { reason, message } = await conditionOf(spec, dryRun);
      assert.equal(reason, 'Accepted', message);
    });
  }
});
