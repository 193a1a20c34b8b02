export const KRUISE_ROLLOUTS_MODES = ['defer', 'share', 'ignore'] as const;

/** The settings of an installation that change how its kinds behave. */
export interface Settings {
  /**
   * What to do about Kruise Rollouts, whose own BatchRelease controller cannot be switched off.
   * - `defer`: leave BatchReleases alone wherever it is installed.
   * - `share`: serve them, and leave it to its other controllers to move the pods of Deployments and DaemonSets.
   * - `ignore`: serve them, and do everything.
   */
  kruiseRollouts: (typeof KRUISE_ROLLOUTS_MODES)[number];
  /** The cluster's DNS domain, for the pod addresses that a database's scripts are given. */
  clusterDomain: string;
  /** `from:to` pairs of namespaces. A request may refer to objects in another namespace only if it is listed. */
  allowedReferences: readonly string[];
}

export const DEFAULT_SETTINGS: Settings = {
  kruiseRollouts: 'defer',
  clusterDomain: 'cluster.local',
  allowedReferences: [],
};

export function mayRefer({ allowedReferences }: Settings, from: string, to: string): boolean {
  return from === to || allowedReferences.includes(`${from}:${to}`);
}
