import { pods } from '../../api/core/objects.js';
import { type Cluster, componentDefinitions } from '../../api/ops-request/kubeblocks.js';
import { Annotation, Label, type Spec } from '../../api/ops-request/wire.js';
import { differencesOf, isLoss } from '../../domain/ops-request/change.js';
import { CURRENT, type Dialect, LEGACY } from '../../domain/ops-request/dialect.js';
import { replicasOf } from '../../domain/ops-request/instances.js';
import { clusterNameOf, isFinal } from '../../domain/ops-request/lifecycle.js';
import { type Target, targetsOf } from '../../domain/ops-request/observed.js';
import { scalingBy } from '../../domain/ops-request/spec-at-turn.js';
import { configurationsOf } from '../../domain/ops-request/undo.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import { type FollowOptions, submitAndFollow } from '../follow.js';
import { parseReference, resourcesNamed } from '../references.js';
import { checkName, Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { printDryRun, printNote } from '../terminal/text.js';
import { legacyOperationView, operationView } from '../views/ops-request.js';
import { mayProceed, showDifferences } from './ops-preview.js';

/** A Cluster is Updating for a moment after the operation before. */
const WAIT_FOR_CLUSTER_SECONDS = 15;
/** For a user with only namespaced rights, who cannot read a ComponentDefinition. */
const USUAL_LEADING_ROLES = ['leader', 'primary', 'master'];

interface OpsOptions extends FollowOptions {
  component?: string[];
  force?: boolean;
  yes?: boolean;
  replicas?: number;
  cpu?: string;
  memory?: string;
  storage?: string;
  volume?: string;
  to?: string;
  method?: string;
  name?: string;
}

interface Context {
  kube: KubeClient;
  cluster: Cluster;
  /** Those named, or else all. */
  targets: Target[];
  options: OpsOptions;
}

/** With the annotations that keep its meaning behind other requests. */
type Built = Spec & { annotations?: Record<string, string> };

/** `undefined` if the Cluster is already so. */
type Builder = (context: Context) => Built | undefined | Promise<Built | undefined>;

const SHARED = {
  restart: ({ targets }) => ({ type: 'Restart', restart: named(targets) }),

  resize(context) {
    const { cpu, memory } = context.options;
    const asked = Object.entries({ cpu, memory }).flatMap(([name, value]) =>
      value ? [[name, value] as const] : [],
    );
    if (asked.length === 0) throw new Error('expected --cpu, --memory, or both');
    const { name, spec } = only(context);
    // A request replaces all resources, so those that are not named are carried over.
    const [requests, limits] = [spec.resources?.requests, spec.resources?.limits].map((old) => ({
      ...old,
      ...Object.fromEntries(asked),
    }));
    return {
      type: 'VerticalScaling',
      verticalScaling: [{ componentName: name, requests, limits }],
      annotations: { [Annotation.onlyResources]: asked.map(([each]) => each).join() },
    };
  },

  expand(context) {
    const { name, spec } = only(context);
    const volumes = (spec.volumeClaimTemplates ?? []).map((each) => each.name);
    const { volume = volumes[0] ?? '', storage = '' } = context.options;
    if (volumes.length > 1 && !context.options.volume)
      throw new Error(`expected --volume, with one of: ${volumes.join(', ')}`);
    checkName(`component ${name}`, 'volume', volume, volumes);
    return {
      type: 'VolumeExpansion',
      volumeExpansion: [
        {
          componentName: name,
          volumeClaimTemplates: [{ name: volume, storage }],
        },
      ],
    };
  },
} satisfies Record<string, Builder>;

const BUILDERS = {
  current: {
    ...SHARED,
    stop: ({ targets, options }) => ({ type: 'Stop', stop: options.component && named(targets) }),
    start: ({ targets, options }) => ({ type: 'Start', start: options.component && named(targets) }),
    async scale(context) {
      const [{ name, spec }, { replicas = 0 }] = [only(context), context.options];
      if (replicas === replicasOf(spec) && !(await mayHaveOpenRequests(context))) return undefined;
      return {
        type: 'HorizontalScaling',
        horizontalScaling: scalingBy(name, replicas - replicasOf(spec)),
        annotations: { [Annotation.replicas]: String(replicas) },
      };
    },
    upgrade: (context) => ({
      type: 'Upgrade',
      upgrade: { components: [{ componentName: only(context).name, serviceVersion: context.options.to }] },
    }),
    async switchover(context) {
      const { name, spec, sharding } = only(context);
      if (sharding)
        throw new Error(
          `${name} is a sharding, whose switchover needs an OpsRequest with componentObjectName`,
        );
      const definition = await ignoring(
        context.kube.find(componentDefinitions, { name: spec.componentDef ?? '' }),
        'Forbidden',
      );
      const [top] = (definition?.spec.roles ?? []).toSorted(
        (a, b) => (b.updatePriority ?? 0) - (a.updatePriority ?? 0),
      );
      const leading = top ? [top.name] : USUAL_LEADING_ROLES;
      const [leader, role = ''] =
        [...(await rolesOf(context, name))].find(([, each]) => leading.includes(each ?? '')) ?? [];
      if (!leader) throw new Error(`component ${name} has no leader to switch over from`);
      if (leader === context.options.to) throw new Error(`pod ${leader} already leads`);
      return {
        type: 'Switchover',
        switchover: [{ componentName: name, instanceName: leader, candidateName: context.options.to }],
        annotations: { [Annotation.fromRole]: role },
      };
    },
    backup: ({ options }) => ({
      type: 'Backup',
      backup: { backupName: options.name, backupMethod: options.method },
    }),
  },
  legacy: {
    ...SHARED,
    stop: (context) => whole(context, { type: 'Stop' }),
    start: (context) => whole(context, { type: 'Start' }),
    scale(context) {
      const [{ name, spec }, { replicas }] = [only(context), context.options];
      return replicas === replicasOf(spec)
        ? undefined
        : { type: 'HorizontalScaling', horizontalScaling: [{ componentName: name, replicas }] };
    },
    upgrade: (context) =>
      whole(context, { type: 'Upgrade', upgrade: { clusterVersionRef: context.options.to } }),
    async switchover(context) {
      const { name } = only(context);
      await rolesOf(context, name);
      return {
        type: 'Switchover',
        switchover: [{ componentName: name, instanceName: context.options.to ?? '*' }],
      };
    },
    backup: ({ options }) => ({
      type: 'Backup',
      backupSpec: { backupName: options.name, backupMethod: options.method },
    }),
  },
} satisfies Record<Dialect['name'], Record<string, Builder>>;

export type OpsVerb = keyof (typeof BUILDERS)['current'];

const CLUSTERS = [CURRENT.clusters, LEGACY.clusters];

export async function ops(verb: OpsVerb, words: string[], options: OpsOptions): Promise<number> {
  const { kind, name } = parseReference(words, 'cluster');
  resourcesNamed(kind, CLUSTERS);
  const session = await Session.open(options);
  const [resource, cluster] = await session.get(CLUSTERS, name);
  const dialect = resource === CURRENT.clusters ? CURRENT : LEGACY;
  if (options.force && !dialect.hasQueue) throw new Error('the legacy API has no --force');

  const all = targetsOf(cluster);
  for (const each of options.component ?? [])
    checkName(
      `Cluster ${name}`,
      'component',
      each,
      all.map((target) => target.name),
    );
  const targets = all.filter((target) => options.component?.includes(target.name) ?? true);
  const builders: Record<OpsVerb, Builder> = BUILDERS[dialect.name];
  const built = await builders[verb]({ kube: session.kube, cluster, targets, options });
  if (!built) {
    if (options.dryRun) printDryRun();
    printNote(`Cluster ${name} is already so`);
    if (options.output) printData(null, options.output);
    return ExitCode.done;
  }

  const { annotations, ...fields } = built;
  const spec = {
    [dialect.clusterField]: name,
    ...fields,
    force: options.force,
    [dialect.waitField]: WAIT_FOR_CLUSTER_SECONDS,
  };
  const kindView = dialect === CURRENT ? operationView : legacyOperationView;
  const order = { dialect: dialect.name, cluster: name, type: spec.type, spec };
  const differences = differencesOf(order, configurationsOf(cluster));
  const show = (): void =>
    showDifferences(`On Cluster ${name}:`, differences.some(isLoss) ? differences : []);
  if (!options.dryRun) {
    show();
    if (!(await mayProceed(differences, options))) return ExitCode.interrupted;
  }
  const manifest = await session.manifest(
    dialect.requests,
    `${name}-${verb}`,
    { spec },
    dialect.hasQueue ? annotations : {},
  );
  const code = await submitAndFollow(session, kindView, manifest, options);
  // After the line that says it is a dry run.
  if (options.dryRun) show();
  return code;
}

async function mayHaveOpenRequests({ kube, cluster: { metadata } }: Context): Promise<boolean> {
  const all = await ignoring(kube.list(CURRENT.requests, { namespace: metadata.namespace }), 'Forbidden');
  return all?.some((each) => clusterNameOf(each) === metadata.name && !isFinal(each)) ?? true;
}

function named(targets: Target[]): { componentName: string }[] {
  return targets.map(({ name }) => ({ componentName: name }));
}

function only({ targets }: Context): Target {
  if (targets[0] && targets.length === 1) return targets[0];
  throw new Error(`expected one --component, of: ${targets.map(({ name }) => name).join(', ')}`);
}

function whole({ options }: Context, spec: Spec): Spec {
  if (options.component) throw new Error(`the legacy API has no --component for ${spec.type}`);
  return spec;
}

/** By pod. It fails if `--to` names none of them. */
async function rolesOf(
  { kube, cluster: { metadata }, options }: Context,
  component: string,
): Promise<Map<string, string | undefined>> {
  const members = await kube.list(pods, {
    namespace: metadata.namespace,
    labels: { [Label.cluster]: metadata.name, [Label.component]: component },
  });
  const roles = new Map(members.map((pod) => [pod.metadata.name, pod.metadata.labels?.[Label.role]]));
  if (options.to !== undefined) checkName(`component ${component}`, 'pod', options.to, [...roles.keys()]);
  return roles;
}
