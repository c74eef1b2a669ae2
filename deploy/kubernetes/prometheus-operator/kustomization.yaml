apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, pod-monitor.yaml, rules.yaml]
# Add the label by which your Prometheus selects monitors and rules, such as `release`.
