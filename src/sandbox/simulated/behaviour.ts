const PREFIX = 'sandbox.sandglass.dev/';

/** How one container acts. Durations are in milliseconds. */
export interface Behaviour {
  /** From the start of an instance until it is ready. */
  readyAfter: number;
  /** How long it then stays ready. */
  readyFor?: number;
  /** How long it is unready after that, before it is ready again. By default for ever. */
  unreadyFor?: number;
  /** From being told to stop until it exits. */
  stopAfter: number;
  /** From an exit until the next instance starts. */
  restartAfter: number;
  /** From the start of an instance until it exits by itself, with code 0. */
  runFor?: number;
  unready: boolean;
  crash: boolean;
}

/** Reads a pod's annotations. One that ends in `.<container>` overrides the one for the whole pod. */
export function behaviourOf(annotations: Record<string, string> | undefined, container: string): Behaviour {
  const value = (key: string): string | undefined =>
    annotations?.[`${PREFIX}${key}.${container}`] ?? annotations?.[PREFIX + key];
  const isSet = (key: string): boolean => (value(key) ?? 'false') !== 'false';
  const duration = (key: string): number | undefined =>
    /^\d+$/.test(value(key) ?? '') ? Number(value(key)) : undefined;
  return {
    readyAfter: duration('ready-after') ?? 0,
    readyFor: duration('ready-for'),
    unreadyFor: duration('unready-for'),
    stopAfter: duration('stop-after') ?? 0,
    restartAfter: duration('restart-after') ?? 20,
    runFor: duration('run-for'),
    unready: isSet('unready'),
    crash: isSet('crash'),
  };
}
