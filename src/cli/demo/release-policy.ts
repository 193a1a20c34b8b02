import { releasePolicies } from '../../api/release-policy/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { allPodsOn, type Example } from './example.js';

export const releasePolicyExamples: Example[] = [
  {
    title: 'Under a policy, a plain apply goes out in batches',
    async run(stage) {
      await stage.apply('release-policy/deployment.yaml');
      const { metadata } = await stage.apply('release-policy/policy.yaml');
      const isReadyAfter = (outcome: string | undefined) => async (): Promise<boolean> => {
        const policy = await stage.kube.get(releasePolicies, metadata);
        return currentCondition(policy)?.type === 'Ready' && policy.status?.history?.[0]?.outcome === outcome;
      };
      await stage.until('the policy to take the Deployment', isReadyAfter(undefined));
      await stage.apply('release-policy/deployment-next.yaml');
      stage.expect('its release was promoted', await stage.until('a release', isReadyAfter('Promoted')));
      stage.expect('both pods run the new image', await allPodsOn(stage, 'cart', 2, 'busybox:1.37'));
    },
  },
];
