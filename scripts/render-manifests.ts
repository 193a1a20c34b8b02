import { writeFile } from 'node:fs/promises';
import { packageFile } from '../src/sandbox/sandglass.js';
import { chartFiles } from './chart-files.js';
import { plainManifests } from './plain-manifests.js';

// In this order, since the plain manifests are rendered from the chart.
for (const generate of [chartFiles, plainManifests]) {
  for (const [file, text] of Object.entries(await generate()))
    await writeFile(packageFile(`deploy/${file}`), text);
}
