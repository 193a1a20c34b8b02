import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import type { Level, Logger } from 'pino';

const SCRAPE_TIMEOUT_MS = 2000;

/**
 * Sends the SDK's logs through ours, and leaves signals to us, so that we can shut down in order.
 * Resolves to a reader of the SDK's metrics, in Prometheus' text format.
 */
export async function installRuntime(log: Logger, withMetrics: boolean): Promise<() => Promise<string>> {
  const sdkLog = log.child({ component: 'temporal' });
  const logger = new DefaultLogger(
    log.isLevelEnabled('debug') ? 'DEBUG' : 'WARN',
    ({ level, message, meta }) => {
      // Failed requests and steps are reported by us, with their cause and without a stack trace.
      const isRoutine = message === 'Workflow failed' || message === 'Activity failed';
      sdkLog[isRoutine ? 'debug' : (level.toLowerCase() as Level)](meta ?? {}, message);
    },
  );
  // The SDK serves its metrics itself. We relay them, so that there is one port to scrape.
  const bindAddress = withMetrics ? await freeLoopbackAddress() : undefined;
  const naming = { countersTotalSuffix: true, unitSuffix: true, useSecondsForDurations: true };
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
      ...(bindAddress && { metrics: { prometheus: { bindAddress, ...naming } } }),
    },
  });
  return async () => {
    if (!bindAddress) return '';
    return fetch(`http://${bindAddress}/metrics`, { signal: AbortSignal.timeout(SCRAPE_TIMEOUT_MS) })
      .then((response) => response.text())
      .catch((error: unknown) => {
        log.warn({ err: error }, "cannot read the SDK's metrics");
        return '';
      });
  };
}

async function freeLoopbackAddress(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}
