import { Command } from 'commander';
import type { ClusterOptions } from '../kube/credentials.js';
import { clusterOptions, listOf, withOptions } from './options.js';

interface CrdsOptions extends ClusterOptions {
  kinds?: string[];
  apply?: boolean;
}

export function crdsCommand(): Command {
  const command = new Command('crds')
    .description('Print the CRDs of the kinds we serve, for clusters without their upstream')
    .option('--kinds <a,b>', 'only these kinds', listOf(String))
    .option('--apply', 'install those that are absent or were installed by us, and never any other')
    .addHelpText('after', '\nExamples:\n  sandglass crds --apply\n  sandglass crds --kinds BatchRelease')
    .action(runCrds);
  return withOptions(command, clusterOptions());
}

async function runCrds(options: CrdsOptions): Promise<void> {
  const { loadCrds, selectKinds } = await import('../kinds/descriptor.js');
  const { DESCRIPTORS } = await import('../kinds/index.js');
  const crds = await loadCrds(selectKinds(DESCRIPTORS, options.kinds));
  if (!options.apply) {
    const { stringify } = await import('yaml');
    const documents = crds.map((crd) => `---\n${stringify(crd, { aliasDuplicateObjects: false })}`);
    process.stdout.write(documents.join(''));
    return;
  }
  const { installCrd } = await import('../operator/install-crd.js');
  const { KubeClient } = await import('../kube/client.js');
  const kube = await KubeClient.connect(options, 'sandglass', { isPatient: true });
  for (const crd of crds) console.log(`${crd.metadata.name}: ${await installCrd(kube, crd)}`);
}
