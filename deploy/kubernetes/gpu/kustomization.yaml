apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images:
  - name: localhost/opwire
    newTag: 0.1.0-cuda
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: opwire
      spec:
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            containers:
              - name: opwire
                resources:
                  limits: {nvidia.com/gpu: 1}
