import { existsSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { didYouMean } from '../api/core/names.js';
import { messageOf } from './errors.js';
import { readText } from './text-file.js';

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();
/** To kubectl's YAML, `yes` and `on` are true. */
const flag = z.union([z.boolean(), z.stringbool()], 'expected true or false').nullish();

/** Entries are checked only once they are used, so one that is incomplete spoils no other. */
const entries = z.array(z.record(z.string(), z.unknown()).nullable()).nullish();
const fileSchema = z.object({
  'current-context': text,
  contexts: entries,
  clusters: entries,
  users: entries,
});

const contextSchema = z.object({ cluster: text, user: text, namespace: text });

const clusterSchema = z.object({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: entries,
});

const execSchema = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: texts,
  env: z.array(z.object({ name: z.string().min(1), value: text })).nullish(),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

const userSchema = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': z.record(z.string(), texts).nullish(),
  exec: execSchema.nullish(),
  'auth-provider': z.looseObject({ name: z.string() }).nullish(),
});

export type ClusterEntry = z.infer<typeof clusterSchema>;
export type UserEntry = z.infer<typeof userSchema>;
export type ExecEntry = z.infer<typeof execSchema>;

type File = z.infer<typeof fileSchema> & { path: string };

/** A context with the entries that it names, if they are defined. Their paths are absolute. */
export interface Context {
  name: string;
  namespace?: string;
  cluster?: ClusterEntry;
  userName?: string;
  user?: UserEntry;
}

/** As with kubectl, missing files are skipped and the first file to define a name wins. */
export function readContext(paths: string[], wanted: string | undefined): Context {
  const where = `kubeconfig ${paths.join(', ')}`;
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  if (files.length === 0) throw new Error(`${where}: no such file`);

  const name = [wanted, ...files.map((file) => file['current-context'])].find(Boolean);
  if (!name) throw new Error(`${where} has no current-context; pass --context`);
  const context = findEntry(files, 'context', name, contextSchema)?.entry;
  if (!context) {
    const names = files.flatMap(({ contexts }) => contexts ?? []).map((each) => String(each?.name));
    throw new Error(`${where} has no context named "${name}"${didYouMean(names, name)}`);
  }

  const cluster = findEntry(files, 'cluster', context.cluster, clusterSchema);
  const user = findEntry(files, 'user', context.user, userSchema);
  const exec = user?.entry.exec;
  // A bare command is looked up on PATH.
  if (user && exec?.command.includes(sep)) exec.command = resolve(user.directory, exec.command);
  return {
    name,
    namespace: context.namespace || undefined,
    cluster: cluster && withAbsolutePaths(cluster, ['certificate-authority']),
    userName: context.user || undefined,
    user: user && withAbsolutePaths(user, ['client-certificate', 'client-key', 'tokenFile']),
  };
}

/** Reads YAML or JSON as kubectl does: the first document only, and the last of a repeated key. */
export function parseDocument(source: string): unknown {
  const [document] = parseAllDocuments(source, { uniqueKeys: false, merge: true, logLevel: 'error' });
  const [error] = document?.errors ?? [];
  // The parser's own message quotes the text, tokens included.
  if (error) throw new Error(`the YAML is not valid at line ${error.linePos?.[0].line ?? 1} (${error.code})`);
  return document?.toJS();
}

function readFile(path: string): File {
  try {
    return { ...checked(fileSchema, parseDocument(readText(path))), path };
  } catch (cause) {
    throw new Error(`kubeconfig ${path} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

interface Found<T> {
  entry: T;
  /** Of the file that has it. */
  directory: string;
}

function findEntry<T>(
  files: File[],
  kind: 'context' | 'cluster' | 'user',
  name: string | null | undefined,
  schema: z.ZodType<T>,
): Found<T> | undefined {
  for (const { path, [`${kind}s` as const]: list } of files) {
    const named = list?.find((entry) => entry && (entry.name ?? '') === (name ?? ''));
    if (!named) continue;
    try {
      return { entry: checked(schema, named[kind]), directory: dirname(path) };
    } catch (cause) {
      throw new Error(`kubeconfig ${path}: ${kind} "${name ?? ''}": ${messageOf(cause)}`, { cause });
    }
  }
  return undefined;
}

function withAbsolutePaths<T>({ entry, directory }: Found<T>, fields: (keyof T)[]): T {
  const paths = fields.flatMap((field) => {
    const path = entry[field];
    return path && typeof path === 'string' ? [[field, resolve(directory, path)] as const] : [];
  });
  return { ...entry, ...Object.fromEntries(paths) };
}

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value ?? {});
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) =>
    [path.join('.'), message].filter(Boolean).join(': '),
  );
  throw new Error(problems[0]);
}
