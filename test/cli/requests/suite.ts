import { startKruiseStandIn } from '../../stand-ins/kruise/manager.js';
import { startAgent, startOperator } from '../../../src/sandbox/sandglass.js';
import { Workbench as Releases } from '../../batch-release/fixture/workbench.js';
import { Workbench as Restarts } from '../../container-recreate/workbench.js';
import { standInBackend } from '../../ops-request/fixture/stand-in.js';
import { Workbench as Operations } from '../../ops-request/fixture/workbench.js';
import { User } from './user.js';

export type Suite = Awaited<ReturnType<typeof openSuite>>;

/** A namespace for each kind under one operator, and one without. No user has rights outside its own. */
export async function openSuite(context: Mocha.Context) {
  const backend = await standInBackend(context, ['cli-operations']);
  const { sandbox } = backend;
  const kruise = await startKruiseStandIn(sandbox);
  const agents = await Promise.all(sandbox.simulated.map((node) => startAgent(sandbox, node)));
  const staffed = async <B extends { namespace: string }>(opening: Promise<B>) => {
    const bench = await opening;
    return { bench, user: await User.confinedTo(sandbox, bench.namespace) };
  };
  const [releases, restarts, operations, unserved] = await Promise.all([
    staffed(Releases.open(sandbox, 'cli-releases')),
    staffed(Restarts.open(sandbox, 'cli-restarts')),
    staffed<Operations>(Operations.open(backend, 'cli-operations')),
    staffed(Releases.open(sandbox, 'cli-unserved')),
  ]);
  const served = [releases, restarts, operations].map(({ bench }) => bench.namespace).join(',');
  const kinds = 'BatchRelease,ContainerRecreateRequest,OpsRequest';
  const clear = async () => {
    await Promise.all([releases, restarts, operations, unserved].map(({ bench }) => bench.close()));
    await Promise.all([kruise, backend, ...agents].map((each) => each.stop()));
  };
  const scope = ['--namespaces', served, '--installation', 'cli-requests', '--kinds', kinds];
  const operator = await startOperator(sandbox, { args: [...scope, '--kubeblocks', 'current'] }).catch(
    async (error: unknown) => {
      // Open watches would keep mocha from exiting.
      await clear();
      throw error;
    },
  );
  const close = async () => {
    await operator.stop('SIGKILL');
    await clear();
  };
  return { releases, restarts, operations, unserved, operator, close };
}
