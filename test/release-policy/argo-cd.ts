import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import type { KubeObject } from '../../src/api/core/meta.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

/** Runs the shipped script in Lua 5.1, without the libraries that Argo CD withholds. */
export async function healthOf(object: KubeObject & { status?: object }): Promise<string> {
  const { data } = parse(await readFile(packageFile('deploy/argocd/health.yaml'), 'utf8')) as {
    data: Record<string, string>;
  };
  const key = `resource.customizations.health.${object.apiVersion!.split('/')[0]!}_${object.kind!}`;
  const program = `
    local check = assert(loadstring(${lua(data[key])}))
    io.write(setfenv(check, { obj = ${lua(object)}, ipairs = ipairs, pairs = pairs })().status)`;
  return (await promisify(execFile)('lua5.1', ['-e', program])).stdout;
}

function lua(value: unknown): string {
  if (value === undefined || value === null) return 'nil';
  if (Array.isArray(value)) return `{${value.map(lua).join()}}`;
  if (typeof value !== 'object') return JSON.stringify(value);
  const fields = Object.entries(value).map(([name, field]) => `[${lua(name)}]=${lua(field)}`);
  return `{${fields.join()}}`;
}
