import { loadParts } from '../../kinds/descriptor.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import { ExitCode } from '../exit-code.js';
import { Session, type UserOptions } from '../session.js';
import { printData } from '../terminal/data.js';
import { columnsOf, type Line, print, type Tone, wrap } from '../terminal/text.js';
import { type Check, type CheckResult, failed, type Finding, ok, type Operator, skipped } from './check.js';
import { checkKinds, checkOperators, findOperators } from './cluster.js';
import { checkConflictingOwners } from './conflicting-owners.js';
import { checkPermissions } from './permissions.js';
import { checkPolicies } from './policies.js';
import { checkStranded } from './stranded.js';
import { checkTemporal } from './temporal.js';

const MARKS: Record<Finding['result'], { text: string; tone: Tone }> = {
  ok: { text: 'ok   ', tone: 'good' },
  skipped: { text: '-    ', tone: 'dim' },
  warning: { text: 'WARN ', tone: 'warn' },
  failed: { text: 'FAIL ', tone: 'bad' },
};
const INDENT = 18;
const NO_OPERATOR = 'not checked, since no running operator says what it serves';

interface DoctorOptions extends UserOptions {
  uninstall?: boolean;
  installation?: string;
}

export async function doctor(options: DoctorOptions): Promise<number> {
  const { kube } = await Session.open(options);
  const findings: Finding[] = [];
  const run = async (check: string, examine: () => Promise<CheckResult[]>): Promise<boolean> => {
    const results = await examine().catch((error: unknown) => [
      hasReason(error, 'Forbidden') && !options.uninstall
        ? skipped(`you may not look: ${messageOf(error)}`)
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
    let operators: Operator[] = [];
    await run('CRDs', () => checkKinds(kube));
    await run('Operator', async () => {
      const found = await findOperators(kube, options.installation);
      operators = found.filter(({ isAlive }) => isAlive);
      return checkOperators(found);
    });
    const ofOperators = (examine: Check) => (): Promise<CheckResult[]> =>
      operators.length > 0 ? examine(kube, operators) : Promise.resolve([skipped(NO_OPERATOR)]);
    await run('Permissions', ofOperators(checkPermissions));
    await run('Policies', () => checkPolicies(kube, operators));
    await run('Temporal', () => checkTemporal(operators));
    for (const { checks = {} } of await loadParts(DESCRIPTORS, (kind) => kind.doctor?.()))
      for (const [title, check] of Object.entries(checks)) await run(title, ofOperators(check));
    await run('Rivals', ofOperators(checkConflictingOwners));
  }

  if (options.output) printData(findings, options.output);
  return findings.some(({ result }) => result === 'failed') ? ExitCode.requestFailed : ExitCode.done;
}

function linesOf({ check, result, message, fix }: Finding): Line[] {
  const room = columnsOf(process.stdout) - INDENT - 1;
  const [first = '', ...rest] = [...wrap(message, room), ...(fix ? wrap(`Fix: ${fix}`, room) : [])];
  return [
    [MARKS[result], check.padEnd(INDENT - 5), first],
    ...rest.map((text) => [' '.repeat(INDENT), text]),
  ];
}
