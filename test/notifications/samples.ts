import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Message } from '../../src/api/notifications/message.js';
import type { Place } from '../../src/domain/notifications/formats/notice.js';

export const TIMELINE = 'https://temporal.example/timeline?a=1&b=2';
export const PLACE: Place = { clusterId: 'eu-1', timelineOf: () => TIMELINE };

export const ROLLBACK: Message = {
  request: { kind: 'ReleasePolicy', namespace: 'prod', name: 'shop', uid: 'u1' },
  target: 'Deployment/shop',
  number: 3,
  event: 'rolled-back',
  at: Date.parse('2026-05-04T03:02:01Z'),
  title: 'Release shop',
  change: 'shop:1 → shop:2',
  reason: 'CheckFailed',
  message: 'errors are at 7%',
  by: 'alice',
  why: 'new checkout',
  next: 'sandglass status shop -n prod',
};

/** A folder for each test of the suite. The function writes a file there, and returns its path. */
export function scratchFiles(): (name: string, content: string | Buffer) => string {
  let folder: string;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'receivers-'));
  });
  afterEach(() => rmSync(folder, { recursive: true }));
  return (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}

/** The same of another request, for a target of its name. */
export function messageAbout(name: string, at: number, fields: Partial<Message> = {}): Message {
  const request = { ...ROLLBACK.request, kind: 'BatchRelease', name, uid: `uid-${name}` };
  return { ...ROLLBACK, request, target: `Deployment/${name}`, at, ...fields };
}

/** The same in every field of a message that may quote users. */
export function everyText(text: string) {
  return { title: text, change: text, reason: text, message: text, by: text, why: text, next: text };
}
