import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { z } from 'zod';
import { messageOf } from './errors.js';
import { type ClusterEntry, type ExecEntry, parseDocument } from './kubeconfig-files.js';
import { decodeText } from './text-file.js';

/** Time for a login in a browser. Without a limit, one plugin that hangs would stop a server for good. */
const UNATTENDED_LIMIT_MINUTES = 10;

const answerSchema = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

interface PluginCredential {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

/** Runs a kubeconfig's `exec` plugin, once for all who ask, and keeps its answer until that expires. */
export class ExecPlugin {
  #run?: { answer: Promise<PluginCredential>; isDone: boolean; expiresAt: number };

  /** `ca` is the cluster's authority. `fresh` drops an answer that the server has refused. */
  credential(
    exec: ExecEntry,
    cluster: ClusterEntry,
    ca: string | undefined,
    fresh: boolean,
  ): Promise<PluginCredential> {
    if (this.#run && !(this.#run.isDone && (fresh || this.#run.expiresAt < Date.now())))
      return this.#run.answer;
    const run = { answer: ask(exec, describeCluster(cluster, ca)), isDone: false, expiresAt: 0 };
    run.answer.then(
      ({ expiresAt = Infinity }) => Object.assign(run, { isDone: true, expiresAt }),
      () => (run.isDone = true),
    );
    this.#run = run;
    return run.answer;
  }
}

async function ask(exec: ExecEntry, cluster: object): Promise<PluginCredential> {
  try {
    return readAnswer(await outputOf(exec, cluster));
  } catch (cause) {
    throw new Error(`the plugin ${exec.command} ${messageOf(cause)}`, { cause });
  }
}

async function outputOf(exec: ExecEntry, cluster: object): Promise<string> {
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive)
    throw new Error('has interactiveMode Always, and standard input is not a terminal');
  const info = {
    apiVersion: exec.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive, cluster: exec.provideClusterInfo ? cluster : undefined },
  };
  const variables = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? '']));
  const limit = interactive ? undefined : AbortSignal.timeout(UNATTENDED_LIMIT_MINUTES * 60_000);
  const child = spawn(exec.command, exec.args ?? [], {
    env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    // Its questions, and the address to log in at, come on standard error.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    signal: limit,
    killSignal: 'SIGKILL',
  });
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]).catch((cause: unknown) => {
    if (limit?.aborted) throw new Error(`gave no answer in ${UNATTENDED_LIMIT_MINUTES} minutes`);
    const isAbsent = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Error(
      isAbsent ? `was not found. ${exec.installHint ?? ''}` : `cannot run: ${messageOf(cause)}`,
    );
  });
  if (child.exitCode !== 0)
    throw new Error(`ended with ${child.signalCode ?? `code ${String(child.exitCode)}`}`);
  return decodeText(output);
}

/** No error quotes the output, which may be a token. */
function readAnswer(output: string): PluginCredential {
  const status = answerSchema.safeParse(parseOrNothing(output)).data?.status;
  if (!status) throw new Error('printed no ExecCredential with a status');
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
  if (!cert !== !key) throw new Error('gave only one of a certificate and its key');
  if (!token && !cert) throw new Error('gave neither a token nor a certificate');
  const expiresAt = expirationTimestamp ? Date.parse(expirationTimestamp) : undefined;
  if (Number.isNaN(expiresAt)) throw new Error('gave an expirationTimestamp that is no time');
  return { token: token || undefined, cert: cert || undefined, key: key || undefined, expiresAt };
}

function parseOrNothing(output: string): unknown {
  try {
    return parseDocument(output);
  } catch {
    return undefined;
  }
}

function describeCluster({ extensions, ...cluster }: ClusterEntry, ca: string | undefined): object {
  return {
    ...cluster,
    'certificate-authority': undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    config:
      extensions?.find((entry) => entry?.name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}
