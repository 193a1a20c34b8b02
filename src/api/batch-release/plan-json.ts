import type { ReleasePlan } from './wire.js';

/** The plan as Go marshals it. A Rollout hashes the same text and waits for a match, so it must be exact. */
export function planJson(plan: Partial<ReleasePlan> = {}): string {
  const patch = plan.patchPodTemplateMetadata;
  const json = objectJson([
    ['batches', JSON.stringify(plan.batches?.map(({ canaryReplicas }) => ({ canaryReplicas })) ?? null)],
    ['batchPartition', present(plan.batchPartition)],
    ['rolloutID', nonEmpty(plan.rolloutID)],
    ['failureThreshold', present(plan.failureThreshold)],
    ['finalizingPolicy', nonEmpty(plan.finalizingPolicy)],
    [
      'patchPodTemplateMetadata',
      patch &&
        objectJson([
          ['annotations', mapJson(patch.annotations)],
          ['labels', mapJson(patch.labels)],
        ]),
    ],
    ['rollingStyle', nonEmpty(plan.rollingStyle)],
    ['enableExtraWorkloadForCanary', present(plan.enableExtraWorkloadForCanary ?? false)],
  ]);
  return json.replace(
    /[<>&\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** By hand, because JavaScript would move keys that look like numbers to the front. */
function objectJson(members: [key: string, json: string | undefined][]): string {
  const written = members.flatMap(([key, json]) =>
    json === undefined ? [] : [`${JSON.stringify(key)}:${json}`],
  );
  return `{${written.join(',')}}`;
}

function mapJson(map: Record<string, string> = {}): string | undefined {
  const members = Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
  return members.length > 0 ? objectJson(members.map(([key, value]) => [key, present(value)])) : undefined;
}

function present(value: string | number | boolean | undefined): string | undefined {
  return value === undefined ? undefined : JSON.stringify(value);
}

function nonEmpty(text: string | undefined): string | undefined {
  return text ? present(text) : undefined;
}
