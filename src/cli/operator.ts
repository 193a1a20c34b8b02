import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Command } from 'commander';
import {
  DEFAULT_SETTINGS,
  KRUISE_ROLLOUTS_MODES,
  RELEASE_FIELDS,
  type Settings,
  VISIBILITIES,
} from '../api/settings.js';
import { OPENSHIFT_KINDS } from '../api/static-pods/wire.js';
import type { TemporalConfig } from '../temporal/config.js';
import {
  choice,
  dnsLabel,
  dnsName,
  httpUrl,
  invalid,
  listOf,
  namespacePair,
  type ServerOptions,
  serverOptions,
  setting,
  wholeSeconds,
  withOptions,
} from './options.js';
import { type PrometheusOptions, prometheusOptions, prometheusSettings } from './prometheus-options.js';
import { image } from './values.js';

interface OperatorOptions
  extends
    ServerOptions,
    PrometheusOptions,
    Omit<Settings, 'allowedReferences' | 'openshift' | 'prometheus' | 'traffic'> {
  traffic: 'on' | 'off';
  openshift?: string[];
  openshiftVersions?: Settings['openshift'];
  registryKubeconfig?: string;
  kubeblocks?: string[];
  allowReferences?: string[];
  kinds?: string[];
  namespaces?: string[];
  namespace?: string;
  installation: string;
  clusterId?: string;
  notificationsFile?: string;
  temporalUiUrl?: string;
  temporalApiKeyFile?: string;
  replicaName?: string;
  leaseDuration: number;
  resyncInterval: number;
}

export function operatorCommand(): Command {
  const settings = [
    setting('--kinds <a,b>', 'serve only these kinds', listOf(String)),
    setting('--namespaces <a,b>', 'serve only these namespaces', listOf(dnsLabel)),
    setting('--installation <name>', 'names the task queue and the Lease', dnsLabel).default('sandglass'),
    setting('--cluster-id <name>', 'the same; default: the UID of kube-system', dnsLabel),
    setting('-n, --namespace <name>', "where the Lease is kept; default: the operator's own", dnsLabel),
    setting(
      '--kruise-rollouts <mode>',
      `where Kruise Rollouts is installed: ${KRUISE_ROLLOUTS_MODES.join(', ')}`,
      choice(KRUISE_ROLLOUTS_MODES),
    ).default(DEFAULT_SETTINGS.kruiseRollouts),
    setting(
      '--traffic <on|off>',
      'let releases write routes and run smoke tests',
      choice(['on', 'off']),
    ).default('off'),
    setting(
      '--kubeblocks <dialects>',
      'serve the OpsRequests of: current, legacy',
      listOf(choice(['current', 'legacy'])),
    ),
    setting(
      '--kubeblocks-tools-image <image>',
      'has sh and kubectl, for Custom and RebuildInstance',
      image,
    ).default(inherited('KUBEBLOCKS_TOOLS_IMAGE') ?? DEFAULT_SETTINGS.kubeblocksToolsImage),
    setting('--kubeblocks-namespace <name>', 'where exec actions run by default', dnsLabel).default(
      inherited('CM_NAMESPACE') ?? DEFAULT_SETTINGS.kubeblocksNamespace,
    ),
    setting('--kubeblocks-service-account <name>', 'as whom they run there', dnsName).default(
      inherited('KUBEBLOCKS_SERVICEACCOUNT_NAME') ?? DEFAULT_SETTINGS.kubeblocksServiceAccount,
    ),
    setting('--datascript-image <image>', 'for a DataScript that names none', image).default(
      inherited('KUBEBLOCKS_DATASCRIPT_CLIENTS_IMAGE'),
    ),
    setting('--cluster-domain <domain>', "the cluster's DNS domain", dnsName).default(
      DEFAULT_SETTINGS.clusterDomain,
    ),
    setting(
      '--allow-references <from:to,…>',
      'let requests in one namespace, or *, reach into another',
      listOf(namespacePair),
    ),
    setting(
      '--openshift <kinds>',
      `write the static pod state of: ${OPENSHIFT_KINDS.join(', ')}`,
      listOf(choice(OPENSHIFT_KINDS)),
    ),
    setting(
      '--openshift-versions <Kind.field=value,…>',
      `for each: ${RELEASE_FIELDS.join(', ')}`,
      openShiftReleases,
    ),
    setting('--registry-kubeconfig <path>', "leads to TKEStack's registry API; default: the cluster"),
    setting(
      '--registry-visibility <value>',
      `of new registry namespaces: ${VISIBILITIES.join(', ')}`,
      choice(VISIBILITIES),
    ).default(DEFAULT_SETTINGS.registryVisibility),
    setting('--notifications-file <path>', 'lists the receivers, and may change while we run'),
    setting('--temporal-api-key-file <path>', 'holds the API key, and may change while we run'),
    setting('--temporal-ui-url <url>', 'link to timelines from Events', httpUrl),
    setting('--replica-name <name>', 'on the Lease; unique among replicas, and kept on a restart'),
    setting('--lease-duration <time>', 'how long a silent leader is waited for', wholeSeconds).default(
      10,
      '10s',
    ),
    setting('--resync-interval <time>', 'how often lost runs are looked for', wholeSeconds).default(
      30,
      '30s',
    ),
    ...prometheusOptions(),
    ...serverOptions(),
  ];
  return withOptions(new Command('operator'), settings)
    .description('Watch requests and run their workflows')
    .addHelpText(
      'after',
      '\nTemporal is set by TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and its other usual variables.\n\nExamples:\n  sandglass operator --kubeblocks current --http-address :8080',
    )
    .action(runOperator);
}

function openShiftReleases(text: string): Settings['openshift'] {
  const releases: Settings['openshift'] = {};
  for (const entry of listOf(String)(text)) {
    const [, kind = '', field = '', value = ''] =
      /^(\w+)\.(\w+)=(.*)$/.exec(entry) ?? invalid('Expected entries such as Etcd.image=etcd:3.6.');
    const name = choice(RELEASE_FIELDS)(field);
    (releases[choice(OPENSHIFT_KINDS)(kind)] ??= {})[name] = name === 'image' && value ? image(value) : value;
  }
  return releases;
}

/** A variable of KubeBlocks' own manager, so that its environment can be copied. */
function inherited(variable: string): string | undefined {
  return process.env[variable] === '' ? undefined : process.env[variable];
}

async function runOperator(options: OperatorOptions): Promise<void> {
  const { serve } = await import('./serve.js');
  return serve(options, async (log, metrics) => {
    const { findCluster } = await import('../kube/credentials.js');
    const { loadTemporalConfig } = await import('../temporal/config.js');
    const { servedKinds } = await import('../operator/kinds.js');
    const { ReceiverFile } = await import('../operator/receivers.js');
    const reloadTemporal = (): Promise<TemporalConfig> => loadTemporalConfig(options.temporalApiKeyFile);
    const config = {
      kinds: servedKinds(options.kinds, [
        ...(options.kubeblocks ?? []).map((dialect) => `--kubeblocks ${dialect}`),
        ...(options.openshift ?? []).map((kind) => `--openshift ${kind}`),
      ]),
      settings: {
        kruiseRollouts: options.kruiseRollouts,
        traffic: options.traffic === 'on',
        clusterDomain: options.clusterDomain,
        allowedReferences: options.allowReferences ?? [],
        kubeblocksToolsImage: options.kubeblocksToolsImage,
        kubeblocksNamespace: options.kubeblocksNamespace,
        kubeblocksServiceAccount: options.kubeblocksServiceAccount,
        datascriptImage: options.datascriptImage,
        openshift: options.openshiftVersions ?? {},
        registryVisibility: options.registryVisibility,
        prometheus: prometheusSettings(options),
      },
      receivers: options.notificationsFile
        ? await ReceiverFile.open(options.notificationsFile, log)
        : undefined,
      cluster: await findCluster(options),
      registry: options.registryKubeconfig
        ? await findCluster({ kubeconfig: options.registryKubeconfig })
        : undefined,
      temporal: await reloadTemporal(),
      reloadTemporal,
      servesMetrics: options.httpAddress !== undefined,
      namespaces: options.namespaces,
      installation: options.installation,
      clusterId: options.clusterId,
      leaseNamespace: options.namespace,
      replicaName: options.replicaName ?? `${hostname()}_${randomUUID()}`,
      leaseSeconds: options.leaseDuration,
      resyncSeconds: options.resyncInterval,
      uiUrl: options.temporalUiUrl,
    };
    const { Operator } = await import('../operator/operator.js');
    return new Operator(config, log, metrics);
  });
}
