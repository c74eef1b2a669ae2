apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, disruption-budget.yaml, autoscaler.yaml]
labels:
  - pairs: {app.kubernetes.io/name: weftd}
    includeSelectors: true
images:
  - {name: weft, newName: weft, newTag: 0.1.0}  # Point this at your registry.
configMapGenerator:
  - name: weftd
    files: [weftd.yaml]
    # A fixed name, so that a change is reloaded by the running pods instead of replacing them.
    options: {disableNameSuffixHash: true}
