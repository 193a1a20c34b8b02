/** On a policy, as "true": its workload's chart has a hook that waits for the release. */
export const HELM_HOOK = 'sandglass.dev/helm-hook';

/** Helm puts it on all that a release has applied. */
export const HELM_RELEASE = 'meta.helm.sh/release-name';

/** The admission policy that gives a ReleasePolicy a new generation whenever it is applied. */
export const APPLIED_GENERATION_NAME = 'sandglass-applied-generation';
