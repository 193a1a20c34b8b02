import assert from 'node:assert/strict';
import type { ActivityContext } from '../../src/activities/engine/context.js';
import { imageNamespaceSteps } from '../../src/activities/image-namespace/index.js';
import { FINALIZER, type ImageNamespace, imageNamespaces } from '../../src/api/image-namespace/wire.js';
import { requestRefOf } from '../../src/api/request.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { imageNamespace } from '../../src/domain/image-namespace/lifecycle.js';
import { KubeClient } from '../../src/kube/client.js';
import type { HttpRequest } from '../../src/kube/transport.js';
import { eventually } from '../support/eventually.js';
import type { Scenario } from '../support/fixture.js';
import { type Installation, isCreationOf, isToRegistry } from './installation.js';
import { assertStatus, PROJECT_A, PROJECT_B, UNSERVED } from './projects.js';

const AVAILABLE = { phase: 'Available' };
const LOCKED = {
  phase: 'Locked',
  message: 'RegistryNamespace locked',
  reason: 'RegistryNamespace has been locked.',
};
const REMOVED = {
  phase: 'Failed',
  message: 'ListRegistryNamespace failed',
  reason: 'RegistryNamespace may have been removed.',
};
const NOT_CREATED = 'CreateRegistryNamespace failed';

/** Each runs with our CRDs, and with TKEStack's API servers. They must run one at a time. */
export function withOperator(test: Scenario<Installation>): void {
  test('a new object gets one registry namespace, Private by default', async (s) => {
    const object = await s.available('web');
    assertStatus(object, AVAILABLE);
    const { metadata, spec } = await s.record(object);
    assert.deepEqual(spec, { name: 'web', tenantID: 't', displayName: 'Shown', visibility: 'Private' });
    assert.deepEqual(metadata.annotations, { projectName: PROJECT_A });
    assert.equal(metadata.ownerReferences, undefined);
    assert.deepEqual(s.finalizersOf(object), [s.isAggregated ? 'imagenamespace' : FINALIZER]);
  });

  test('a refusal fails the object, with the API error as its reason', async (s) => {
    s.fail(400, (request) => isCreationOf('refused', request));
    const object = await s.reaches(await s.create('refused'), 'Failed');
    assertStatus(object, { phase: 'Failed', message: NOT_CREATED, reason: 'injected by the test proxy' });
  });

  test('after a duplicate error, it looks again and adopts what is ours', async (s) => {
    const object = await s.create('twice', UNSERVED);
    // As when an earlier attempt's request lands between our look and our own.
    const late = async (request: HttpRequest) => request.method === 'POST' && s.sandbox.kube.request(request);
    await imageNamespaceSteps.create(contextOf(s, object, late));
    assertStatus((await s.read(object))!, AVAILABLE);
    assert.equal((await s.records(object)).length, 1);
  });

  test("the loser of a name fails, and its deletion spares the winner's", async (s) => {
    // TKEStack admits both only while the registry has neither.
    const held = s.fail(503, (request) => isCreationOf('taken', request) && request.body.includes(PROJECT_A));
    const loser = await s.create('taken');
    const winner = await s.available('taken', PROJECT_B);
    held.end();
    await s.reaches(loser, 'Failed', NOT_CREATED);
    await s.delete(loser);
    await s.gone(loser);
    assert.equal((await s.record(winner)).metadata.annotations?.projectName, PROJECT_B);
  });

  test('a namespace that names no project keeps the object up, and is not deleted', async (s) => {
    const object = await s.available('unclaimed');
    await s.edit(s.registry, await s.record(object), { metadata: { annotations: null } });
    await s.report(object, { locked: true });
    await s.reaches(object, 'Locked');
    await s.delete(object);
    await s.gone(object);
    assert.equal((await s.records(object)).length, 1);
  });

  test('of two projects that claim a name at once, exactly one gets it', async (s) => {
    const held = s.fail(503, (request) => isCreationOf('raced', request));
    const claimants = await Promise.all([s.create('raced'), s.create('raced', PROJECT_B)]);
    held.end();
    const phases = await eventually('both to settle', async () => {
      const all = await Promise.all(claimants.map(async (each) => (await s.read(each))?.status?.phase));
      return all.every((phase) => phase && phase !== 'Pending') && all;
    });
    assert.deepEqual(phases.sort(), ['Available', 'Failed']);
    assert.equal((await s.records(claimants[0])).length, 1);
  });

  test('different tenants both get the name, whatever characters they have', async (s) => {
    const both = await Promise.all([s.available('shared'), s.available('shared', PROJECT_B, 't,x=\\y')]);
    for (const each of both) assert.equal((await s.records(each)).length, 1);
  });

  test('a lock is mirrored and cleared on its event, with no timer', async (s) => {
    const object = await s.available('locked');
    for (const locked of [false, null]) {
      await s.report(object, { locked: true });
      assertStatus(await s.reaches(object, 'Locked'), LOCKED);
      await s.report(object, { locked });
      assertStatus(await s.reaches(object, 'Available'), AVAILABLE);
    }
    const { events } = await s.run(object).handle.fetchHistory();
    assert.ok(!events!.some((event) => event.timerFiredEventAttributes));
  });

  test('a removed namespace fails it, until one that is ours appears', async (s) => {
    const object = await s.available('removed');
    await s.deleteRecord(object);
    assertStatus(await s.reaches(object, 'Failed'), REMOVED);
    await s.run(object).wake();
    assert.deepEqual(await s.records(object), []);
    await s.createRecord('removed', PROJECT_A);
    assertStatus(await s.reaches(object, 'Available'), AVAILABLE);
  });

  test('so does a locked one, and resetting the phase makes it again', async (s) => {
    const object = await s.available('reset');
    await s.report(object, { locked: true });
    await s.reaches(object, 'Locked');
    await s.deleteRecord(object);
    assertStatus(await s.reaches(object, 'Failed'), REMOVED);
    await s.edit(imageNamespaces, object, { status: { phase: 'Pending' } }, 'status');
    assertStatus(await s.reaches(object, 'Available'), AVAILABLE);
    assert.equal((await s.records(object)).length, 1);
  });

  test('checks go by metadata.name, and write nothing', async (s) => {
    const object = await s.available('');
    if (s.isAggregated) await s.edit(imageNamespaces, object, { spec: { name: 'edited' } });
    const record = (await s.record(object)).metadata.name;
    // The proxy notes a write when it is answered, which may be after a watch has shown it.
    await s.run(object).idle();
    const before = s.writesTo(object, record);
    await s.run(object).wake();
    assert.deepEqual(s.writesTo(object, record), before);
    assert.deepEqual((await s.read(object))?.status, object.status);
  });

  for (const phase of ['Available', 'Locked', 'Failed']) {
    test(`from ${phase}, the registry namespace goes before the finalizer`, async (s) => {
      const object = await s.available(`from-${phase.toLowerCase()}`);
      const { name, uid } = (await s.record(object)).metadata;
      if (phase === 'Locked') await s.report(object, { locked: true });
      if (phase === 'Failed') await s.deleteRecord(object);
      await s.reaches(object, phase);
      await s.run(object).idle();
      const before = s.writesTo(object, name).length;
      await s.delete(object);
      await s.run(object).handle.result();

      const writes = s
        .writesTo(object, name)
        .slice(before)
        .filter(({ path }) => !path.endsWith('/status'));
      const expected = [...(phase === 'Failed' ? [] : ['DELETE']), s.isAggregated ? 'PUT' : 'PATCH'];
      assert.deepEqual(
        writes.map(({ method }) => method),
        expected,
      );
      assert.ok(writes.filter(isToRegistry).every(({ body }) => body.includes(`"uid":"${uid}"`)));
      assert.deepEqual([await s.read(object), await s.records(object)], [undefined, []]);
    });
  }

  test('deleted during creation, it is never Available and leaves nothing', async (s) => {
    s.proxy.afterWrite.add(async (write) => {
      if (isCreationOf('brief', write)) await s.delete(await creating);
    });
    const creating = s.create('brief');
    const object = await creating;
    await s.gone(object);
    assert.deepEqual(await s.records(object), []);
    assert.ok(!s.phasesWritten(object).includes('Available'));
  });

  test('repositories keep it Terminating, and it says why', async (s) => {
    const object = await s.available('full');
    await s.report(object, { repoCount: 2 });
    await s.delete(object);
    const { status } = await s.reaches(object, 'Terminating', 'DeleteRegistryNamespace failed');
    assert.match(status?.reason ?? '', /^full\(rns-\w+\) still has repositories/);
    await s.report(object, { repoCount: 0 });
    await s.gone(object);
    assert.deepEqual(await s.records(object), []);
  });

  test('a refused deletion says why, and is tried again', async (s) => {
    const object = await s.available('kept');
    const { name } = (await s.record(object)).metadata;
    const refusal = s.fail(503, ({ method, path }) => method === 'DELETE' && path.endsWith(name));
    await s.delete(object);
    const { status } = await s.reaches(object, 'Terminating', 'DeleteRegistryNamespace failed');
    assert.equal(status?.reason, 'injected by the test proxy');
    refusal.end();
    await s.gone(object);
  });

  test('a registry namespace that changes just as it is deleted is no failure', async (s) => {
    const object = await s.create('touched', UNSERVED);
    await imageNamespaceSteps.create(contextOf(s, object));
    await s.delete(object);
    const touch = async ({ method }: HttpRequest) =>
      method === 'DELETE' && s.report(object, { locked: true });
    assert.equal((await imageNamespaceSteps.remove(contextOf(s, object, touch))).stage, 'ToDelete');
    assert.equal((await s.read(object))?.status?.message, undefined);
    assert.equal((await imageNamespaceSteps.remove(contextOf(s, object))).stage, 'ToFinalize');
  });

  test("another controller's finalizer stays, and keeps the object", async (s) => {
    const object = await s.available('co-owned');
    await s.setFinalizers(object, [...s.finalizersOf(object), 'example.com/other']);
    await s.delete(object);
    await s.run(object).handle.result();
    assert.deepEqual(s.finalizersOf(await s.reaches(object, 'Terminating')), ['example.com/other']);
    assert.deepEqual(await s.records(object), []);
  });

  test('the registry namespace follows the display name', async (s) => {
    const object = await s.available('renamed');
    await s.edit(imageNamespaces, object, { spec: { displayName: 'New' } });
    await eventually('the new name', async () => (await s.record(object)).spec?.displayName === 'New');
    assert.deepEqual((await s.read(object))?.status, object.status);
  });

  test('a status write that failed is made again, from a fresh read', async (s) => {
    const fault = s.fail(500, ({ path }) => path.endsWith('/unsaved/status'));
    const object = await s.create('unsaved');
    await eventually('a failed write', () => fault.failed.length > 0);
    fault.end();
    assertStatus(await s.reaches(object, 'Available'), AVAILABLE);
    assert.equal((await s.records(object)).length, 1);
  });

  test('while the registry answers 503 no status changes, and creation goes on afterwards', async (s) => {
    const steady = await s.available('steady');
    const outage = s.fail(503, isToRegistry);
    const waiting = await s.create('waiting');
    await s.run(steady).handle.signal('changed', ['test']);
    for (const object of [steady, waiting]) {
      await eventually('a step to fail', async () => {
        const { raw } = await s.run(object).handle.describe();
        return raw.pendingActivities?.some(({ lastFailure }) => lastFailure);
      });
    }
    assert.equal((await s.read(waiting))?.status?.phase ?? 'Pending', 'Pending');
    outage.end();
    await s.reaches(waiting, 'Available');
    await Promise.all([s.run(steady).idle(), s.run(waiting).idle()]);
    assert.deepEqual([s.phasesWritten(waiting), s.phasesWritten(steady)], [['Available'], ['Available']]);
  });
}

/** The first of them kills the operator, and starts it again with other flags. */
export function afterCrash(scenario: Scenario<Installation>): void {
  let crashed: ReturnType<typeof crash> | undefined;
  const test = (
    title: string,
    body: (s: Installation, left: Awaited<ReturnType<typeof crash>>) => Promise<void>,
  ) => scenario(`after a crash: ${title}`, async (s) => body(s, await (crashed ??= crash(s))));

  async function crash(s: Installation) {
    const [deleted, old] = await Promise.all([s.available('deleted'), s.available('reborn')]);
    await Promise.all([s.run(deleted).idle(), s.run(old).idle()]);
    const killed = new Promise<void>((resolve) => {
      s.proxy.afterWrite.add(async (write) => {
        if (isCreationOf('halfway', write)) await s.killOperator().then(resolve);
      });
    });
    const halfway = await s.create('halfway');
    await killed;
    assert.deepEqual(s.phasesWritten(halfway), []);

    await s.delete(deleted);
    await s.deleteRecord(old);
    await s.delete(old);
    await s.setFinalizers(old, []);
    const reborn = await s.create('reborn');
    const created = await s.create('inherited');
    const record = await s.createRecord('inherited', PROJECT_A);
    if (!s.isAggregated) await s.setFinalizers(created, [FINALIZER]);
    const inherited = await s.edit(imageNamespaces, created, { status: AVAILABLE }, 'status');

    await s.startOperator(
      '--registry-visibility',
      'Public',
      '--registry-kubeconfig',
      s.registryProxy.kubeconfig,
    );
    return { deleted, old, halfway, reborn, inherited, record };
  }

  test('killed between the create and the status, it adopts what it made', async (s, { halfway }) => {
    assertStatus(await s.reaches(halfway, 'Available'), AVAILABLE);
    assert.equal((await s.records(halfway)).length, 1);
  });

  test('an object deleted while the operator was down leaves nothing', async (s, { deleted }) => {
    await s.gone(deleted);
    assert.deepEqual(await s.records(deleted), []);
  });

  test('the old workflow ends without touching a new object of its name', async (s, { old, reborn }) => {
    const before = [await s.reaches(reborn, 'Available'), await s.record(reborn)];
    // The resync may have woken it already.
    const { handle } = s.run(old);
    await Promise.all([handle.signal('changed', ['test']).catch(() => undefined), handle.result()]);
    assert.deepEqual([await s.read(reborn), await s.record(reborn)], before);
  });

  test("an object that upstream's controller left Available is not written to", async (s, {
    inherited,
    record,
  }) => {
    await s.run(inherited).idle();
    assert.deepEqual(s.writesTo(inherited, record.metadata.name), []);
    assert.deepEqual([await s.read(inherited), await s.record(inherited)], [inherited, record]);
  });

  test('--registry-visibility makes new namespaces Public, and leaves old ones', async (s, left) => {
    assert.equal((await s.record(await s.available('public'))).spec?.visibility, 'Public');
    const halfway = await s.reaches(left.halfway, 'Available');
    assert.equal((await s.record(halfway)).spec?.visibility, 'Private');
  });

  test("--registry-kubeconfig carries the registry's requests and watches, and no others", async (s) => {
    const onMain = s.fail(500, isToRegistry);
    const object = await s.available('apart');
    await s.report(object, { locked: true });
    await s.reaches(object, 'Locked');
    assert.deepEqual(onMain.failed, []);
    assert.ok(s.registryProxy.writes.some((write) => isCreationOf('apart', write)));
    assert.ok(s.registryProxy.writes.every(isToRegistry));
  });
}

/** For running one step here, where `before` can get between any two of its requests. */
function contextOf(
  s: Installation,
  object: ImageNamespace,
  before?: (request: HttpRequest) => Promise<unknown>,
): ActivityContext<ImageNamespace> {
  const kube = new KubeClient({
    async json<T>(request: HttpRequest) {
      await before?.(request);
      return s.sandbox.kube.request<T>(request);
    },
    lines: () => assert.fail('a step never watches'),
    now: Date.now,
    close: () => undefined,
  });
  return {
    kube,
    resource: imageNamespaces,
    ref: requestRefOf(imageNamespace, object),
    now: Date.now(),
    watchingSince: () => Promise.resolve(0),
    isFirst: false,
    dismissed: new AbortController().signal,
    mayHaveChanged: () => true,
    saw: () => undefined,
    settings: DEFAULT_SETTINGS,
    read: () => s.read(object),
    isRetry: false,
    recordEvent: () => Promise.resolve(),
  };
}
