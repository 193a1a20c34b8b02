import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../src/sandbox/sandglass.js';
import type { Stored } from '../upgrade/resources.js';
import { kindOf, type Meaning } from './meaning.js';

const FOLDER = packageFile('test/records/v1');

export interface Entry {
  meaning: Meaning;
  object: Stored;
}

export function readEntries(): Entry[] {
  return readdirSync(FOLDER)
    .flatMap((file) => readFileSync(join(FOLDER, file), 'utf8').split('\n').filter(Boolean))
    .map((line) => JSON.parse(line) as Entry);
}

export function addEntry(entry: Entry): void {
  appendFileSync(join(FOLDER, `${kindOf(entry.object)}.jsonl`), `${JSON.stringify(entry)}\n`);
}
