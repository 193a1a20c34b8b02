/** Less than the 30 s after which Kubernetes kills a pod, so that we get to say why we are late. */
const GRACE_MS = 25_000;

/** Aborts on SIGTERM, SIGINT or SIGHUP. The process then has a while to end by itself. */
export function shutdownSignal(): AbortSignal {
  const shutdown = new AbortController();
  // Repeats are ignored: npm passes on the Ctrl-C that the terminal has already sent us.
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(name, () => shutdown.abort(name));
  shutdown.signal.addEventListener('abort', () => {
    setTimeout(() => {
      console.error(`sandglass: still not stopped after ${GRACE_MS / 1000} s; exiting`);
      process.exit(1);
    }, GRACE_MS).unref();
  });
  return shutdown.signal;
}
