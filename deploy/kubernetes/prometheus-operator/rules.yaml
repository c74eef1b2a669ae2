# scripts/generate makes this from deploy/prometheus/rules.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: weftd}
spec:
  groups:
    - name: weft-recording
      rules:
        - record: instance:weft_runnable_tasks_per_proc:rate1m
          expr: rate(weft_scheduler_runnable_task_seconds_total[1m]) / weft_scheduler_procs
        - record: instance:weft_busy_ratio:rate1m
          expr: rate(weft_scheduler_busy_seconds_total[1m]) / weft_scheduler_procs
        - record: instance:weft_threads_created:rate1m
          expr: rate(weft_scheduler_threads_created_total[1m])
        - record: instance:weft_thread_limit_hits:rate5m
          expr: rate(weft_scheduler_thread_limit_hits_total[5m])
        - record: job:weft_shed:rate1m
          expr: sum by (namespace, job) (rate(weft_http_rejected_total{reason=~"overload|memory"}[1m]))
        - record: job:weft_http_requests:rate5m
          expr: sum by (namespace, job) (rate(weft_http_requests_total[5m]))
        - record: job:weft_http_error_ratio:rate5m
          expr: >-
            (sum by (namespace, job) (rate(weft_http_requests_total{code=~"5.."}[5m])) or 0 * job:weft_http_requests:rate5m)
            / (job:weft_http_requests:rate5m > 0)
        - record: job:weft_rpc_requests:rate5m
          expr: sum by (namespace, job) (rate(weft_rpc_requests_total[5m]))
        - record: job:weft_rpc_error_ratio:rate5m
          expr: >-
            (sum by (namespace, job) (rate(weft_rpc_requests_total{code=~"UNKNOWN|DEADLINE_EXCEEDED|INTERNAL|UNAVAILABLE|DATA_LOSS"}[5m]))
            or 0 * job:weft_rpc_requests:rate5m)
            / (job:weft_rpc_requests:rate5m > 0)
    - name: weft-alerts
      rules:
        - alert: WeftRunQueueBacklog
          expr: instance:weft_runnable_tasks_per_proc:rate1m > 20
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Tasks queue for a processor.
            action: If CPU use is high, add replicas or raise maxReplicas. If it is low, look for the thread cap.
        - alert: WeftThreadCreationBurst
          expr: instance:weft_threads_created:rate1m > 2
          labels: {severity: warning}
          annotations:
            summary: More than 120 threads were started in a minute.
            action: Handlers are blocking. /debug/tasks shows on what; it is usually a slow dependency.
        - alert: WeftThreadCap
          expr: instance:weft_thread_limit_hits:rate5m > 0
          labels: {severity: critical}
          annotations:
            summary: Work has had to wait for a thread.
            action: Mend what /debug/tasks shows them blocked on, or bound its route. More replicas will not help.
        - alert: WeftShedding
          expr: job:weft_shed:rate1m > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Requests are being refused for load.
            action: For the reason overload, add replicas. For memory, look for slow clients or raise the memory limit.
        - alert: WeftHttpErrors
          expr: job:weft_http_error_ratio:rate5m > 0.05
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: More than 5% of requests get a 5xx.
            action: Find the route on the dashboard, and its cause in the log. 502 and 504 point at an upstream.
        - alert: WeftRpcErrors
          expr: job:weft_rpc_error_ratio:rate5m > 0.05
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: More than 5% of calls fail through no fault of the caller's.
            action: Find the method and the code on the dashboard, and the cause in the log.
        - alert: WeftSaturationAhead
          expr: >-
            predict_linear(instance:weft_busy_ratio:rate1m[30m], 1800) > 0.95
            and instance:weft_busy_ratio:rate1m > 0.5
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: On this trend the processors are full within half an hour.
            action: Check that the autoscaler has room to grow, or add replicas now.
        - alert: WeftReloadFailed
          expr: weft_config_last_reload_successful < 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The settings file is bad, so the old settings run and a restart would fail.
            action: The log gives the line. Mend the file, and check it with weftd --check.
        - alert: WeftDown
          expr: up{job=~".*weft.*"} < 1
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The admin port does not answer.
            action: See whether the process is running, and why it last exited.
