apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml, roles.yaml, validating.yaml, operator.yaml, agent.yaml]
images:
  # Build the Dockerfile, push the image, and name it here.
  - name: sandglass
    newName: sandglass
    newTag: 0.1.0
