import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** What a sweep has shown so far, kept on disk so that one that is cut off can go on. */
export class Progress {
  readonly #file: string;
  readonly #done: Set<string>;

  /** Its file is named after the code in `sources`, so nothing that another build passed counts. */
  constructor(folder: string, sources: string[]) {
    mkdirSync(folder, { recursive: true });
    this.#file = join(folder, `${digestOf(sources)}.txt`);
    // The last line is empty, or was cut short.
    const lines = readFileSync(this.#file, { encoding: 'utf8', flag: 'a+' }).split('\n').slice(0, -1);
    this.#done = new Set(lines);
  }

  has(name: string): boolean {
    return this.#done.has(name);
  }

  add(name: string): void {
    this.#done.add(name);
    appendFileSync(this.#file, `${name}\n`);
  }
}

function digestOf(folders: string[]): string {
  const hash = createHash('sha256');
  for (const folder of folders) {
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
      /\.[jt]s$/.test(file),
    );
    for (const file of files.sort()) hash.update(file).update(readFileSync(join(folder, file)));
  }
  return hash.digest('hex').slice(0, 16);
}
