import { z } from 'zod';

export const accessSchema = z.object({
  requireVerbs: z
    .boolean()
    .optional()
    .describe(
      'Approving takes the RBAC verb `approve` on this policy, and `promote --now` takes `override`.',
    ),
  denyRequester: z
    .boolean()
    .optional()
    .describe('Whoever changed the template can neither approve nor override its release.'),
});

/** The validating admission policies that enforce it, by what each guards. */
export const ACCESS_GUARDS = {
  release: 'sandglass-release-access',
  policy: 'sandglass-policy-access',
  workload: 'sandglass-standalone-release-access',
};
