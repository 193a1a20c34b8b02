import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Download } from '../../src/sandbox/programs/catalog.js';
import { type FindOptions, findProgram } from '../../src/sandbox/programs/find.js';

const PROGRAM = '#!/bin/sh\necho released\n';
const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');

describe('sandbox programs', () => {
  let home: string;
  let server: Server;
  let files: Record<string, string | Buffer | (() => void)>;

  const installed = () => readdir(join(home, 'sandglass'));
  const putOnPath = (name: string, script: string) =>
    writeFile(join(home, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

  function find(options: FindOptions = {}, file = 'etcd', member?: string): Promise<string> {
    const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const download: Download = { url: `${base}/${file}`, checksumUrl: `${base}/sums`, member };
    return findProgram('etcd', {
      env: { PATH: join(home, 'bin'), XDG_CACHE_HOME: home },
      packages: [{ name: 'etcd', version: '1.2.3', programs: ['etcd'], release: () => [download] }],
      ...options,
    });
  }

  beforeEach(async () => {
    home = await mkdtemp(join(tmpdir(), 'programs-'));
    await mkdir(join(home, 'bin'));
    files = { '/etcd': PROGRAM, '/sums': sha256(PROGRAM) };
    server = createServer(({ url = '' }, response) => {
      const file = files[url];
      if (typeof file === 'function') response.write('the first half', file);
      else response.writeHead(file === undefined ? 404 : 200).end(file);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(async () => {
    server.close().closeAllConnections();
    await rm(home, { recursive: true });
  });

  it('prefers PATH', async () => {
    await putOnPath('etcd', '');
    assert.equal(await find(), join(home, 'bin', 'etcd'));
  });

  it('sends a Mac to Homebrew for etcd, which conda-forge lacks there, and to conda-forge for Kubernetes', async () => {
    const mac = { env: { PATH: join(home, 'bin'), XDG_CACHE_HOME: home }, platform: 'darwin' } as const;
    await assert.rejects(findProgram('etcd', mac), /Run `brew install etcd`/);
    await assert.rejects(findProgram('kube-apiserver', mac), /Run `brew install micromamba`/);
  });

  it('installs the pinned version from conda-forge', async () => {
    await putOnPath('conda', 'mkdir -p "$5/bin"; echo "$@" >"$5/bin/etcd"; chmod +x "$5/bin/etcd"');
    assert.match(await readFile(await find(), 'utf8'), /--channel conda-forge etcd=1\.2\.3\n/);
  });

  describe("from the maker's release", () => {
    before(function () {
      if (process.platform !== 'linux') this.skip();
    });

    it('downloads once, saying so, and then uses the cache', async () => {
      const lines: string[] = [];
      const path = await find({ report: (line) => lines.push(line) });
      assert.equal(execFileSync(path, { encoding: 'utf8' }), 'released\n');
      assert.match(lines.join('\n'), /^Installing etcd 1\.2\.3 .*\nDownloading http/);
      files = {};
      assert.equal(await find(), path);
    });

    it('takes the program out of an archive, checked against a list of checksums', async () => {
      await mkdir(join(home, 'release'));
      await writeFile(join(home, 'release', 'etcd'), PROGRAM);
      const archive = execFileSync('tar', ['-czf', '-', '-C', home, 'release']);
      files = { '/a.tgz': archive, '/sums': `${sha256('')}  other.tgz\n${sha256(archive)}  a.tgz\n` };
      assert.equal(await readFile(await find({}, 'a.tgz', 'release/etcd'), 'utf8'), PROGRAM);
    });

    it('downloads when conda fails', async () => {
      await putOnPath('micromamba', 'mkdir -p "$5/bin"; exit 1');
      assert.equal(await readFile(await find(), 'utf8'), PROGRAM);
    });

    it('refuses a file whose checksum differs', async () => {
      files['/etcd'] = 'something else';
      await assert.rejects(find(), /has SHA-256 \w+, but should have \w+/);
      assert.deepEqual(await installed(), []);
    });

    it('says what to install, and why each source failed', async () => {
      await putOnPath('mamba', 'echo no such package; exit 1');
      delete files['/etcd'];
      await assert.rejects(find(), /Put etcd 1\.2\.3 on PATH.*no such package.*\/etcd answered 404/s);
    });

    it('leaves nothing in the cache when interrupted', async () => {
      const abort = new AbortController();
      files['/etcd'] = () => abort.abort(new Error('interrupted'));
      await assert.rejects(find({ signal: abort.signal }), /^Error: interrupted$/);
      assert.deepEqual(await installed(), []);
    });

    it('lets two installs race', async () => {
      const [first, second] = await Promise.all([find(), find()]);
      assert.equal(first, second);
      assert.deepEqual(await installed(), ['etcd-1.2.3']);
    });
  });
});
