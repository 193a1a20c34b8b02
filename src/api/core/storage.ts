import type * as k8s from '@kubernetes/client-node';
import { clusterScoped, namespaced, type Stored } from './meta.js';

export type VolumeClaim = Stored<k8s.V1PersistentVolumeClaim, 'spec'>;
export type Volume = Stored<k8s.V1PersistentVolume, 'spec'>;
export type StorageClass = Stored<Partial<k8s.V1StorageClass>>;

export const volumeClaims = namespaced<VolumeClaim>('v1', 'PersistentVolumeClaim');
export const volumes = clusterScoped<Volume>('v1', 'PersistentVolume');
export const storageClasses = clusterScoped<StorageClass>(
  'storage.k8s.io/v1',
  'StorageClass',
  'storageclasses',
);
