import { type BatchRelease, batchReleases, Control, type Style } from '../../api/batch-release/wire.js';
import type { Amount } from '../../api/core/amount.js';
import type { PodTemplate } from '../../api/core/apps.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { Container } from '../../api/core/objects.js';
import { counted } from '../../api/core/words.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { readControls } from '../../domain/batch-release/controls.js';
import { statedTarget } from '../../domain/batch-release/target.js';
import { readTraffic } from '../../domain/traffic/spec.js';
import { compareImages, describeChange } from '../../domain/workloads/images.js';
import type { Manifest } from '../../kube/client.js';
import type { FollowOptions } from '../follow.js';
import { checkName, type Session } from '../session.js';

// What the flags of `release` ask for. All of it is checked before anything is written.

export interface ReleaseOptions extends FollowOptions {
  image: string[];
  batches: Amount[];
  style?: Style;
  soak?: string;
  deadline?: string;
  rollback?: boolean;
  manual?: boolean;
  service?: string;
  route?: string[];
  weights?: number[];
  smokeTests?: string;
}

/** By container. */
export type Images = Map<string, string>;

const FLAGS = {
  [`annotation ${Control.soak}`]: '--soak',
  [`annotation ${Control.batchDeadline}`]: '--deadline',
  [`annotation ${Control.smokeTests}`]: '--smoke-tests',
  [`annotation ${Control.traffic}: traffic.weights`]: '--weights',
  'spec.releasePlan.rollingStyle': '--style',
};

export function containersOf(workload: KubeObject): Container[] {
  const { containers = [], initContainers = [] } =
    (workload as KubeObject & { spec: { template: PodTemplate } }).spec.template.spec ?? {};
  return [...containers, ...initContainers];
}

export function imagesFor(workload: KubeObject, { image: entries }: ReleaseOptions): Images {
  const names = containersOf(workload).map(({ name }) => name);
  const images: Images = new Map();
  for (const entry of entries) {
    const [, name = names.length === 1 ? names[0] : undefined, image] =
      /^(?:([^=]*)=)?([^=\s]+)$/.exec(entry) ?? [];
    if (name === undefined || !image)
      throw new Error(
        `--image ${JSON.stringify(entry)}: expected CONTAINER=IMAGE, for one of: ${names.join(', ')}`,
      );
    checkName(workload.metadata.name, 'container', name, names);
    if (images.has(name)) throw new Error(`--image names container ${name} twice`);
    images.set(name, image);
  }
  return images;
}

export function hasImages(workload: KubeObject, images: Images): boolean {
  return containersOf(workload).every(({ name, image }) => (images.get(name) ?? image) === image);
}

function changeOf(workload: KubeObject, images: Images): string | undefined {
  const containers = containersOf(workload);
  const next = containers.map((each) => ({ ...each, image: images.get(each.name) ?? each.image }));
  if (hasImages(workload, images)) return undefined;
  return describeChange(compareImages({ spec: { containers } }, { spec: { containers: next } }));
}

/** As the annotation has it. */
export function trafficFor({
  service,
  route,
  weights,
  smokeTests,
  style,
}: Partial<ReleaseOptions>): string | undefined {
  if ((service ?? route ?? weights ?? smokeTests) === undefined) return undefined;
  if (!service || !route) throw new Error('moving requests by weight needs both --service and --route');
  if (style !== 'Canary' && style !== 'BlueGreen')
    throw new Error('--service needs --style Canary or BlueGreen');
  const routes = route.map((each) => each.split('/')).map(([kind, name]) => ({ kind, name }));
  return JSON.stringify({ service, routes, weights });
}

/** Why an open release cannot take this plan, as a predicate. Its traffic stays, since it may be in force. */
export function trafficMisfit(open: BatchRelease, wanted: BatchRelease): string | undefined {
  const differing = [Control.traffic, Control.smokeTests].find((key) => {
    const value = wanted.metadata.annotations?.[key];
    return value !== undefined && value !== open.metadata.annotations?.[key];
  });
  if (differing) return `is open with another ${differing}. Edit that annotation, and leave its flags out`;
  const traffic = readTraffic(open);
  const count = traffic && !isCondition(traffic) ? traffic.weights?.length : undefined;
  return count === undefined || count === wanted.spec?.releasePlan.batches?.length
    ? undefined
    : `has ${counted(count, 'weight')}, so --batches must have as many`;
}

export async function releaseFor(
  session: Session,
  { apiVersion, kind }: ApiResource,
  workload: KubeObject,
  options: ReleaseOptions,
): Promise<Manifest<BatchRelease>> {
  const { name } = workload.metadata;
  const amounts = options.batches;
  if (options.rollback && !options.deadline)
    throw new Error('--rollback needs --deadline, which says when a batch has failed');

  // After a last batch of 100% there is nothing left to approve.
  const gates = amounts.map((_, index) => index + 1).slice(0, amounts.at(-1) === '100%' ? -1 : undefined);
  const controls = {
    [Control.change]: changeOf(workload, imagesFor(workload, options)),
    [Control.soak]: options.soak,
    [Control.batchDeadline]: options.deadline,
    [Control.onFailure]: options.rollback ? 'Rollback' : undefined,
    [Control.approveAfter]: options.manual ? gates.join(',') : undefined,
    [Control.traffic]: trafficFor(options),
    [Control.smokeTests]: options.smokeTests,
  };
  const annotations = Object.fromEntries(
    Object.entries(controls).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
  const releasePlan = {
    batches: amounts.map((canaryReplicas) => ({ canaryReplicas })),
    rollingStyle: options.style,
    enableExtraWorkloadForCanary: options.style === 'Canary',
  };
  const manifest = await session.manifest(
    batchReleases,
    name,
    { spec: { workloadRef: { apiVersion, kind, name }, releasePlan } },
    annotations,
  );

  const draft = manifest as BatchRelease;
  const problem = [statedTarget(draft), readControls(draft, amounts.length)].find(isCondition);
  if (problem)
    throw new Error(
      Object.entries(FLAGS).reduce((text, [field, flag]) => text.replace(field, flag), problem.message),
    );
  return manifest;
}
