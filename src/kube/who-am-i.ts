import type { V1SelfSubjectReview, V1UserInfo } from '@kubernetes/client-node';
import type { Wire, WireWith } from '../api/core/meta.js';
import type { KubeClient } from './client.js';
import { ignoring } from './errors.js';

export type User = WireWith<V1UserInfo, 'username'>;

/** `undefined` before Kubernetes 1.28. */
export async function whoAmI(kube: KubeClient): Promise<User | undefined> {
  const review = kube.request<Wire<V1SelfSubjectReview>>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  const user = (await ignoring(review, 'ResourceAbsent'))?.status?.userInfo;
  return user && { username: user.username ?? '', groups: user.groups };
}
