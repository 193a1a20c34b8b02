import { type Level, type Logger, pino } from 'pino';
import { Registry } from 'prom-client';
import { type Probed, serveProbes } from '../operator/probes.js';
import { shutdownSignal } from '../operator/shutdown.js';
import type { ServerOptions } from './options.js';

interface Server extends Probed {
  run(signal: AbortSignal): Promise<void>;
}

/** Runs the operator or the agent, with its logs and probes, until the process is told to stop. */
export async function serve(
  { httpAddress, logLevel }: ServerOptions,
  create: (log: Logger, metrics: Registry) => Server | Promise<Server>,
): Promise<void> {
  const signal = shutdownSignal();
  const log = createLogger(logLevel);
  const metrics = new Registry();
  const server = await create(log, metrics);
  const problems = (): string[] => (signal.aborted ? ['shutting down'] : server.problems());
  const probed = {
    problems,
    checkHealth: server.checkHealth?.bind(server),
    moreMetrics: server.moreMetrics?.bind(server),
  };
  const probes = httpAddress && (await serveProbes(httpAddress, probed, metrics));
  if (probes) log.info({ address: probes.address() }, 'serving probes');

  signal.addEventListener('abort', () => log.info({ signal: String(signal.reason) }, 'shutting down'));
  const untilReady = setInterval(() => {
    if (problems().length > 0) return;
    log.info('ready');
    clearInterval(untilReady);
  }, 50).unref();
  await server.run(signal);
  probes?.close().closeAllConnections();
  log.info('stopped');
}

/** One JSON object a line, on standard output. */
function createLogger(level: Level): Logger {
  return pino({
    level,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
  });
}
