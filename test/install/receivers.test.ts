import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { RECEIVER_TYPES } from '../../src/api/notifications/delivery.js';
import { EVENTS } from '../../src/api/notifications/message.js';
import { receiversSchema } from '../../src/api/notifications/receivers.js';
import { groupOf } from '../../src/api/workloads.js';
import { DESCRIPTORS } from '../../src/kinds/index.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { type Manifest, podOf, render, rightsIn, rightsOf } from './manifests.js';

const CHAT = { name: 'chat', type: 'slack', url: { secretName: 'hooks' } };

const renderWith = (receivers: object[], ...values: string[]) =>
  render(values, [`--set-json=notifications.receivers=${JSON.stringify(receivers)}`]);

describe("the chart's receivers", () => {
  before(async () => {
    await findProgram('helm');
  });

  it('make a file that the operator takes, and mount it and each Secret as a folder', async () => {
    const manifests = await renderWith([
      { ...CHAT, namespaces: ['2024'], subscribe: 'all', events: EVENTS, for: '23h60m' },
      { ...CHAT, name: 'teams', type: 'teams', url: { secretName: 'hooks', key: 'teams' }, for: 0 },
      { name: 'pager', type: 'pagerduty', secret: { secretName: 'on.call' } },
      { ...CHAT, name: 'hook', type: 'webhook', secret: { secretName: 'hooks' } },
    ]);
    const map = manifests.find(({ kind }) => kind === 'ConfigMap') as Manifest & {
      data: Record<string, string>;
    };
    const receivers = receiversSchema.parse(parse(map.data['receivers.yaml']!, { schema: 'failsafe' }));
    assert.deepEqual(
      receivers.map(({ type }) => type),
      RECEIVER_TYPES,
    );
    assert.deepEqual(
      receivers.map(({ forMs }) => forMs),
      [86_400_000, 0, 60_000, 60_000],
    );
    assert.deepEqual([receivers[0]?.namespaces, receivers[0]?.events], [['2024'], EVENTS]);

    const { containers, volumes = [] } = podOf(manifests, 'operator');
    const { env = [], volumeMounts = [] } = containers[0]!;
    const sourceOf = (path = ''): string => {
      const mount = volumeMounts.find(({ mountPath }) => path.startsWith(`${mountPath}/`))!;
      const { secret, configMap } = volumes.find(({ name }) => name === mount.name)!;
      assert.equal(mount.subPath, undefined);
      return path.replace(mount.mountPath, secret?.secretName ?? configMap!.name!);
    };
    const file = env.find(({ name }) => name === 'SANDGLASS_NOTIFICATIONS_FILE')?.value;
    assert.equal(sourceOf(file), `${map.metadata.name}/receivers.yaml`);
    assert.deepEqual(
      receivers.flatMap(({ urlFile, secretFile }) => [urlFile, secretFile].filter(Boolean)).map(sourceOf),
      ['hooks/url', 'hooks/teams', 'on.call/secret', 'hooks/url', 'hooks/secret'],
    );
    assert.equal(volumes.length, 3);
  });

  it('change with no restart while they use the same Secrets', async () => {
    const more = [
      { ...CHAT, for: '5m' },
      { ...CHAT, name: 'new', url: { secretName: 'hooks', key: 'new' } },
    ];
    const [before, after] = (await Promise.all([renderWith([CHAT]), renderWith(more)])).map((manifests) =>
      manifests.find(({ kind }) => kind === 'Deployment')!,
    );
    assert.deepEqual(after, before);
  });

  it('alone bring the right to get namespaces, and only those that are served', async () => {
    assert.ok(!rightsOf(await render(), 'operator').includes('get namespaces'));
    const holders = async (...values: string[]) =>
      (await renderWith([CHAT], ...values))
        .filter(({ rules = [] }) => rightsIn(rules).includes('get namespaces'))
        .map(({ kind, metadata }) => metadata.namespace ?? kind);
    assert.deepEqual(await holders(), ['ClusterRole']);
    assert.deepEqual(await holders('namespaces={a,b}'), ['a', 'b']);
  });

  it('can be recorded on every kind', () => {
    const lacking = DESCRIPTORS.filter(
      ({ rights, resource }) =>
        !rightsIn(rights).includes(`patch ${resource.plural}.${groupOf(resource.apiVersion)}`),
    );
    assert.deepEqual(
      lacking.map(({ key }) => key),
      [],
    );
  });

  const MISTAKES: [change: object, naming: RegExp][] = [
    [{ name: 'first' }, /receivers\[1]\.name: another receiver/],
    [{ name: 'A,b' }, /receivers.1.name/],
    [{ type: 'discord' }, /receivers.1.type/],
    [{ url: 'http://127.0.0.1:1/hunter2' }, /receivers.1.url/],
    [{ urlFile: '/url' }, /receivers.1[^]*urlFile/],
    [{ url: { secretName: 'hooks', key: '../x' } }, /receivers.1.url.key/],
    [{ url: undefined }, /receivers\[1]\.url: set its secretName/],
    [{ type: 'pagerduty' }, /receivers\[1]\.secret: set its secretName/],
    [{ secret: CHAT.url }, /receivers\[1]\.secret: it is not used by slack/],
    [{ namespaces: [] }, /receivers.1.namespaces/],
    [{ events: ['rolledback'] }, /receivers.1.events.0/],
    [{ events: ['recovered'] }, /receivers\[1]\.events: recovered is sent only after stalled/],
    [{ for: 5 }, /receivers.1.for/],
    [{ for: '24h1s' }, /receivers\[1]\.for: it may be up to 24h/],
  ];
  for (const [change, naming] of MISTAKES) {
    it(`are refused with ${JSON.stringify(change)}, by field`, () =>
      assert.rejects(
        renderWith([
          { ...CHAT, name: 'first' },
          { ...CHAT, ...change },
        ]),
        ({ message }: Error) => {
          assert.match(message, naming);
          assert.doesNotMatch(message, /hunter2/);
          return true;
        },
      ));
  }
});
