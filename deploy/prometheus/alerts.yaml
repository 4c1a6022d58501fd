# docs/operations.md gives the remedy for each. Two of them need the scrape job's name, "unscatter".
groups:
  - name: unscatter
    rules:
      - alert: UnscatterDown
        expr: up{job="unscatter"} == 0 or absent(up{job="unscatter"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The server does not answer scrapes.

      - alert: UnscatterDeviceLost
        expr: unscatter_device_healthy == 0
        labels: { severity: critical }
        annotations:
          summary: The GPU has failed.

      - alert: UnscatterRestarting
        expr: changes(process_start_time_seconds{job="unscatter"}[30m]) >= 3
        labels: { severity: critical }
        annotations:
          summary: The server has restarted three times in half an hour.

      - alert: UnscatterGpuUnused
        expr: unscatter_gpu_unused == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The machine has a GPU, but the server computes on the CPU.

      - alert: UnscatterConnectionsDropped
        expr: rate(unscatter_dropped_connections_total[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Connections are being closed to stay under the limit.

      - alert: UnscatterLinesLate
        expr: >-
          rate(unscatter_missed_deadlines_total[5m])
          / rate(unscatter_line_duration_seconds_count[5m]) > 0.01
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of lines miss their deadline.

      - alert: UnscatterLinesNotInverted
        expr: >-
          sum without (outcome) (rate(unscatter_lines_total{outcome=~"refused|skipped"}[5m]))
          / sum without (outcome) (rate(unscatter_lines_total[5m])) > 0.01
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of lines are refused or skipped.

      - alert: UnscatterOverloaded
        expr: >-
          sum without (method, code) (rate(unscatter_rpcs_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Calls are being turned away for lack of room.

      - alert: UnscatterInternalErrors
        expr: >-
          sum without (method, code) (increase(unscatter_rpcs_total{code="INTERNAL"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A call failed through a fault of the server.

      - alert: UnscatterCallsDenied
        expr: >-
          sum without (method, code) (rate(unscatter_rpcs_total{code=~"UNAUTHENTICATED|PERMISSION_DENIED"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Calls keep coming without a valid token.

      - alert: UnscatterDeviceMemoryFull
        expr: unscatter_device_memory_used_bytes / unscatter_device_memory_size_bytes > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 90% of the device's memory is in use.

      - alert: UnscatterCertificateExpiring
        expr: (unscatter_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: The TLS certificate expires within two weeks.

      - alert: UnscatterReloadFailed
        expr: unscatter_secrets_reload_failed == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A changed certificate or token file is faulty.
