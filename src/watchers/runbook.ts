import { runbookRuns } from '../api/runbook-run/wire.js';
import { type Runbook, runbooks } from '../api/runbook/wire.js';
import { runbook } from '../domain/runbook/lifecycle.js';
import { AT_ONCE, objectKey, route, type Routes } from './routes.js';

export const runbookRoutes: Routes<Runbook> = {
  kind: runbook,
  project: ({ metadata: { namespace, name, generation } }) => ({
    keys: [objectKey(runbooks.kind, namespace, name)],
    fields: generation,
  }),
  related: [
    route(runbookRuns, AT_ONCE, ({ metadata, spec, status }) =>
      status?.outcome
        ? { keys: [objectKey(runbooks.kind, metadata.namespace, spec.runbook)], fields: {} }
        : undefined,
    ),
  ],
};
