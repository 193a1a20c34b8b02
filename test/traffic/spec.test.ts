import assert from 'node:assert/strict';
import { type BatchRelease, Control } from '../../src/api/batch-release/wire.js';
import type { CronJob, Job } from '../../src/api/core/objects.js';
import { jobFrom } from '../../src/domain/core/cron-job.js';
import { readTraffic } from '../../src/domain/traffic/spec.js';

function read(text: string) {
  const batches = [{ canaryReplicas: 1 }, { canaryReplicas: 2 }];
  const release = {
    metadata: { annotations: { [Control.traffic]: text } },
    spec: { releasePlan: { batches } },
  };
  return readTraffic(release as unknown as BatchRelease);
}

const LEAST = 'service: shop\nroutes: [{name: shop}]\n';

describe('the annotation for traffic', () => {
  const expected = {
    service: 'shop',
    routes: [{ kind: 'HTTPRoute', name: 'shop' }],
    weights: [0, 50],
    propagationMs: 10_000,
    matches: [{ headers: [{ name: 'x-canary', value: 'true' }] }],
  };
  const yaml =
    'service: shop\nroutes:\n- {kind: httproute, name: shop}\n- name: shop\nweights: [0, 50 %]\nmatch:\n- headers: [{name: x-canary, value: true}]\n';
  const { matches: match, service, routes, weights } = expected;
  const forms = {
    JSON: JSON.stringify({ service, routes, weights, match }),
    'JSON indented by tabs': JSON.stringify({ service, routes, weights, match }, null, '\t'),
    YAML: yaml,
    'YAML from Windows': `\uFEFF${yaml.replaceAll('\n', '\r\n')}`,
  };
  for (const [form, text] of Object.entries(forms))
    it(`is read as ${form}`, () => assert.deepEqual(read(text), expected));

  it('is absent when blank', () => assert.equal(read(' \n'), undefined));

  const refused: [string, RegExp][] = [
    ['{service: shop', /is neither JSON nor YAML/],
    ['shop', /traffic: .*expected object/],
    ['service: shop', /traffic\.routes: /],
    ['service: shop\nroute: [{name: shop}]', /Unrecognized key: "route"/],
    ['service: shop\nroutes: [{kind: Ingress, name: shop}]', /traffic\.routes\[0\]\.kind is "Ingress"/],
    ['service: ../shop\nroutes: [{name: shop}]', /traffic\.service: /],
    [`${LEAST}weights: [10]`, /traffic\.weights is .* one for each of the 2 batches/],
    [`${LEAST}weights: [10, 101]`, /traffic\.weights\[1\] is "101"/],
    [`${LEAST}weights: [0.5, 10]`, /traffic\.weights\[0\] is "0.5"/],
    [`${LEAST}propagation: 10`, /traffic\.propagation is "10"; expected a duration/],
    [`${LEAST}match: [{headers: []}]`, /traffic\.match\[0\]\.headers: /],
    [`${LEAST}#${'x'.repeat(20_000)}`, /the limit is 16384/],
  ];
  for (const [text, message] of refused)
    it(`is refused as ${String(message)}`, () => {
      assert.equal((read(text) as { reason: string }).reason, 'InvalidPlan');
      assert.match((read(text) as { message: string }).message, message);
    });
});

describe("a Job from a CronJob's template", () => {
  it('gets each variable as text, before its own, and outlives its TTL', () => {
    const env = [
      { name: 'URL', value: 'http://$(HOST)' },
      { name: 'HOST', value: 'default' },
    ];
    const spec = { ttlSecondsAfterFinished: 0, template: { spec: { containers: [{ name: 'test', env }] } } };
    const change = jobFrom(
      { spec: { jobTemplate: { spec } } } as CronJob,
      { name: 'job' },
      { HOST: '$(TOKEN) $$' },
    );
    const job = (change as unknown as { manifest: Job }).manifest;
    assert.deepEqual(job.spec.template.spec!.containers[0]!.env, [
      { name: 'HOST', value: '$$(TOKEN) $$$$' },
      env[0],
    ]);
    assert.equal(job.spec.ttlSecondsAfterFinished, undefined);
  });
});
