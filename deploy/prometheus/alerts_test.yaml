# promtool test rules alerts_test.yaml
#
# Each alert is silent while all is well, and fires once it is not.
rule_files: [alerts.yaml]

tests:
  - interval: 1m
    input_series:
      - series: up{job="unscatter"}
        values: 1 0x20
    alert_rule_test:
      - { alertname: UnscatterDown, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: critical }
            exp_annotations:
              summary: The server does not answer scrapes.

  - interval: 1m
    input_series:
      - series: unscatter_device_healthy{job="unscatter"}
        values: 1 0x20
    alert_rule_test:
      - { alertname: UnscatterDeviceLost, eval_time: 0m, exp_alerts: [] }
      - alertname: UnscatterDeviceLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: critical }
            exp_annotations:
              summary: The GPU has failed.

  - interval: 1m
    input_series:
      - series: process_start_time_seconds{job="unscatter"}
        values: 0+1x20
    alert_rule_test:
      - { alertname: UnscatterRestarting, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterRestarting
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: critical }
            exp_annotations:
              summary: The server has restarted three times in half an hour.

  - interval: 1m
    input_series:
      - series: unscatter_missed_deadlines_total{job="unscatter"}
        values: 0 0+40x20
      - series: unscatter_line_duration_seconds_count{job="unscatter"}
        values: 0+2000x20
    alert_rule_test:
      - { alertname: UnscatterLinesLate, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterLinesLate
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Over 1% of lines miss their deadline.

  - interval: 1m
    input_series:
      - series: unscatter_lines_total{job="unscatter",outcome="skipped"}
        values: 0 0+40x20
      - series: unscatter_lines_total{job="unscatter",outcome="inverted"}
        values: 0+2000x20
    alert_rule_test:
      - { alertname: UnscatterLinesNotInverted, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterLinesNotInverted
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Over 1% of lines are refused or skipped.

  - interval: 1m
    input_series:
      - series: unscatter_rpcs_total{job="unscatter",method="Fit",code="RESOURCE_EXHAUSTED"}
        values: 0 0+6x20
    alert_rule_test:
      - { alertname: UnscatterOverloaded, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterOverloaded
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Calls are being turned away for lack of room.

  - interval: 1m
    input_series:
      - series: unscatter_rpcs_total{job="unscatter",method="Fit",code="INTERNAL"}
        values: 0 0 1x20
    alert_rule_test:
      - { alertname: UnscatterInternalErrors, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterInternalErrors
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: A call failed through a fault of the server.

  - interval: 1m
    input_series:
      - series: unscatter_rpcs_total{job="unscatter",method="Fit",code="UNAUTHENTICATED"}
        values: 0 0+6x20
    alert_rule_test:
      - { alertname: UnscatterCallsDenied, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterCallsDenied
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Calls keep coming without a valid token.

  - interval: 1m
    input_series:
      - series: unscatter_device_memory_used_bytes{job="unscatter"}
        values: 50 95x20
      - series: unscatter_device_memory_size_bytes{job="unscatter"}
        values: 100x20
    alert_rule_test:
      - { alertname: UnscatterDeviceMemoryFull, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterDeviceMemoryFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Over 90% of the device's memory is in use.

  - interval: 1m
    input_series:
      - series: unscatter_certificate_expiry_timestamp_seconds{job="unscatter"}
        values: 0 0 1000000x20
    alert_rule_test:
      - { alertname: UnscatterCertificateExpiring, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterCertificateExpiring
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: The TLS certificate expires within two weeks.

  - interval: 1m
    input_series:
      - series: unscatter_secrets_reload_failed{job="unscatter"}
        values: 0 1x20
    alert_rule_test:
      - { alertname: UnscatterReloadFailed, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterReloadFailed
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: A changed certificate or token file is faulty.

  - interval: 1m
    input_series:
      - series: unscatter_gpu_unused{job="unscatter"}
        values: 0 0 1x20
      - series: unscatter_dropped_connections_total{job="unscatter"}
        values: 0 0 0+10x20
    alert_rule_test:
      - { alertname: UnscatterGpuUnused, eval_time: 1m, exp_alerts: [] }
      - alertname: UnscatterGpuUnused
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: critical }
            exp_annotations:
              summary: The machine has a GPU, but the server computes on the CPU.
      - { alertname: UnscatterConnectionsDropped, eval_time: 2m, exp_alerts: [] }
      - alertname: UnscatterConnectionsDropped
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: unscatter, severity: warning }
            exp_annotations:
              summary: Connections are being closed to stay under the limit.
