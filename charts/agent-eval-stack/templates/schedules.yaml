{{- range $name, $schedule := .Values.schedules }}
{{- $tenant := get $.Values.tenants .tenant }}
{{- if not (hasKey $.Values.tenants .tenant) }}
{{- fail (printf "schedules.%s.tenant: %s is not one of the tenants" $name .tenant) }}
{{- end }}
{{- $suite := dict
  "name" $name
  "model" (.model | default "none")
  "model_url" $tenant.modelUrl
  "model_secret" $tenant.modelSecret
  "queue" .queue
  "test_data" .testData
  "shards" (.shards | default 1)
  "parameters" (.parameters | default dict) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "stack.metadata" (list $ (printf "run-%s" $name)) | nindent 2 }}
spec:
  schedule: {{ .cron | quote }}
  {{- with .timeZone }}
  timeZone: {{ . | quote }}
  {{- end }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            {{- include "stack.labels" (list $ "schedule") | nindent 12 }}
        spec:
          {{- $command := list "python" "-m" "evalhub_adapter.scheduled" (toJson $suite | replace "$(" "$$(") }}
          {{- include "stack.clientPod" (list $ (printf "%s.scheduler" .tenant) $command) | nindent 10 }}
{{- end }}
