import type {
  V1PersistentVolumeClaimSpec,
  V1PersistentVolumeClaimStatus,
  V1PersistentVolumeSpec,
} from '@kubernetes/client-node';
import type { ApiResource, KubeObject, Wire } from './meta.js';

export interface VolumeClaim extends KubeObject {
  spec: Wire<V1PersistentVolumeClaimSpec>;
  status?: Wire<V1PersistentVolumeClaimStatus>;
}

export interface Volume extends KubeObject {
  spec: Wire<V1PersistentVolumeSpec>;
}

export interface StorageClass extends KubeObject {
  allowVolumeExpansion?: boolean;
}

export const volumeClaims: ApiResource<VolumeClaim> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  namespaced: true,
};

export const volumes: ApiResource<Volume> = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
  namespaced: false,
};

export const storageClasses: ApiResource<StorageClass> = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  plural: 'storageclasses',
  namespaced: false,
};
