import { writeFile } from 'node:fs/promises';
import { packageFile } from '../src/sandbox/sandglass.js';
import { plainManifests } from './plain-manifests.js';

for (const [file, text] of Object.entries(await plainManifests()))
  await writeFile(packageFile(`deploy/${file}`), text);
