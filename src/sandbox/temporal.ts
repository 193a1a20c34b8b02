import { join } from 'node:path';
import { flags } from './process/flags.js';
import { type Restartable, startServer } from './process/server.js';
import type { Site } from './site.js';

const DYNAMIC_CONFIG = [
  // One partition, so that no task waits for a poller that is asking another.
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  // These two shorten the time from a signal to its activity.
  'system.enableActivityEagerExecution=true',
  'history.transferProcessorMaxPollRPS=1000',
];

export interface Temporal extends Restartable {
  /** `host:port` of the gRPC service. */
  address: string;
  uiUrl: string;
}

/** Temporal's development server. Its histories are in a file, so they survive a restart. */
export async function startTemporal(
  site: Site,
  port: number,
  uiPort: number,
  isTuned = true,
): Promise<Temporal> {
  const uiUrl = `http://127.0.0.1:${uiPort}`;
  const args = flags({
    ip: '127.0.0.1',
    port,
    'ui-port': uiPort,
    'db-filename': join(site.directory, 'temporal.db'),
    'sqlite-pragma': ['journal_mode=WAL', 'synchronous=NORMAL'],
    'dynamic-config-value': isTuned ? DYNAMIC_CONFIG : [],
    'disable-config-file': true,
    'env-file': join(site.directory, 'temporal-env.yaml'),
  });
  const env = { ...(isTuned && { GOGC: '400' }), TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  const server = await startServer(
    'temporal',
    () => site.spawn('temporal', site.program('temporal'), ['server', 'start-dev', ...args], { env }),
    () => servesNamespace(uiUrl),
    site.startup,
  );
  return { ...server, address: `127.0.0.1:${port}`, uiUrl };
}

/** The UI passes this on to the gRPC service, so one answer shows that both are up. */
async function servesNamespace(uiUrl: string): Promise<boolean> {
  const response = await fetch(`${uiUrl}/api/v1/namespaces/default`, { signal: AbortSignal.timeout(10_000) });
  await response.arrayBuffer();
  return response.ok;
}
