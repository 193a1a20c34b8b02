import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { containerRecreateRequests } from '../../../src/api/container-recreate/wire.js';
import { opsRequests } from '../../../src/api/ops-request/wire.js';
import type { Headline, View } from '../../../src/cli/views/view.js';
import { completed } from '../../../src/domain/container-recreate/lifecycle.js';
import {
  applyExample,
  applyRestart,
  exampleCluster,
  exampleDeployment,
  type Scenario,
  unservedNamespace,
} from './examples.js';
import { inTerminal, screenOf, type Terminal, tooWide } from './terminal.js';

export function views(scenario: Scenario): void {
  scenario(
    'the live view is redrawn in place at 80 columns, and Ctrl-C leaves the request alone',
    async (user, fixture) => {
      await exampleDeployment(fixture, 'shop');
      await user.read('release deployment/shop --image app=busybox:1.37 --soak 10m --wait=false');
      await inTerminal(user, 'status deployment/shop --watch', async (terminal) => {
        const first = await terminal.shows(/Next +the soak ends in/);
        const later = await terminal.shows(
          new RegExp(`^(?![^]*${/ends in .*/.exec(first)![0]}$)[^]*ends in`),
        );
        assert.equal(later.match(/batch 1 +1 of 4 pods +soaking/g)?.length, 1, later);
        assert.match(later, /[█░]{20} \d\/\d/);
        assert.deepEqual(tooWide(later), []);
        assert.ok((await terminal.withColours()).includes('\x1b[36m'));
        await terminal.press('C-c');
        assert.match(await terminal.shows(/exit 130/), /The request itself goes on/);
      });
      const plain = async (terminal: Terminal) => {
        await terminal.shows(/Next: the soak ends at \d{4}-/);
        assert.ok(!(await terminal.withColours()).includes('\x1b'));
      };
      await inTerminal(user, 'status deployment/shop --watch', plain, { NO_COLOR: '1' });

      const piped = await user.run('status deployment/shop --watch --timeout 2s');
      assert.equal(piped.code, 3);
      assert.equal(piped.stdout.match(/Next: the soak ends/g)?.length, 1, piped.stdout);
      assert.ok(!piped.stdout.includes('\x1b'));

      for (const line of ['list', 'timeline deployment/shop', 'history deployment/shop']) {
        const screen = await screenOf(user, line);
        assert.match(screen, /release\/shop-[^]*exit 0/);
        assert.deepEqual(tooWide(screen), []);
      }
    },
  );

  scenario(
    "status gives a failing pod's reason, the deadline and a remedy that can be pasted",
    async (user, fixture) => {
      await exampleDeployment(fixture, 'broken');
      await user.read('release deployment/broken --image app=busybox:missing --deadline 10m --wait=false');
      const text = await user.until(
        'status deploy/broken',
        /Failing +pod broken-.*(ImagePullBackOff|ErrImagePull)[^]*Remedy/,
      );
      assert.match(text, /✖ batch 1/);
      assert.match(text, /Next +its deadline stalls it in \d+m/);
      const remedy = /Remedy +sandglass (abort .* -n looking)$/m.exec(text);
      assert.ok(remedy, text);
      assert.match(await user.read(remedy[1]!), /is aborted/);
    },
  );

  scenario('status follows a queue to its head, and the remedy frees it', async (user, fixture) => {
    await exampleCluster(fixture, 'db');
    await fixture.backend.hold(fixture.namespace, 'db-main-2');
    await applyExample(fixture, 'ops-request/scale-out');
    await fixture.until(opsRequests, 'grow-db', 'to run', ({ status }) => status?.phase === 'Running');
    await applyExample(fixture, 'ops-request/restart');
    const text = await user.until('status ops/restart-db', /Behind +ops\/grow-db/);
    assert.match(text, /Cause +That .* is Running/);
    await user.until('list ops', /ops\/restart-db +Cluster\/db +Pending .*grow-db/);
    assert.equal((await user.json<View>('status cluster/db')).name, 'ops/grow-db');
    await user.read(/run: sandglass (.*)/.exec(text)![1]!);
    assert.match(await user.read('status ops restart-db --watch'), /Succeeded 2\/2/);
  });

  scenario(
    'list shows every kind, of one namespace or of all, as a table or as data',
    async (user, fixture) => {
      const namespace = await unservedNamespace(fixture, 'kinds');
      const files = [
        'container-recreate/restart',
        'batch-release/release',
        'ops-request/restart',
        'static-pods/monitor',
        'image-namespace/web',
      ];
      const objects = await Promise.all(
        files.map((file) => applyExample(fixture, file, { 'name: node-cache': 'name: looking' }, namespace)),
      );
      try {
        const [table, json, yaml, all] = await Promise.all([
          user.read(`list -n ${namespace}`),
          user.read(`list -n ${namespace} -o json`),
          user.read(`list containerrecreaterequests,release -n ${namespace} -o yaml`),
          user.read('list -A'),
        ]);
        const names = (data: unknown) => (data as Headline[]).map(({ name }) => name).sort();
        for (const name of [
          'crr/restart-app',
          'release/shop-next',
          'ops/restart-db',
          'spm/looking',
          'imn/web',
        ]) {
          assert.ok(names(JSON.parse(json)).includes(name), json);
          assert.ok(table.includes(`\n${name} `), table);
        }
        assert.deepEqual(names(parse(yaml)), ['crr/restart-app', 'release/shop-next']);
        const wide = await applyRestart(
          fixture,
          'a-name-that-leaves-the-target-no-room-at-all',
          {},
          {},
          namespace,
        );
        const screen = await screenOf(user, `list crr -n ${namespace}`);
        assert.ok(screen.includes(`\n  Pod/${wide.metadata.name} · No operator`), screen);
        assert.deepEqual(tooWide(screen), []);
        assert.match(table, /^REQUEST +TARGET +PHASE +DONE +AGE +MESSAGE\n/);
        assert.match(all, /^looking-kinds +crr\/restart-app +Pod\/web .* No operator has taken it yet$/m);
      } finally {
        const monitors = {
          apiVersion: 'sandglass.dev/v1alpha1',
          kind: 'StaticPodMonitor',
          plural: 'staticpodmonitors',
          namespaced: Boolean(objects[3]!.metadata.namespace),
        };
        await fixture.sandbox.kube.delete(monitors, objects[3]!.metadata);
      }
    },
  );

  scenario('list selects by label, says who changes what, and follows', async (user, fixture) => {
    const namespace = await unservedNamespace(fixture, 'watched');
    const { kube } = fixture.sandbox;
    const create = (name: string, team: string) =>
      kube.create(containerRecreateRequests, {
        metadata: { namespace, name, labels: { team } },
        spec: { podName: 'web', containers: [{ name: 'app' }] },
      });
    const [first] = await Promise.all([create('first', 'shop'), create('foreign', 'cart')]);
    const watch = user.starts(`list -l team=shop -o wide --watch -n ${namespace}`);
    await watch.shows(/AGE +BY +CHANGE +MESSAGE\ncrr\/first .* app in pod web +No operator/);
    await create('alien', 'cart');
    const second = await create('second', 'shop');
    await watch.shows(/crr\/second +Pod\/web +Pending/);
    await kube.setStatus(containerRecreateRequests, first, completed(kube.now(), 'pod has gone'));
    await kube.delete(containerRecreateRequests, second.metadata);
    await watch.shows(/crr\/first +Pod\/web +Failed .*pod has gone\ncrr\/second +Pod\/web +Deleted/);
    watch.interrupt();
    assert.deepEqual((await watch.exits(130)).match(/REQUEST|crr\/\w+/g), [
      'REQUEST',
      'crr/first',
      'crr/second',
      'crr/first',
      'crr/second',
    ]);
  });

  scenario('a wrong kind or name gets one line that says what exists', async (user, fixture) => {
    const namespace = await unservedNamespace(fixture, 'wrong');
    await applyRestart(fixture, 'only', {}, {}, namespace);
    const [kind, name] = await Promise.all([
      user.run('list nonsense'),
      user.run(`status crr/other -n ${namespace}`),
    ]);
    assert.deepEqual([kind.code, name.code], [2, 2]);
    assert.match(kind.stderr, /^.*"nonsense"; there are: .*\(crr\).*\n$/);
    assert.match(name.stderr, /^.*"other".*there is: only\n$/);
  });

  scenario('control characters from the cluster are printed in no format', async (user, fixture) => {
    const namespace = await unservedNamespace(fixture, 'controls');
    const { metadata } = await applyRestart(fixture, 'odd', {}, {}, namespace);
    const { kube } = fixture.sandbox;
    const [message, note] = ['before\x1b[31m\x07\r\x9b\x7fafter', 'before\u202eafter'];
    await kube.setStatus(containerRecreateRequests, await kube.get(containerRecreateRequests, metadata), {
      phase: 'Completed',
      completionTime: metadata.creationTimestamp,
      message,
      containerRecreateStates: [{ name: 'app', phase: 'Failed', message: note }],
    });
    for (const line of [
      'list',
      'status crr/odd',
      'status crr/odd -w',
      'status crr/odd -o json',
      'status crr/odd -o yaml',
    ]) {
      const { code, stdout, stderr } = await user.run(`${line} -n ${namespace}`);
      assert.equal(code, line.endsWith('-w') ? 1 : 0, line);
      assert.match(stdout, /before.+after/, line);
      assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\u202e]/u, line);
      if (line.includes('-o')) assert.equal((parse(stdout) as View).rows[0]?.note, note);
    }
  });
}
