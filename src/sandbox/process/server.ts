import type { SandboxProcess } from './child.js';
import { Startup } from './startup.js';

export interface Restartable {
  /** Kills it, as a crash would. */
  stop(): Promise<void>;
  /** Resolves when it serves again, on the same ports and with the same data. */
  start(): Promise<void>;
}

/** Starts a server and waits until it is ready. Tests can then take it away and bring it back. */
export async function startServer(
  name: string,
  launch: () => SandboxProcess,
  isReady: () => Promise<boolean>,
  startup: Startup,
): Promise<Restartable> {
  let child: SandboxProcess | undefined;
  const start = async (during: Startup): Promise<void> => {
    child ??= launch();
    await during.until(`${name} to be ready`, isReady, during.watch(name, child));
  };
  await start(startup);
  return {
    async stop(): Promise<void> {
      await child?.stop('SIGKILL');
      child = undefined;
    },
    async start(): Promise<void> {
      const restart = new Startup();
      await start(restart).finally(() => restart.end());
    },
  };
}
