import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { WorkflowNotFoundError } from '@temporalio/client';
import { formatDuration, MINUTE, timestamp } from '../../api/core/time.js';
import { descriptionOf } from '../../api/description.js';
import { readMemo, requestRefOf, timelineUrl, workflowIdOf } from '../../api/request.js';
import { KubeError, messageOf } from '../../kube/errors.js';
import { describeTemporalError } from '../../temporal/runs.js';
import { ExitCode } from '../exit-code.js';
import {
  findRequest,
  isTarget,
  parseReference,
  type Reference,
  targetName,
  viewsNamed,
} from '../references.js';
import { Session } from '../session.js';
import { Archive, type ArchiveOptions, attributeOf, clusterIdOf, type RunInfo } from '../temporal/archive.js';
import { chartOf } from '../temporal/chart.js';
import { type Span, spansOf } from '../temporal/spans.js';
import { printData } from '../terminal/data.js';
import { columnsOf, type Line, print, printNote, widthOf, wrap } from '../terminal/text.js';
import type { KindView } from '../views/view.js';

type Requests = ReturnType<NonNullable<KindView['children']>>;

interface TimelineOptions extends ArchiveOptions {
  open?: boolean;
  temporalUiUrl?: string;
}

export async function timeline(words: string[], options: TimelineOptions): Promise<number> {
  const reference = parseReference(words);
  if (!isTarget(reference)) viewsNamed(reference.kind);
  const session = await Session.open(options);
  return Archive.use(async (archive) => {
    const retention = `Temporal keeps a closed run for ${formatDuration(archive.retentionMs)}`;
    const { workflowId, createdAt, change, requests } = await identify(
      session,
      archive,
      reference,
      options,
      retention,
    );
    const { runs, listProblem } = await allRuns(archive, workflowId);
    const [first, last] = [runs[0], runs.at(-1)];
    const isPastRetention = createdAt !== undefined && createdAt < Date.now() - archive.retentionMs;
    if (!first || !last) {
      throw new Error(
        isPastRetention
          ? `its timeline has passed retention: ${retention}`
          : `it has no workflow in Temporal's namespace ${archive.namespace}. Run sandglass doctor`,
      );
    }
    if (options.open) return open(archive, last, options);

    const spans = await spansOfRuns(archive, runs);
    const isCutOff = isPastRetention && first.startTime.getTime() - createdAt > MINUTE;
    const gap =
      listProblem ?? (isCutOff ? `Earlier runs may have passed retention: ${retention}` : undefined);
    const isPartial = gap !== undefined;
    if (options.output)
      printData(
        { workflowId, runs: runs.map(({ runId }) => runId), isPartial, spans, requests },
        options.output,
      );
    else
      print([
        ...headerOf(runs, first, last, change),
        ...(isPartial ? [[gap]] : []),
        ...chartOf(spans, Date.now(), columnsOf(process.stdout)),
        ...requestLines(requests),
      ]);
    return ExitCode.done;
  });
}

async function spansOfRuns({ client }: Archive, runs: RunInfo[]): Promise<Span[]> {
  const spans: Span[] = [];
  for (const { workflowId, runId, closeTime } of runs) {
    const handle = client.workflow.getHandle(workflowId, runId);
    const pending = closeTime ? [] : (await handle.describe()).raw.pendingActivities;
    spans.push(...spansOf(await handle.fetchHistory(), pending));
  }
  return spans;
}

/** By the object, or, once that is deleted, by the search attributes of the last request of that name or target. */
async function identify(
  session: Session,
  archive: Archive,
  reference: Reference,
  options: ArchiveOptions,
  retention: string,
): Promise<{ workflowId: string; createdAt?: number; change?: string; requests?: Requests }> {
  try {
    const [kindView, object] = await findRequest(session, reference);
    const { kind } = kindView;
    return {
      workflowId: workflowIdOf(requestRefOf(kind, object)),
      createdAt: Date.parse(object.metadata.creationTimestamp),
      change: kind.summarise(object).change,
      requests: kindView.children?.(object),
    };
  } catch (cause) {
    // The API server did not say that there is none.
    if (cause instanceof KubeError) throw cause;
    const resource = isTarget(reference) ? undefined : viewsNamed(reference.kind)[0]?.kind.resource;
    const runs = await archive.search({
      cluster: await clusterIdOf(session, options),
      namespace: resource?.namespaced === false ? undefined : session.namespace,
      ...(resource ? { kind: resource.kind, name: reference.name } : { target: targetName(reference) }),
    });
    const last = runs.at(-1);
    if (last) return { workflowId: last.workflowId };
    throw new Error(
      `${messageOf(cause)}. If it was deleted, its timeline has passed retention: ${retention}`,
      { cause },
    );
  }
}

/** A list lags behind, and its store may be down, so the latest run is also asked for by name. */
async function allRuns(
  archive: Archive,
  workflowId: string,
): Promise<{ runs: RunInfo[]; listProblem?: string }> {
  let listProblem: string | undefined;
  const listed = await archive.runsOf(workflowId).catch((error: unknown) => {
    listProblem = `Earlier runs may be missing, since Temporal cannot list them: ${describeTemporalError(error)}`;
    return [];
  });
  try {
    const latest = await archive.client.workflow.getHandle(workflowId).describe();
    return { runs: [...listed.filter(({ runId }) => runId !== latest.runId), latest], listProblem };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return { runs: [] };
    throw error;
  }
}

function headerOf(runs: RunInfo[], first: RunInfo, last: RunInfo, latestChange?: string): Line[] {
  const { title, change, by, reason } = descriptionOf(readMemo(first.memo));
  const story = [latestChange ?? change, by && `by ${by}`, reason].filter(Boolean).join(' · ');
  const [kind, ...names] = first.workflowId.split('/');
  const state = attributeOf(last, 'outcome') ?? attributeOf(last, 'phase') ?? last.status.name.toLowerCase();
  const subtitle = [
    title,
    timestamp(first.startTime.getTime()),
    state,
    runs.length > 1 && `${runs.length} runs`,
  ];
  return [
    [{ text: `${kind ?? ''}/${names.at(-2) ?? ''}`, tone: 'strong' }],
    [{ text: subtitle.filter(Boolean).join(' · '), tone: 'dim' }],
    ...(story ? wrap(story, columnsOf(process.stdout)).map((text) => [text]) : []),
  ];
}

function requestLines(requests: Requests = []): Line[] {
  if (requests.length === 0) return [];
  const width = Math.max(...requests.map(({ step }) => widthOf(step)));
  return [
    [{ text: 'Requests', tone: 'strong' }],
    ...requests.map(({ step, request }) => [`  ${step}${' '.repeat(width - widthOf(step))}  ${request}`]),
  ];
}

async function open({ namespace }: Archive, run: RunInfo, options: TimelineOptions): Promise<number> {
  const uiUrl = options.temporalUiUrl ?? readMemo(run.memo).uiUrl;
  if (!uiUrl || !/^https?:\/\//.test(uiUrl))
    throw new Error("the Temporal UI's address is not known. Pass --temporal-ui-url");
  const url = timelineUrl(uiUrl, namespace, run.workflowId, run.runId);
  print([[url]]);
  const opener = process.env.BROWSER ?? (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const child = spawn(opener, [url], { stdio: 'ignore', detached: true });
  child.unref();
  await once(child, 'spawn').catch(() =>
    printNote(`No browser could be started with ${opener}. Open that address yourself`),
  );
  return ExitCode.done;
}
