import type { ReleasePlan } from './wire.js';

/** The plan as Go marshals it. A Rollout hashes the same text and waits for a match, so it must be exact. */
export function planJson(plan: Partial<ReleasePlan> = {}): string {
  const patch = plan.patchPodTemplateMetadata;
  const json = structJson({
    batches: JSON.stringify(plan.batches?.map(({ canaryReplicas }) => ({ canaryReplicas })) ?? null),
    batchPartition: JSON.stringify(plan.batchPartition),
    rolloutID: nonEmpty(plan.rolloutID),
    failureThreshold: JSON.stringify(plan.failureThreshold),
    finalizingPolicy: nonEmpty(plan.finalizingPolicy),
    patchPodTemplateMetadata:
      patch && structJson({ annotations: mapJson(patch.annotations), labels: mapJson(patch.labels) }),
    rollingStyle: nonEmpty(plan.rollingStyle),
    enableExtraWorkloadForCanary: JSON.stringify(plan.enableExtraWorkloadForCanary ?? false),
  });
  return json.replace(
    /[<>&\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** From the JSON of each field. One with none is left out. */
function structJson(fields: Record<string, string | undefined>): string {
  const written = Object.entries(fields).flatMap(([key, json]) => (json ? `"${key}":${json}` : []));
  return `{${written.join(',')}}`;
}

/** The keys are listed, because JavaScript would move those that look like numbers to the front. */
function mapJson(map: Record<string, string> = {}): string | undefined {
  const keys = Object.keys(map).sort();
  return keys.length > 0 ? JSON.stringify(map, keys) : undefined;
}

function nonEmpty(text: string | undefined): string | undefined {
  return text ? JSON.stringify(text) : undefined;
}
