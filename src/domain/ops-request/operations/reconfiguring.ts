import { controllerOf } from '../../../api/core/meta.js';
import { type Parameter, parameters } from '../../../api/ops-request/kubeblocks.js';
import { Label, opsRequests } from '../../../api/ops-request/wire.js';
import { quoted } from '../../core/pod-cause.js';
import type { Scene } from '../scene.js';
import { failed, refused } from '../status.js';
import { checkNameFitsLabel } from './created.js';
import { namedIn, type Operation, UP } from './operation.js';

/** KubeBlocks' parameters controller validates, renders and reloads. We ask it with a Parameter. */
export const reconfiguring: Operation = {
  field: 'reconfigures',
  startCondition: { type: 'Reconfigure', reason: 'ReconfigureStarted' },
  lane: 'cluster',
  clusterPhases: [...UP, 'Updating'],
  components: (orders) => namedIn('reconfigures', orders.reconfigures),

  check: (scene) =>
    componentParameters(scene).length === 0
      ? refused('spec.reconfigures sets no parameters')
      : checkNameFitsLabel(scene),

  async checkAtTurn(scene) {
    // KubeBlocks would wait for its pods, and the Start that brings them would wait behind this request.
    const stopped = namedIn('reconfigures', scene.orders.reconfigures).find(
      ({ name }) => scene.target(name).spec.stop,
    );
    if (stopped) return refused(`${stopped.field}: ${stopped.name} is stopped. Start it first`);
    const clash = await nameClash(scene);
    return clash === undefined ? undefined : refused(clash);
  },

  async write(scene) {
    const { name, uid } = scene.request.metadata;
    const clash = await nameClash(scene);
    if (clash !== undefined) return { ending: failed(clash) };
    const existing = await scene.find(parameters, name);
    if (existing && controllerOf(existing)?.uid === uid) return {};
    // The garbage collector is about to take the one that an earlier request of this name made.
    if (existing) return { waitingFor: `an earlier Parameter ${name} to go` };

    const labels = { [Label.cluster]: scene.clusterName, [Label.opsName]: name };
    const manifest = {
      metadata: { namespace: scene.namespace, name, labels, ownerReferences: scene.ownerReferences },
      spec: { clusterName: scene.clusterName, componentParameters: componentParameters(scene) },
    };
    return { changes: [{ do: 'create', resource: parameters, manifest }] };
  },

  async track(scene) {
    const { name, uid } = scene.request.metadata;
    const parameter = await scene.find(parameters, name);
    if (!parameter || controllerOf(parameter)?.uid !== uid)
      return { verdict: { failure: `Parameter ${name} is gone` } };
    const { phase, message } = parameter.status ?? {};
    if (phase === 'Finished') return { verdict: {} };
    if (phase !== 'MergeFailed' && phase !== 'FailedAndPause') {
      const waitingFor = `Parameter ${name}${message ? `: ${quoted(message)}` : ''}`;
      return { waitingFor, awaitedObject: `Parameter/${name}` };
    }
    return { verdict: { failure: `Parameter ${name} is ${phase}: ${message ?? ''}` } };
  },
};

async function nameClash(scene: Scene): Promise<string | undefined> {
  const { name } = scene.request.metadata;
  const existing = await scene.find(parameters, name);
  const owner = existing && controllerOf(existing);
  if (!existing || (owner?.kind === opsRequests.kind && owner.name === name)) return undefined;
  return `metadata.name: a Parameter named ${name} exists, and is not this request's`;
}

function componentParameters({ orders }: Scene): Parameter['spec']['componentParameters'] {
  return (orders.reconfigures ?? []).flatMap(({ componentName, parameters: pairs = [] }) =>
    pairs.length === 0
      ? []
      : {
          componentName,
          parameters: Object.fromEntries(pairs.map(({ key, value }) => [key, value ?? null])),
        },
  );
}
