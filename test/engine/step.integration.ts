import assert from 'node:assert/strict';
import type { ActivityContext } from '../../src/activities/engine/context.js';
import { asItIs, conditionTransitions, type Model } from '../../src/activities/engine/model.js';
import { defineExpiry, defineStep } from '../../src/activities/engine/step.js';
import { type Change, edit, mark } from '../../src/api/core/change.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import type { EventSpec } from '../../src/api/core/objects.js';
import type { Inbox } from '../../src/api/inbox.js';
import { type MetricCheck, metricChecks } from '../../src/api/metric-check/wire.js';
import type { StepResult } from '../../src/api/request.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { currentCondition, writeCondition } from '../../src/domain/conditions.js';
import type { Decide, Decision, StepContext } from '../../src/domain/decision.js';
import { applyChanges } from '../../src/kube/changes.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';

type Context = StepContext<MetricCheck, MetricCheck, undefined>;
type Rule = Decide<Context, StepResult>;

const configMaps: ApiResource<KubeObject & { data?: Record<string, string> }> = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
};
const result = { stage: 'Done' };

/** A MetricCheck stands for any request. No operator serves it here. */
const model: Model<Context, StepResult> = {
  ...asItIs<MetricCheck>(),
  observe: () => undefined,
  transitions: conditionTransitions(),
  eventsOf(before, after) {
    const { reason } = currentCondition(after) ?? {};
    const isNews = reason && reason !== (before && currentCondition(before)?.reason);
    return isNews ? [{ type: 'Normal', reason, message: '' }] : [];
  },
};

function stating({ state }: Context, reason: string, message = ''): MetricCheck {
  return {
    ...state,
    status: { ...state.status, ...writeCondition(state, { type: 'Reconciling', reason, message }, 0) },
  };
}

async function setUp(fixture: Fixture) {
  const { kube, namespace } = fixture;
  const metadata = { namespace, name: 'request' };
  const request = await fixture.create(metricChecks, { metadata, spec: { query: 'up', max: 1 } });
  const events: EventSpec[] = [];
  const context: ActivityContext<MetricCheck> = {
    kube,
    resource: metricChecks,
    ref: { kind: metricChecks.kind, ...request.metadata },
    now: Date.now(),
    watchingSince: () => Promise.resolve(0),
    isFirst: false,
    dismissed: new AbortController().signal,
    mayHaveChanged: () => true,
    saw: () => undefined,
    settings: DEFAULT_SETTINGS,
    isRetry: false,
    read: () => kube.find(metricChecks, request.metadata),
    recordEvent: (event) => Promise.resolve(void events.push(event)),
  };
  return {
    context,
    run: (rule: Rule, isRetry = false) => defineStep(model, rule)({ ...context, isRetry }),
    reasons: () => events.map(({ reason }) => reason),
    stored: async () => {
      const latest = await fixture.get(metricChecks, 'request');
      return [currentCondition(latest)?.reason, latest.status?.transition];
    },
    touch: () => fixture.patch(metricChecks, 'request', { metadata: { labels: { touched: 'yes' } } }),
    creation: (name: string): Change => ({
      do: 'create',
      resource: configMaps,
      manifest: { metadata: { namespace, name } },
    }),
    made: async () => (await fixture.list(configMaps)).some(({ metadata }) => metadata.name === 'made'),
  };
}

describe('a step', () => {
  const test = concurrently();
  const scenario = (
    title: string,
    body: (given: Awaited<ReturnType<typeof setUp>>, fixture: Fixture) => Promise<void>,
  ) =>
    test(title, async () =>
      new Fixture(await simulatedCluster()).use(async (fixture) => body(await setUp(fixture), fixture)),
    );
  before(() => simulatedCluster());

  scenario('numbers each transition, and no other write of the status', async ({ run, stored, reasons }) => {
    const seen = [];
    for (const [reason, message] of [
      ['A', 'one'],
      ['A', 'two'],
      ['B', ''],
      ['A', ''],
    ] as const) {
      await run((step) => ({ state: stating(step, reason, message), result }));
      seen.push(await stored());
    }
    assert.deepEqual(seen, [
      ['A', 1],
      ['A', 1],
      ['B', 2],
      ['A', 3],
    ]);
    assert.deepEqual(reasons(), ['A', 'B', 'A']);
  });

  scenario('answers no change in a pass that goes on with earlier findings', async ({ context }) => {
    for (const [carriesOver, answering] of [
      [false, 2],
      [true, 1],
    ] as const) {
      const counts = { taken: 0, seen: 0 };
      const inbox = { take: () => [String(counts.taken++)] } as Inbox;
      const rule: Rule = () => ({ result, carriesOver, next: () => ({ result }) });
      await defineStep(model, rule)({ ...context, inbox, saw: () => counts.seen++ });
      assert.deepEqual(counts, { taken: answering, seen: answering });
    }
  });

  scenario(
    'saves the intent before its changes, and the state after them',
    async ({ run, stored, creation, made }) => {
      const making =
        (name: string): Rule =>
        (step) => ({
          intent: stating(step, 'Making'),
          changes: [creation(name)],
          state: stating(step, 'Made'),
          result,
        });
      await assert.rejects(run(making('Not a name')), { reason: 'Invalid' });
      assert.deepEqual(await stored(), ['Making', 1]);
      await run(making('made'));
      assert.deepEqual([await stored(), await made()], [['Made', 2], true]);
    },
  );

  scenario(
    'makes no change for a request that has changed since it was read',
    async ({ run, touch, creation, made }) => {
      const rule: Rule = async () => (
        await touch(),
        { ifUnchanged: true, changes: [creation('made')], result }
      );
      await assert.rejects(run(rule), { reason: 'Conflict' });
      assert.equal(await made(), false);
    },
  );

  scenario('decides otherwise where a change is refused', async ({ run, stored, creation }) => {
    const rule: Rule = (step) => ({
      changes: [creation('Not a name')],
      onError: ({ reason, isLasting }) => ({
        state: stating(step, reason),
        result: { stage: String(isLasting) },
      }),
      state: stating(step, 'Made'),
      result,
    });
    assert.deepEqual([await run(rule), await stored()], [{ stage: 'true' }, ['Invalid', 1]]);
  });

  scenario('records the Events of the stored status again only on a retry', async ({ run, reasons }) => {
    await run((step) => ({ state: stating(step, 'A'), result }));
    await run(() => ({ result }));
    await run(() => ({ result }), true);
    assert.deepEqual(reasons(), ['A', 'A']);
  });

  scenario(
    'does what cannot be repeated only in the attempt that wrote its intent',
    async ({ run, stored, touch }) => {
      let calls = 0;
      let bothHaveRead!: () => void;
      const together = new Promise<void>((resolve) => (bothHaveRead = resolve));
      let readers = 0;
      const rule: Rule = async (step) => {
        if (++readers === 2) bothHaveRead();
        await together;
        const once = async () => {
          calls++;
          await touch();
          return (state: MetricCheck) => void Object.assign(state, stating({ ...step, state }, 'Called'));
        };
        return { intent: stating(step, 'Calling'), once, result };
      };
      const attempts = await Promise.allSettled([run(rule), run(rule)]);
      assert.deepEqual(attempts.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);
      assert.deepEqual([calls, await stored()], [1, ['Called', 2]]);
    },
  );

  scenario('goes on past a change that has no effect', async ({ run }, fixture) => {
    const { namespace } = fixture;
    const other = await fixture.create(metricChecks, {
      metadata: { namespace, name: 'other' },
      spec: { query: 'up', max: 1 },
    });
    // The API server ignores this field in a write.
    const changes = edit(metricChecks, other, (copy) => (copy.metadata.generation = 99));
    // The first may still rewrite the object's own bookkeeping.
    await applyChanges(fixture.kube, changes);
    let decisions = 0;
    const rule: Rule = ({ needs }) => (
      decisions++,
      needs(changes) ? { changes, result: { stage: 'Changing' }, next: 'again' } : { result }
    );
    assert.deepEqual([await run(rule), decisions], [result, 2]);
  });

  scenario('returns to the workflow when it has to read again too often', async ({ run }) => {
    let passes = 0;
    const rule: Rule = ({ state }) => {
      mark(state, 'labels', { pass: String(++passes) });
      return { state, result, next: 'again' };
    };
    assert.deepEqual([await run(rule), passes], [result, 10]);
  });

  scenario('follows an object until it is quiet', async ({ run, touch }) => {
    const seen: [string | undefined, boolean][] = [];
    await run(async ({ object, isQuiet }): Promise<Decision<Context, StepResult>> => {
      seen.push([object.metadata.labels?.touched, isQuiet]);
      await touch();
      return { result, next: { resource: metricChecks, object, quietMs: 200 } };
    });
    assert.deepEqual(seen, [
      [undefined, false],
      ['yes', false],
      ['yes', true],
    ]);
  });

  scenario('deletes a request once its TTL is up, and no sooner', async ({ context }) => {
    const expire = (at?: number) =>
      defineExpiry<MetricCheck, StepResult>(
        () => at,
        () => result,
      )(context);
    const stages = [await expire(), await expire(context.now + 1), await expire(context.now)];
    assert.deepEqual([stages, await context.read()], [[result, result, { stage: 'Gone' }], undefined]);
  });
});
