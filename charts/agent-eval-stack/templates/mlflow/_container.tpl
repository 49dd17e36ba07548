{{- define "stack.mlflowContainer" -}}
image: {{ .Values.mlflow.image }}
workingDir: /tmp
env:
  - {name: HOME, value: /tmp}
  - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
  - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
  # Server-side jobs would run tenants' code beside everyone's data.
  - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
  - name: MLFLOW_BACKEND_STORE_URI
    valueFrom: {secretKeyRef: {name: {{ include "stack.databaseSecret" . }}, key: mlflow-url}}
  {{- include "stack.env" .Values.mlflow.env | nindent 2 }}
resources: {{ toJson .Values.mlflow.resources }}
{{ include "stack.restricted" . }}
{{- end }}
