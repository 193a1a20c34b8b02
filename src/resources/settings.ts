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
}

export const DEFAULT_SETTINGS: Settings = { kruiseRollouts: 'defer' };
