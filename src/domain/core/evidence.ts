import type { Pod } from '../../api/core/objects.js';
import { quoted } from './pod-cause.js';
import { containerStatuses } from './pod.js';

/** How a container of one of these pods has last failed, to be kept before the pods go. */
export function evidenceIn(pods: Pod[]): string | undefined {
  for (const pod of pods) {
    for (const { name, state, lastState } of containerStatuses(pod)) {
      const { exitCode, reason, message } = state?.terminated ?? lastState?.terminated ?? {};
      if (!exitCode) continue;
      const why = reason && reason !== 'Error' ? ` (${reason})` : '';
      const said = message?.trim() && !mayBeLogs(pod, name) ? `: ${quoted(message)}` : '';
      return `container ${name} of pod ${pod.metadata.name} exited with ${exitCode}${why}${said}`;
    }
  }
  return undefined;
}

/** Logs may hold secrets, and the kubelet puts them in place of a message where the container asks for that. */
function mayBeLogs({ spec }: Pod, container: string): boolean {
  return [...spec.containers, ...(spec.initContainers ?? [])].some(
    ({ name, terminationMessagePolicy }) =>
      name === container && terminationMessagePolicy === 'FallbackToLogsOnError',
  );
}
