import type { KubeObject } from '../../src/api/core/meta.js';
import { versionOf as orderOf } from '../support/watch.js';
import type { Model } from './model.js';
import { summaryOf } from './network.js';
import { isLive, isReady, verdictOf, versionOf } from './reading.js';
import type { World } from './world.js';

const LAST_CHANGES = 60;
const LAST_LOG_LINES = 5;

/** All that it takes to understand a failure without running it again. */
export function report(seed: number, model: Model, world: World): string {
  const json = (value: unknown) => JSON.stringify(value);
  const describe = ({ kind = '', metadata }: KubeObject, ...words: unknown[]) =>
    [kind, metadata.name, ...words, metadata.deletionTimestamp && 'deleting'].filter(Boolean).join(' ');
  const lines = (which: 'stored' | 'versions'): [KubeObject, string][] => [
    ...world.pods[which]().map((each) =>
      line(each, versionOf(each), isLive(each) && isReady(each) && 'ready'),
    ),
    ...world.replicaSets[which]().map((each) =>
      line(each, versionOf(each.spec.template), `replicas=${each.spec.replicas ?? 1}`),
    ),
    ...world.workloads[which]().map((each) =>
      line(each, versionOf(each.spec.template), json({ ...each.spec, ...UNCHANGING })),
    ),
    ...(world.network?.services[which]().map((each) => line(each, json(each.spec.selector))) ?? []),
    ...(world.network?.routes[which]().map((each) => line(each, summaryOf(each))) ?? []),
    ...world.releases[which]().map((each) => line(each, verdictOf(each).reason, each.status?.message)),
    ...world.policies[which]().map((each) => line(each, verdictOf(each).reason, verdictOf(each).message)),
  ];
  const line = (object: KubeObject, ...words: unknown[]): [KubeObject, string] => [
    object,
    describe(object, ...words),
  ];

  const latest = new Map<string, string>();
  const changes = lines('versions')
    .sort(([a], [b]) => orderOf(a) - orderOf(b))
    .filter(([{ metadata }, text]) => latest.get(metadata.uid) !== text && latest.set(metadata.uid, text));
  const sections = {
    Setup: [json(model.setup)],
    Commands: model.log,
    'The model expects one of': model.outcomes.map(json),
    Revisions: [json(Object.fromEntries(world.revisions))],
    'Last changes': changes.slice(-LAST_CHANGES).map(([, text]) => text),
    Objects: lines('stored').map(([, text]) => text),
    Status: [world.workload, world.release, world.policy].flatMap((each) =>
      each ? describe(each, json(each.status)) : [],
    ),
    "The operator's log": world.cluster.logOf(`"${world.namespace}"`).slice(-LAST_LOG_LINES),
  };
  return [
    `Run it again with: SEEDS=${seed} npm run test:model`,
    ...Object.entries(sections).map(([title, entries]) => [`${title}:`, ...entries].join('\n  ')),
  ].join('\n');
}

const UNCHANGING = Object.fromEntries(
  [
    'selector',
    'template',
    'serviceName',
    'podManagementPolicy',
    'persistentVolumeClaimRetentionPolicy',
    'revisionHistoryLimit',
    'progressDeadlineSeconds',
  ].map((field) => [field, undefined]),
);
