apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - replicas.yaml
  - balancer.yaml
  - ../../balancer
images:
  # Point newName at the registry that you pushed the image to.
  - name: opwire
    newName: localhost/opwire
    newTag: 0.1.0
