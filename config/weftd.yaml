# What scripts/run serves. `weftd --help` lists every key; docs/configuration.md explains them.

listen: 127.0.0.1:8080      # ":8080" listens on all interfaces
admin:
  listen: 127.0.0.1:8081    # /metrics, /healthz and /readyz

demo: true                  # the demo routes, listed at /; leave them off in production

scheduler:
  procs: auto               # tasks that run at once; auto follows the CPUs and the cgroup quota

log:
  level: info               # debug, info, warn or error
  format: text              # or json
