import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { withoutUserSettings } from '../../../src/sandbox/process/environment.js';
import { PROGRAM } from '../../../src/sandbox/sandglass.js';
import { eventually } from '../../support/eventually.js';
import type { User } from '../user.js';

export interface Terminal {
  /** The screen and all that has scrolled off it, once that matches. A line that the terminal had to wrap is one line. */
  shows(pattern: RegExp): Promise<string>;
  withColours(): Promise<string>;
  press(key: string): Promise<unknown>;
}

/** Runs a command in a tmux of its own, at 80 by 24. Its last line is `exit CODE`. */
export async function inTerminal<T>(
  user: User,
  line: string,
  use: (terminal: Terminal) => Promise<T>,
  settings = {},
): Promise<T> {
  const socket = join(user.fixture.sandbox.directory, `tmux-${randomUUID().slice(0, 8)}`);
  const env = {
    ...withoutUserSettings(process.env),
    ...user.env,
    TEMPORAL_CONFIG_FILE: '/dev/null',
    NO_COLOR: '',
    ...settings,
  };
  const tmux = async (...args: string[]) =>
    (await promisify(execFile)('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], { env })).stdout;
  const capture = async (...flags: string[]) =>
    (await tmux('capture-pane', '-p', '-J', '-S', '-', ...flags)).replace(/ +$/gm, '').trimEnd();
  const command = [process.execPath, PROGRAM, ...user.args(line)];
  await tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    'sh',
    '-c',
    'trap : INT; "$@"; echo "exit $?"; read _',
    'sh',
    ...command,
  );
  try {
    return await use({
      shows: (pattern) =>
        eventually(`the terminal to show ${String(pattern)}`, async () => {
          const screen = await capture();
          if (!pattern.test(screen)) throw new Error(`\n${screen}`);
          return screen;
        }),
      withColours: () => capture('-e'),
      press: (key) => tmux('send-keys', key),
    });
  } finally {
    await tmux('kill-server');
  }
}

export function screenOf(user: User, line: string): Promise<string> {
  return inTerminal(user, line, (terminal) => terminal.shows(/^exit \d+/m));
}

export function tooWide(screen: string): string[] {
  return screen.split('\n').filter((line) => line.length > 80);
}
