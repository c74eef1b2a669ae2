apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, traffic.yaml]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: weftd}
      spec:
        template:
          metadata:
            labels: {sidecar.istio.io/inject: "true"}
            annotations:
              proxy.istio.io/config: "terminationDrainDuration: 27s"  # As long as weftd's drain.
              traffic.sidecar.istio.io/excludeInboundPorts: "8081"
