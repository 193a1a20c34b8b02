export const KRUISE_ROLLOUTS_MODES = ['defer', 'share', 'ignore'] as const;
export const VISIBILITIES = ['Public', 'Private'] as const;
export const RELEASE_FIELDS = ['image', 'operandVersion', 'operatorVersion'] as const;
export const TENANT_HEADER = 'X-Scope-OrgID';

/** The settings of an installation that change how its kinds behave. */
export interface Settings {
  /**
   * What to do about Kruise Rollouts, whose own BatchRelease controller cannot be switched off.
   * - `defer`: leave BatchReleases alone wherever it is installed.
   * - `share`: serve them, and leave it to its other controllers to move the pods of Deployments and DaemonSets.
   * - `ignore`: serve them, and do everything.
   */
  kruiseRollouts: (typeof KRUISE_ROLLOUTS_MODES)[number];
  /** Releases may write Gateway API's routes, and run smoke tests. That takes rights of its own. */
  traffic: boolean;
  /** The cluster's DNS domain, for the pod addresses that a database's scripts are given. */
  clusterDomain: string;
  /** `from:to` pairs of namespaces, where `from` may be `*`. Only these let a request reach into another. */
  allowedReferences: readonly string[];
  /** An image with `sh` and `kubectl`, for the pods that Custom and RebuildInstance requests make. */
  kubeblocksToolsImage: string;
  /** Where, and as whom, an `exec` action runs if its request names no service account. */
  kubeblocksNamespace: string;
  kubeblocksServiceAccount: string;
  /** An image with database clients, for a DataScript that names none. */
  datascriptImage?: string;
  /** By the kind of each OpenShift target. */
  openshift: Partial<Record<string, OpenShiftRelease>>;
  /** Of the registry namespaces that we create. */
  registryVisibility: (typeof VISIBILITIES)[number];
  prometheus: PrometheusSettings;
}

/** The one server that MetricChecks ask. No object can name another. */
export interface PrometheusSettings {
  url?: string;
  /** Both are read for each query, so they can change while we run. */
  tokenFile?: string;
  caFile?: string;
  /** Whose checks may ask. Default: all. */
  namespaces?: string[];
  /** For Mimir and Cortex, which expect it in `TENANT_HEADER`. */
  tenant?: string;
  /** The label by which each selector must keep to its check's namespace. Default: `namespace`. */
  namespaceLabel?: string;
  /** Whose checks may read any series. */
  unconfinedNamespaces?: string[];
  /** The metrics of which any check may read every series. */
  sharedMetrics?: string[];
  /** Where a label-enforcing proxy expects to be told the check's namespace. It then confines, and we do not. */
  namespaceParameter?: string;
  namespaceHeader?: string;
}

/** The versions to record once every pod runs `image`. */
type OpenShiftRelease = Partial<Record<(typeof RELEASE_FIELDS)[number], string>>;

export const DEFAULT_SETTINGS: Settings = {
  kruiseRollouts: 'defer',
  traffic: false,
  clusterDomain: 'cluster.local',
  allowedReferences: [],
  kubeblocksToolsImage: 'apecloud/kubeblocks-tools:1.0.2',
  kubeblocksNamespace: 'kb-system',
  kubeblocksServiceAccount: 'kubeblocks',
  openshift: {},
  registryVisibility: 'Private',
  prometheus: {},
};

export function mayRefer({ allowedReferences }: Settings, from: string, to: string): boolean {
  return from === to || [from, '*'].some((source) => allowedReferences.includes(`${source}:${to}`));
}
