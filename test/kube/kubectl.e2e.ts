import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { withoutUserSettings } from '../../src/sandbox/process/environment.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { testKubeconfigs } from './kubeconfigs.js';

describe('kubectl does as we do with', () => {
  testKubeconfigs(async (variables, { directory, port }) => {
    // Where it finds no server in the files, it would turn to port 8080.
    const own = { HOME: directory, KUBERNETES_MASTER: `https://127.0.0.1:${port}` };
    const env = { ...withoutUserSettings(process.env), ...own, ...variables };
    const { stdout } = await promisify(execFile)(await findProgram('kubectl'), ['get', '--raw', '/'], {
      env,
    });
    return JSON.parse(stdout) as unknown;
  });
});
