import { refOf } from '../../../src/api/core/meta.js';
import { staticPodMonitors } from '../../../src/api/static-pods/wire.js';
import { CRASHING, failing, HEALTHY, monitored } from '../../static-pods/fixture.js';
import { Fixture } from '../../support/fixture.js';
import { record } from '../recorder.js';

await record('static-pods', {
  deleted: {
    async play(sandbox, namespace) {
      const fixture = await new Fixture(sandbox, namespace).open();
      const { pod, monitor } = await monitored(fixture, 'web', { a: { state: CRASHING } });
      await monitor.becomes(failing(pod.crashLine('a')));
      await pod.put('a');
      await monitor.becomes(HEALTHY);
      await sandbox.kube.delete(staticPodMonitors, refOf(monitor.created));
      return monitor.created;
    },
  },
  missing: {
    async play(sandbox, namespace) {
      const fixture = await new Fixture(sandbox, namespace).open();
      const { monitor } = await monitored(fixture, 'db', { a: undefined }, { missingPodGraceSeconds: 3 });
      return monitor.created;
    },
    openAt: 'Degraded: pods "db-db.a" not found',
  },
});
