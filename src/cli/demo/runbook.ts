import { approvals } from '../../api/approval/wire.js';
import { clusters } from '../../api/ops-request/kubeblocks.js';
import { runbookRuns } from '../../api/runbook-run/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { runbookRun } from '../../domain/runbook-run/lifecycle.js';
import { WAITING_FOR_APPROVAL } from '../../domain/runbook-run/status.js';
import { whoAmI } from '../../kube/who-am-i.js';
import { allPodsOn, endOf, type Example } from './example.js';

export const runbookExamples: Example[] = [
  {
    title: 'A runbook: get an approval, upgrade a database, release its application',
    async run(stage) {
      const { kube, namespace } = stage;
      const ledger = { namespace, name: 'ledger' };
      await stage.apply('first-runbook/app.yaml');
      await stage.apply('first-runbook/runbook.yaml');
      await stage.until(
        'the Cluster to run',
        async () => (await kube.get(clusters, ledger)).status?.phase === 'Running',
      );
      const run = await stage.apply('first-runbook/run.yaml');
      await stage.until(
        'the run to ask',
        async () =>
          currentCondition(await kube.get(runbookRuns, run.metadata))?.reason === WAITING_FOR_APPROVAL,
      );

      const { name, uid } = run.metadata;
      const by = (await whoAmI(kube))?.username ?? '';
      stage.say(`We approve it as ${by}, as \`sandglass approve run/${name}\` would.`);
      await kube.create(approvals, {
        metadata: { namespace, name },
        spec: { run: name, runUID: uid, step: 'sign-off', decision: 'Approve', by },
      });

      const { status } = await endOf(stage, runbookRun, run);
      stage.expect('the run succeeded', status?.outcome === 'Succeeded');
      const { spec } = await kube.get(clusters, ledger);
      stage.expect('the database is on 1.37.0', spec.componentSpecs?.[0]?.serviceVersion === '1.37.0');
      stage.expect('both pods run the new image', await allPodsOn(stage, 'billing', 2, 'busybox:1.37'));
    },
  },
];
