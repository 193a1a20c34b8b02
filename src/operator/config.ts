import type { Settings } from '../api/settings.js';
import type { Cluster } from '../kube/cluster.js';
import type { TemporalConfig } from '../temporal/config.js';
import type { Kind } from './kinds.js';
import type { ReceiverFile } from './receivers.js';

/** The operator's settings, checked once at start-up. */
export interface OperatorConfig {
  cluster: Cluster;
  /** Where TKEStack's registry API is, if the cluster does not serve it. */
  registry?: Cluster;
  temporal: TemporalConfig;
  /** Reads Temporal's settings again, for credentials that rotate. */
  reloadTemporal: () => Promise<TemporalConfig>;
  /** Whether anyone can read the metrics. If not, the SDK's are not gathered. */
  servesMetrics: boolean;
  kinds: readonly Kind[];
  settings: Settings;
  receivers?: ReceiverFile;
  /** Default: all. */
  namespaces?: string[];
  /** With the cluster ID, it names the task queue and the Lease. */
  installation: string;
  /** Default: the UID of the `kube-system` namespace. */
  clusterId?: string;
  /** Where the Lease is kept. Default: the namespace of the context, or of our service account. */
  leaseNamespace?: string;
  /** Names this process on the Lease. */
  replicaName: string;
  /** How long the other replicas wait for a leader that has gone silent. */
  leaseSeconds: number;
  /** How often to look for requests that have work and no healthy run. */
  resyncSeconds: number;
  /** The address of the Temporal UI, for links to timelines in Events. */
  uiUrl?: string;
}
