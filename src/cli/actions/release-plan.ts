import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { counted } from '../../api/core/words.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { draftProblem, draftRelease, type Terms } from '../../domain/batch-release/draft.js';
import { readTraffic } from '../../domain/traffic/spec.js';
import { changeTo, containersOf } from '../../domain/workloads/images.js';
import type { Manifest } from '../../kube/client.js';
import type { FollowOptions } from '../follow.js';
import { checkName, type Session } from '../session.js';

// What the flags of `release` ask for. All of it is checked before anything is written.

export interface ReleaseOptions extends FollowOptions, Terms {
  image: string[];
  service?: string;
  route?: string[];
  weights?: number[];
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
  if (options.rollback && !options.deadline)
    throw new Error('--rollback needs --deadline, which says when a batch has failed');

  const change = changeTo(workload, imagesFor(workload, options));
  const draft = draftRelease(
    { apiVersion, kind, name },
    { ...options, change, traffic: trafficFor(options) },
  );
  const problem = draftProblem(draft, FLAGS);
  if (problem) throw new Error(problem);
  return session.manifest(batchReleases, name, { spec: draft.spec }, draft.annotations);
}
