import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import type { Finding } from '../../src/cli/doctor/check.js';
import { leases } from '../../src/kube/lease.js';
import { withoutUserSettings } from '../../src/sandbox/process/environment.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { whenReady } from '../../src/sandbox/sandglass.js';
import { type Manifest, manifestsIn, rightsOf } from '../install/manifests.js';
import { ROOT, run } from '../install/support.js';
import { simulatedCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { toys } from './toy/api/toy/wire.js';

const TOY = join(ROOT, 'test/kinds/toy');
const LIST = 'kinds/index.ts';
const COPIED = ['src', 'dist', 'deploy', 'scripts', 'package.json', 'tsconfig.json', '.prettierrc.json'];

/** Makes `copy` the package with the toy's files and its line, built and with its manifests rendered. */
async function addToy(copy: string): Promise<void> {
  for (const path of COPIED) await cp(join(ROOT, path), join(copy, path), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  await cp(TOY, join(copy, 'src'), { recursive: true, force: false, errorOnExist: true });
  const list = join(copy, 'src', LIST);
  await writeFile(list, (await readFile(list, 'utf8')).replace('\n];', "\n  import('./toy.js'),\n];"));

  // Only what has changed, since `tsc` would take a minute.
  const files = (await readdir(TOY, { recursive: true })).filter((file) => file.endsWith('.ts'));
  const compilerOptions = { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.ESNext };
  for (const file of [...files, LIST]) {
    const { outputText } = ts.transpileModule(await readFile(join(copy, 'src', file), 'utf8'), {
      compilerOptions,
    });
    await mkdir(dirname(join(copy, 'dist', file)), { recursive: true });
    await writeFile(join(copy, 'dist', file.replace(/ts$/, 'js')), outputText);
  }
  await Promise.all([
    run(process.execPath, ['scripts/finish-build.js'], { cwd: copy }),
    run(process.execPath, ['--import=tsx', 'scripts/render-manifests.ts'], { cwd: copy }),
  ]);
}

describe('a kind that is only its own files and one line', () => {
  let fixture: Fixture;
  let program: string;
  let manifests: Manifest[];

  /** Resolves to what it prints, whatever its exit code. */
  function sandglass(line: string): Promise<string> {
    const { kubeconfig, temporal } = fixture.sandbox;
    const env = {
      ...withoutUserSettings(process.env),
      KUBECONFIG: kubeconfig,
      TEMPORAL_ADDRESS: temporal.address,
      TEMPORAL_CONFIG_FILE: '/dev/null',
    };
    return new Promise((resolve) => {
      execFile(process.execPath, [program, ...line.split(' ')], { env }, (_, stdout, stderr) =>
        resolve(stdout + stderr),
      );
    });
  }

  async function doctor(flags: string): Promise<string> {
    const findings = JSON.parse(await sandglass(`doctor ${flags} -o json`)) as Finding[];
    return findings.map(({ check, result, message }) => `${check} ${result} ${message}`).join('\n');
  }

  before(async () => {
    fixture = await new Fixture(await simulatedCluster(), 'toy').open();
    const { sandbox } = fixture;
    const copy = await mkdtemp(join(tmpdir(), 'sandglass-toy-'));
    fixture.defer(() => rm(copy, { recursive: true }));
    await addToy(copy);
    program = join(copy, 'dist/cli/main.js');

    const chart = ['template', 'toy', join(copy, 'deploy/chart'), '--namespace=toy'];
    const values = ['temporal.address=temporal.invalid:7233', 'kinds={Toy}', 'crds.apply=false'];
    manifests = manifestsIn(
      await run(await findProgram('helm'), [...chart, ...values.map((each) => `--set=${each}`)]),
    );
    await sandbox.apply(manifests.filter(({ kind }) => /Role|ServiceAccount/.test(kind)));
    assert.match(await sandglass('crds --apply --kinds toy'), /^toys\.sandglass\.dev: /);
    fixture.defer(async () => {
      for (const { metadata } of await fixture.list(leases)) await fixture.kube.delete(leases, metadata);
    });

    const args = [program, 'operator', '--kinds=toy', '--installation=toy'];
    const env = { KUBECONFIG: await sandbox.kubeconfigFor('toy', 'toy-operator') };
    await whenReady('the operator', fixture.keep(sandbox.spawn('operator', process.execPath, args, { env })));
    await fixture.kube.create(toys, {
      metadata: { namespace: 'toy', name: 'duck' },
      spec: { sound: 'quack' },
    });
    await fixture.until(toys, 'duck', 'to be played', ({ status }) => status?.played === 'quack');
  });
  after(() => fixture.close());

  it('gets only its own rights, and the proof of its author', () => {
    assert.deepEqual(
      rightsOf(manifests, 'operator').filter(
        (right) => !/events|leases|namespaces|admission|admit/.test(right),
      ),
      ['get toys', 'list toys', 'patch toys', 'patch toys/status', 'watch toys'].map(
        (each) => `${each}.sandglass.dev`,
      ),
    );
    const policies = manifests.filter(({ kind }) => kind.endsWith('AdmissionPolicy'));
    assert.deepEqual(
      policies.map((each) => JSON.stringify(each).includes('"toys"')),
      [true, true, true, true],
    );
  });

  it('is shown by list and by status', async () => {
    assert.match(await sandglass('list -n toy'), /^ty\/duck +Toy\/duck +Succeeded/m);
    assert.match(await sandglass('status ty/duck -n toy'), /Play quack[^]*Heard.*quack/);
  });

  it('is completed', async () => {
    assert.equal(await sandglass('__complete -- list t'), 'ty\n');
    assert.equal(await sandglass('__complete -- status -n toy ty/'), 'ty/duck\n');
  });

  it('is checked by doctor', async () => {
    const said = await doctor('--installation toy');
    assert.match(said, /^CRDs ok .*\bToy$/m);
    assert.match(said, /^Operator ok toy-\S+ serves Toy in/m);
    assert.match(said, /^Permissions ok \S+toy-operator has all/m);
    assert.match(said, /^Toys ok 1 in the box/m);
    assert.match(
      await doctor('--uninstall'),
      /^Stranded failed Toy toy\/duck has the finalizer sandglass\.dev\/toy$/m,
    );
  });

  it('fails doctor once one of its rights is gone', async () => {
    const role = manifests.find(({ kind }) => kind === 'ClusterRole')!;
    await fixture.sandbox.apply([
      { ...role, rules: role.rules!.filter(({ resources }) => !resources!.includes('toys/status')) },
    ]);
    await passes('the API server to drop the right', async () =>
      assert.match(
        await doctor('--installation toy'),
        /^Permissions failed .* may not: patch toys\/status$/m,
      ),
    );
  });
});
