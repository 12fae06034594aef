# Alerts on the SDK's metrics, under the names that OpenTelemetry gives them in Prometheus.
# The thresholds are a start: set them from what is usual on your site.
groups:
  - name: webmcp
    rules:
      - alert: WebMCPOutcomeUnknown
        # A series that has just appeared shows no increase, so the first such call needs the second half.
        expr: |
          sum by (job, gen_ai_tool_name) (
            increase(gen_ai_execute_tool_duration_seconds_count{webmcp_outcome="unknown"}[10m]) > 0
            or (
              gen_ai_execute_tool_duration_seconds_count{webmcp_outcome="unknown"}
              unless gen_ai_execute_tool_duration_seconds_count{webmcp_outcome="unknown"} offset 10m
            )
          )
        labels: { severity: warning }
        annotations:
          summary: "Agents could not tell whether {{ $labels.gen_ai_tool_name }} took effect."
          description: "Search the spans for webmcp.outcome=unknown, and check those writes."

      - alert: WebMCPToolBroken
        # As above, the second half is for the first such call.
        expr: |
          sum by (job, gen_ai_tool_name, webmcp_drift) (
            increase(webmcp_drift_total[10m]) > 0
            or (webmcp_drift_total unless webmcp_drift_total offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.gen_ai_tool_name }} no longer fits the site: its {{ $labels.webmcp_drift }} has changed."
          description: "The log and the usage page say what to mend. webmcp check URL shows when it fits again."

      - alert: WebMCPFailureRate
        # A person who declines is no failure of the site, nor is a duplicate that was held back.
        expr: |
          sum by (job, gen_ai_tool_name) (
            increase(gen_ai_execute_tool_duration_seconds_count{
              webmcp_outcome!~"ok|unconfirmed", error_type!~"declined|duplicate"
            }[10m])
          )
          / (sum by (job, gen_ai_tool_name) (increase(gen_ai_execute_tool_duration_seconds_count[10m])) >= 20)
          > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.gen_ai_tool_name }} fail."
          description: "The spans' error.type, webmcp.refused_by and code.file.path say why."

      - alert: WebMCPSlowTool
        expr: |
          histogram_quantile(0.95,
            sum by (job, gen_ai_tool_name, le) (rate(gen_ai_execute_tool_duration_seconds_bucket[10m]))
          ) > 5
          and sum by (job, gen_ai_tool_name) (increase(gen_ai_execute_tool_duration_seconds_count[10m])) >= 20
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One call in twenty of {{ $labels.gen_ai_tool_name }} takes {{ $value | humanizeDuration }} or more."

      - alert: WebMCPStoreDown
        expr: sum by (job) (webmcp_store_down) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The call ledger's store does not answer, so agents' writes are refused."
          description: "A worker learns that the store is back from its next write."

      - alert: WebMCPSpansDropped
        expr: |
          sum by (job) (
            increase(webmcp_spans_dropped_total[10m]) > 0
            or (webmcp_spans_dropped_total > 0 unless webmcp_spans_dropped_total offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: "Spans of tool calls are being lost: the collector is slow or down."
