import { APPLIED_GENERATION_NAME } from '../api/release-policy/helm.js';
import { HOLD_NAME, POLICY_LABEL, releasePolicies } from '../api/release-policy/wire.js';
import { ADMISSION, allow, allowClusterWide } from './access.js';
import { defineKind } from './descriptor.js';

/** `doctor` and `unstick` find its marks along with those of a release. */
export default defineKind({
  resource: releasePolicies,
  shortNames: ['policy', 'policies'],
  needs: 'BatchRelease',
  finalizers: [POLICY_LABEL],
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'releasepolicies', 'sandglass.dev'),
    allow('patch', 'releasepolicies/status', 'sandglass.dev'),
    allow('update', 'releasepolicies/finalizers', 'sandglass.dev'),
    allow('create delete', 'batchreleases', 'rollouts.kruise.io'),
    // To keep a copy of a Deployment's stable template.
    allow('create delete', 'controllerrevisions', 'apps'),
    // To tell whether admission holds new templates.
    allowClusterWide(
      'get list watch',
      'mutatingadmissionpolicies mutatingadmissionpolicybindings',
      ADMISSION,
    ),
  ],
  policies: [
    {
      name: HOLD_NAME,
      type: 'mutating',
      file: 'hold-new-templates',
      value: 'holdNewTemplates',
      loss: 'a new template is held only once the operator has seen it',
    },
    {
      name: APPLIED_GENERATION_NAME,
      type: 'mutating',
      file: 'applied-generation',
      value: 'holdNewTemplates',
      loss: 'Helm and `kubectl wait` may take a policy for Ready before it has seen a new template',
    },
  ],
  workflow: 'release-policy',
  crds: async () => [(await import('../api/release-policy/crd.js')).releasePolicyCrd],
  operator: async () => ({
    routes: (await import('../watchers/release-policy.js')).releasePolicyRoutes,
    steps: (await import('../activities/release-policy/index.js')).releasePolicySteps,
    janitor: (await import('../janitor/release-policy.js')).releasePolicyJanitor,
  }),
  view: async () => (await import('../cli/views/release-policy.js')).policyView,
  doctor: async () => (await import('../cli/doctor/helm.js')).helmChecks,
  demo: async () => (await import('../cli/demo/release-policy.js')).releasePolicyExamples,
});
