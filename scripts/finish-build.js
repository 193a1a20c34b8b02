// Runs after tsc: bundles the workflows ahead of time, and makes the program executable.
import { chmod, rename, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { DESCRIPTORS } from '../dist/kinds/index.js';

const dist = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

// A bundle cannot import lazily, so its entry is written out.
const folders = new Set([...DESCRIPTORS.map(({ workflow }) => workflow), 'notifications']);
const entry = [...folders].map((folder) => `export * from './${folder}/workflow.js';\n`);
await writeFile(dist('workflows/index.js'), entry.join(''));

const { code } = await bundleWorkflowCode({
  workflowsPath: dist('workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
// In one step, so that an operator that is starting never reads half a bundle.
const partial = dist(`workflow-bundle.${process.pid}.tmp`);
await writeFile(partial, code);
await rename(partial, dist('workflow-bundle.js'));
await chmod(dist('cli/main.js'), 0o755);
