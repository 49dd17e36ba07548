{{- if not .Values.evalhub.externalUrl }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stack.metadata" (list . "evalhub") | nindent 2 }}
data:
  config.yaml: |
    service:
      host: 0.0.0.0
      port: 8080
      termination_file: /tmp/termination-log
      eval_init_image: {{ .Values.evalhub.image }}
    database: {driver: pgx}
    env_mappings: {DB_URL: database.url}
    mlflow:
      tracking_uri: {{ include "stack.mlflowUrl" . }}
    sidecar:
      base_url: http://localhost:8080
      eval_hub: {base_url: {{ include "stack.jobsUrl" . | quote }}}
      model: {http_timeout: {{ .Values.evalhub.modelTimeout }}}
      sidecar_container: {image: {{ .Values.evalhub.image | quote }}}
{{- end }}
