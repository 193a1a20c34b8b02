import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { customResourceDefinitions } from '../../src/api/crd.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { packageFile, PROGRAM } from '../../src/sandbox/sandglass.js';
import { sandglass } from '../cli/run.js';
import { User } from '../cli/user.js';
import { Fixture } from '../support/fixture.js';
import { Installation } from './installation.js';
import { afterCrash, withOperator } from './scenarios.js';
import { startTkeStandIn } from './tke-stand-in.js';

// In a sandbox of its own, since our CRDs and TKEStack's APIServices cannot be in one cluster.
describe("ImageNamespace, with TKEStack's API servers", () => {
  let tke: Installation;

  before(async () => {
    const sandbox = await startSandbox({ simulatedNodes: 0 });
    tke = new Installation(new Fixture(sandbox), true);
    tke.fixture.defer(() => sandbox.stop());
    await sandbox.apply(await readFile(packageFile('deploy/rbac.yaml'), 'utf8'));
    await tke.open();
    tke.fixture.defer(await startTkeStandIn(sandbox));
  });
  after(() => tke.fixture.close());

  it('an operator that was ready with neither API begins once both appear', async () => {
    await tke.available('first');
    assert.match(
      tke.operator!.output(),
      /imagenamespaces of \S+ are not installed[^]*watching imagenamespaces/,
    );
  });

  it("`sandglass doctor` warns of TKEStack's controller", async () => {
    await tke.available('examined');
    const { stdout } = await sandglass(
      ['doctor', '--installation', 'image-namespace'],
      new User(tke.fixture).env,
    );
    assert.match(stdout, /^WARN Rivals +TKEStack serves/m);
  });

  for (const group of [withOperator, afterCrash]) group((title, body) => it(title, () => body(tke)));

  it('`sandglass crds --apply` leaves a cluster with the aggregated APIs alone', async () => {
    const args = [PROGRAM, 'crds', '--apply', '--kinds', 'ImageNamespace'];
    const command = tke.sandbox.spawn('crds', process.execPath, args);
    await command.exited;
    assert.equal(command.output().match(/another API server serves its group/g)?.length, 2);
    assert.deepEqual(await tke.sandbox.kube.list(customResourceDefinitions), []);
  });
});
