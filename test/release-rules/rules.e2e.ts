import { namespaces } from '../../src/api/core/objects.js';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { installSandglass, startOperator } from '../../src/sandbox/sandglass.js';
import { installHold, KINDS, untilHoldIsInForce } from '../release-policy/fixture.js';
import { concurrently } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { atOnce } from './at-once.js';
import { badIsRejected } from './bad-is-rejected.js';
import { fixGetsThrough } from './fix-gets-through.js';
import { MetricsApi } from './metrics-api.js';
import { neverWorseOff } from './never-worse-off.js';
import { onlyByBatch } from './only-by-batch.js';
import { type Case, governed } from './subjects.js';
import { waitsNameCauses } from './waits-name-causes.js';

/** The admission policy is bound to the namespaces with this label. */
const ADMITTED = { admitted: 'true' };

// The control plane is its own, since it loses nodes and serves a metrics API.
describe('The rules of a release:', () => {
  let sandbox: Sandbox | undefined;
  let metrics: MetricsApi | undefined;

  async function fixtureWith(labels: Record<string, string>): Promise<Fixture> {
    const fixture = new Fixture(sandbox!);
    await fixture.kube.create(namespaces, { metadata: { name: fixture.namespace, labels } });
    return fixture;
  }

  before(async () => {
    sandbox = await startSandbox({ autoscalerSeconds: 1 });
    await installSandglass(sandbox);
    metrics = await MetricsApi.start(sandbox);
    await installHold(sandbox, ADMITTED);
    await (await fixtureWith(ADMITTED)).use(untilHoldIsInForce);
    await startOperator(sandbox, { args: KINDS });
  });
  after(async () => {
    metrics?.stop();
    await sandbox?.stop();
  });

  const test = concurrently(10);
  const rule: Case = (subject, title, body) =>
    test(`${subject.title}${subject.isAdmitted ? ', with admission' : ''}: ${title}`, async () => {
      const fixture = await fixtureWith(subject.isAdmitted ? ADMITTED : {});
      await fixture.use(() => body((options) => governed(fixture, subject, options), fixture));
    });

  // The longest waits come first, so that the rest runs beside them.
  describe('a bad version is rejected, and a good one is not:', () => badIsRejected(rule));
  describe('a workload is never worse off:', () => neverWorseOff(rule, () => metrics!));
  describe('no pod gets a version that no batch gave it:', () => onlyByBatch(rule));
  describe('a fix always gets through:', () => fixGetsThrough(rule));
  describe('going back, and forward, at once:', () => atOnce(rule));
  describe('every wait names its cause:', () => waitsNameCauses(rule));
});
