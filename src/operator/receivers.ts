import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import { z } from 'zod';
import { keysOf, readSmallText, SecretError, urlOf } from '../activities/notifications/secrets.js';
import type { Receiver } from '../api/notifications/delivery.js';
import { receiversSchema } from '../api/notifications/receivers.js';
import { pause } from '../kube/backoff.js';
import { messageOf } from '../kube/errors.js';

const READ_EVERY_MS = 2000;

const YAML_MISTAKES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'it is indented with a tab, and YAML takes only spaces',
  DUPLICATE_KEY: 'this field is given twice',
  MULTIPLE_DOCS: 'a second document begins here, and the file takes one',
};

/** The receivers as `--notifications-file` has them now. Polled, since the kubelet swaps a whole folder. */
export class ReceiverFile {
  /** The last good ones. The array is replaced only when they change. */
  current: Receiver[];
  /** What is wrong with the file now. */
  problem: string | undefined;
  readonly #path: string;
  readonly #log: Logger;

  private constructor(path: string, first: Receiver[], log: Logger) {
    this.current = first;
    this.#path = path;
    this.#log = log;
  }

  static async open(path: string, log: Logger): Promise<ReceiverFile> {
    return new ReceiverFile(path, await readReceivers(path), log);
  }

  async run(signal: AbortSignal, everyMs = READ_EVERY_MS): Promise<void> {
    for (;;) {
      await pause(everyMs, signal);
      if (signal.aborted) return;
      try {
        this.#take(await readReceivers(this.#path));
      } catch (error) {
        if (messageOf(error) !== this.problem)
          this.#log.warn(`keeping the old receivers: ${messageOf(error)}`);
        this.problem = messageOf(error);
      }
    }
  }

  #take(receivers: Receiver[]): void {
    const hasChanged = !isDeepStrictEqual(receivers, this.current);
    if (hasChanged) this.current = receivers;
    if (hasChanged || this.problem)
      this.#log.info({ receivers: receivers.map(({ name }) => name) }, 'the receivers were read again');
    this.problem = undefined;
  }
}

async function readReceivers(path: string): Promise<Receiver[]> {
  const text = await readSmallText(path).catch((error: unknown) => {
    throw new Error(`${path} ${messageOf(error)}`);
  });
  const lineCounter = new LineCounter();
  const mistake = (offset: number, what: string): Error =>
    new Error(`${path}, line ${Math.max(1, lineCounter.linePos(offset).line)}: ${what}`);
  // Failsafe reads every scalar as text, so a namespace may be called 2024.
  const document = parseDocument(text, {
    lineCounter,
    schema: 'failsafe',
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const [error] = document.errors;
  const noBreak = text.search(/[:-]\u00A0|^\u00A0/m);
  if (error && noBreak >= 0)
    throw mistake(noBreak, 'it has a no-break space, and YAML takes only plain ones');
  // After a colon or a quote, the parser cites the file.
  if (error)
    throw mistake(
      error.pos[0],
      YAML_MISTAKES[error.code] ?? `this is not YAML (${error.message.split(/: |"/)[0]?.trim()})`,
    );
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document))
        throw mistake(alias.range?.[0] ?? 0, 'a value that begins with * must name an anchor');
    },
  });
  // An editor may have emptied it to write it, and that must not remove every receiver.
  if (!document.contents) throw new Error(`${path} is empty; for no receivers, write "receivers: []"`);

  const parsed = receiversSchema.safeParse(document.toJS({ maxAliasCount: 1000 }));
  if (!parsed.success) {
    // A misspelt field is also a missing one.
    const { issues } = parsed.error;
    const unknown = issues.find((issue) => issue.code === 'unrecognized_keys');
    const { path: field = [], message = '' } = unknown ?? issues[0] ?? {};
    const offset = offsetOf(document, [...field, ...(unknown?.keys.slice(0, 1) ?? [])]);
    throw mistake(offset, `${z.core.toDotPath(field) || 'the file'} ${message}`);
  }

  const beside = (file: string | undefined): string | undefined => file && resolve(dirname(path), file);
  const receivers = parsed.data.map((each) => ({
    ...each,
    urlFile: beside(each.urlFile),
    secretFile: beside(each.secretFile),
  }));
  for (const [index, receiver] of receivers.entries()) {
    try {
      await urlOf(receiver);
      await keysOf(receiver);
    } catch (error) {
      if (!(error instanceof SecretError)) throw error;
      throw mistake(
        offsetOf(document, ['receivers', index, error.field]),
        `receivers[${index}].${error.message}`,
      );
    }
  }
  return receivers;
}

/** Where a field stands, or else the nearest thing that should hold it. */
function offsetOf(document: Document, field: PropertyKey[]): number {
  if (field.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(field.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === field.at(-1))?.key
    : document.getIn(field, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, field.slice(0, -1));
}
