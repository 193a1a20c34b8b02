import assert from 'node:assert/strict';
import { type BatchRelease, batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { deployments } from '../../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { delay } from '../../src/cli/actions/release-interim.js';
import { releaseFor, type ReleaseOptions, trafficMisfit } from '../../src/cli/actions/release-plan.js';
import type { Operator } from '../../src/cli/doctor/check.js';
import type { Scope } from '../../src/cli/doctor/scope.js';
import { checkTraffic } from '../../src/cli/doctor/traffic.js';
import { createProgram } from '../../src/cli/program.js';
import type { Session } from '../../src/cli/session.js';
import { readTraffic } from '../../src/domain/traffic/spec.js';

const ROUTED = '--style Canary --service shop --route shop';

/** The release that `sandglass release` would create. */
async function releaseWith(flags: string): Promise<BatchRelease> {
  const command = createProgram(() => undefined).commands.find((each) => each.name() === 'release')!;
  command.parseOptions(`--image shop:2 ${flags}`.trim().split(' '));
  const session = {
    manifest: (_: ApiResource, name: string, body: object, annotations: object) => ({
      metadata: { namespace: 'team', name, annotations },
      ...body,
    }),
  } as unknown as Session;
  const template = { spec: { containers: [{ name: 'app', image: 'shop:1' }] } };
  const workload = { metadata: { name: 'shop' }, spec: { template } } as unknown as KubeObject;
  return (await releaseFor(session, deployments, workload, command.opts<ReleaseOptions>())) as BatchRelease;
}

describe('the flags of `release` for traffic', () => {
  it('become what the operator reads', async () => {
    const release = await releaseWith(`${ROUTED} --route grpcroute/rpc --weights 0,10%,50 --smoke-tests a,b`);
    assert.deepEqual(readTraffic(release), {
      service: 'shop',
      routes: [
        { kind: 'GRPCRoute', name: 'rpc' },
        { kind: 'HTTPRoute', name: 'shop' },
      ],
      weights: [0, 10, 50],
      propagationMs: 10_000,
      matches: undefined,
    });
    assert.equal(release.metadata.annotations?.[Control.smokeTests], 'a,b');
  });

  const wrong: [string, RegExp][] = [
    ['--style Canary --weights 1,2,3', /needs both --service and --route/],
    ['--style Canary --smoke-tests a', /needs both --service and --route/],
    ['--style Canary --service shop', /needs both --service and --route/],
    ['--service shop --route shop', /--service needs --style Canary or BlueGreen/],
    [`${ROUTED} --weights 10,50`, /--weights is .*; expected one for each of the 3 batches/],
    [`${ROUTED} --weights 10,50,101`, /--weights.*from 0 to 100/],
    [`${ROUTED} --weights 0.5,,1`, /--weights.*from 0 to 100/],
    [`${ROUTED} --route ingress/shop`, /--route.*grpcroute\/NAME/],
    [`${ROUTED} --smoke-tests A_`, /--smoke-tests is "A_"/],
  ];
  for (const [flags, naming] of wrong)
    it(`refuse ${flags}`, () => assert.rejects(releaseWith(flags), naming));

  it('give the empty batch of an interim plan no requests', async () => {
    const release = await releaseWith(`${ROUTED} --weights 1,10,50`);
    delay(release);
    const traffic = readTraffic(release);
    assert.deepEqual(traffic && 'weights' in traffic && traffic.weights, [0, 1, 10, 50]);
  });

  const weighted = `${ROUTED} --weights 1,10,50`;
  const takeOvers: [open: string, wanted: string, misfit: RegExp][] = [
    [weighted, weighted, /^none$/],
    [weighted, '--batches 1,2,3', /^none$/],
    [ROUTED, '--batches 1,2', /^none$/],
    [weighted, '--batches 1,2', /has 3 weights/],
    [weighted, `${ROUTED} --weights 5,10,50`, /another sandglass.dev\/traffic/],
    ['--style Canary', ROUTED, /another sandglass.dev\/traffic/],
    [ROUTED, `${ROUTED} --smoke-tests a`, /another sandglass.dev\/smoke-tests/],
  ];
  for (const [open, wanted, misfit] of takeOvers)
    it(`find ${String(misfit)} against taking ${open} over with ${wanted}`, async () => {
      assert.match(trafficMisfit(await releaseWith(open), await releaseWith(wanted)) ?? 'none', misfit);
    });
});

describe('doctor, of a release with traffic', () => {
  const cases: [flags: string, operators: Partial<Operator>[] | undefined, said: RegExp][] = [
    ['', [{}], /^$/],
    [ROUTED, [{ traffic: true }], /^ok .* release team\/shop$/],
    [ROUTED, [{}], /^failed no running operator routes the traffic of release team\/shop$/],
    [ROUTED, [{ namespaces: ['team'] }, { traffic: true, namespaces: ['other'] }], /^failed/],
    [ROUTED, undefined, /^skipped not checked/],
  ];
  for (const [flags, operators, said] of cases)
    it(`says ${String(said)} with the operators ${JSON.stringify(operators)}`, async () => {
      const release = await releaseWith(flags);
      const scope = {
        list: (resource: ApiResource, matters: (object: KubeObject) => boolean) =>
          resource === batchReleases ? [release].filter(matters) : [],
      } as unknown as Scope;
      const results = await checkTraffic(scope, operators as Operator[] | undefined);
      assert.match(results.map(({ result, message }) => `${result} ${message}`).join(), said);
    });
});
