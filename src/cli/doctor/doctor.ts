import { loadParts } from '../../kinds/descriptor.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import { Session, type UserOptions } from '../session.js';
import { printData } from '../terminal/data.js';
import { columnsOf, type Line, print, type Tone, wrap } from '../terminal/text.js';
import {
  type Check,
  type CheckResult,
  failed,
  type Finding,
  ok,
  type Operator,
  skipped,
  UNCHECKED,
  unchecked,
} from './check.js';
import { checkKinds, checkOperators, findOperators, ofInstallation } from './cluster.js';
import { checkConflictingOwners } from './conflicting-owners.js';
import { checkNotifications } from './notifications.js';
import { checkPermissions } from './permissions.js';
import { checkPolicies } from './policies.js';
import { checkRequests } from './requests.js';
import { Scope } from './scope.js';
import { checkStranded } from './stranded.js';
import { checkTemporal } from './temporal.js';

const MARKS: Record<Finding['result'], { text: string; tone: Tone }> = {
  ok: { text: 'ok   ', tone: 'good' },
  skipped: { text: '-    ', tone: 'dim' },
  warning: { text: 'WARN ', tone: 'warn' },
  failed: { text: 'FAIL ', tone: 'bad' },
};
const INDENT = 18;

/** Reports what a check finds, and resolves to whether none of it failed. */
type Run = (check: string, examine: () => Promise<CheckResult[]>) => Promise<boolean>;

interface DoctorOptions extends UserOptions {
  uninstall?: boolean;
  installation?: string;
}

export async function doctor(options: DoctorOptions): Promise<number> {
  const session = await Session.open(options);
  const { kube } = session;
  const findings: Finding[] = [];
  const run: Run = async (check, examine) => {
    const results = await examine().catch((error: unknown) => [
      hasReason(error, 'Forbidden') && !options.uninstall
        ? unchecked(`you may not look: ${messageOf(error)}`)
        : failed(messageOf(error), 'Check the connection to the cluster, and your kubeconfig'),
    ]);
    findings.push(...results.map((result) => ({ check, ...result })));
    if (!options.output) print(results.flatMap((result) => linesOf({ check, ...result })));
    return results.every(({ result }) => result !== 'failed');
  };

  const isReached = await run('API server', async () => {
    const { gitVersion } = await kube.request<{ gitVersion: string }>({ method: 'GET', path: '/version' });
    return [ok(`Kubernetes ${gitVersion}`)];
  });
  if (isReached && options.uninstall) await run('Stranded', () => checkStranded(kube));
  else if (isReached) {
    await checkInstallation(session, options, run);
    const left = findings.filter(({ message }) => message.startsWith(UNCHECKED)).map(({ check }) => check);
    if (left.length > 0)
      await run('Not checked', () => Promise.resolve([skipped([...new Set(left)].join(', '))]));
  }

  if (options.output) printData(findings, options.output);
  return findings.some(({ result }) => result === 'failed') ? ExitCode.requestFailed : ExitCode.done;
}

async function checkInstallation(
  { kube, namespace }: Session,
  { installation }: DoctorOptions,
  run: Run,
): Promise<void> {
  await run('CRDs', () => checkKinds(kube));
  // Both stay `undefined` for a user who may not see operators.
  let running: Operator[] | undefined;
  let chosen: Operator[] | undefined;
  await run('Operator', async () => {
    const all = await findOperators(kube);
    const named = ofInstallation(all, installation);
    running = all.filter(({ isAlive }) => isAlive);
    chosen = named.filter(({ isAlive }) => isAlive);
    return checkOperators(named);
  });
  const ofOperators = (examine: Check) => (): Promise<CheckResult[]> => {
    const why = chosen
      ? 'no running operator says what it serves'
      : 'you cannot see what the operator serves';
    return chosen?.length ? examine(kube, chosen) : Promise.resolve([unchecked(why)]);
  };
  // What is in other namespaces may be no matter of one installation.
  const scope = new Scope(kube, namespace, { isWide: !installation });

  await run('Permissions', ofOperators(checkPermissions));
  await run('Policies', () => checkPolicies(kube, chosen));
  await run('Temporal', () => checkTemporal(chosen));
  await run('Receivers', () => checkNotifications(chosen ?? []));
  await run('Requests', () => checkRequests(scope, running));
  for (const { checks = {}, objectChecks = {} } of await loadParts(DESCRIPTORS, (kind) => kind.doctor?.())) {
    for (const [title, check] of Object.entries(checks)) await run(title, ofOperators(check));
    for (const [title, check] of Object.entries(objectChecks)) await run(title, () => check(scope, running));
  }
  await run('Rivals', ofOperators(checkConflictingOwners));
}

function linesOf({ check, result, message, fix }: Finding): Line[] {
  const room = columnsOf(process.stdout) - INDENT - 1;
  const [first = '', ...rest] = [...wrap(message, room), ...(fix ? wrap(`Fix: ${fix}`, room) : [])];
  return [
    [MARKS[result], check.padEnd(INDENT - 5), first],
    ...rest.map((text) => [' '.repeat(INDENT), text]),
  ];
}
