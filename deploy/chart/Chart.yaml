apiVersion: v2
name: sandglass
description: Runs each day-2 request as one durable Temporal workflow
type: application
version: 0.1.0
appVersion: 0.1.0
# The first with ValidatingAdmissionPolicy. The suffix admits versions such as 1.30.4-eks-1.
kubeVersion: '>=1.30.0-0'
