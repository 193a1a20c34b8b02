/** How a long start-up is followed and cut short. */
export interface StartupOptions {
  /** Receives one line for each step. Default: silence. */
  report?: (line: string) => void;
  /** Aborts the start-up, which then cleans up and rejects with the signal's reason. */
  signal?: AbortSignal;
}
