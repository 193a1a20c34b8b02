import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Container, Pod } from '../../src/api/core/objects.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { IMAGE } from './helpers.js';

/** A shell command that adds an entry to the journal. */
export function note(entry: string): string {
  return `echo "$(date +%s) ${entry}" >>/journal/entries`;
}

/** A container that notes `<name> term` on SIGTERM, and then runs `onTerm`. */
export function witness(name: string, { onStart = 'true', onTerm = 'exit 0' } = {}): Container {
  const script = `${onStart}; trap '${note(`${name} term`)}; ${onTerm}' TERM; while true; do sleep 3600 & wait; done`;
  return {
    name,
    ...IMAGE,
    command: ['sh', '-c', script],
    volumeMounts: [{ name: 'journal', mountPath: '/journal' }],
  };
}

/** A folder in which real containers and their hooks write down what happened to them. */
export class Journal {
  readonly directory: string;

  constructor(sandbox: Sandbox) {
    this.directory = mkdtempSync(join(sandbox.directory, 'journal-'));
  }

  podSpec(...containers: Container[]): Pod['spec'] {
    return { containers, volumes: [{ name: 'journal', hostPath: { path: this.directory } }] };
  }

  entries(): string[] {
    return this.#lines().map(({ entry }) => entry);
  }

  /** In whole seconds since the epoch. */
  timeOf(entry: string): number {
    const line = this.#lines().find((each) => each.entry === entry);
    assert.ok(line, `the journal has no "${entry}"`);
    return line.seconds;
  }

  #lines() {
    const text = readFileSync(join(this.directory, 'entries'), { encoding: 'utf8', flag: 'a+' });
    return [...text.matchAll(/^(\d+) (.*)$/gm)].map(([, seconds, entry]) => ({
      seconds: Number(seconds),
      entry: entry!,
    }));
  }
}
