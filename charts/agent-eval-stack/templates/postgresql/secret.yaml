{{- if and .Values.postgresql.enabled (not .Values.postgresql.existingSecret) }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace (include "stack.databaseSecret" .)).data | default dict }}
{{- $password := get $earlier "password" | b64dec | default (randAlphaNum 32) }}
{{- $server := printf "agent_eval:%s@%s:5432" $password (include "stack.host" (list . "postgresql")) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "stack.metadata" (list . "database") | nindent 2 }}
  annotations:
    # The data outlives the release, and is of no use without its password.
    helm.sh/resource-policy: keep
data:
  password: {{ b64enc $password }}
  evalhub-url: {{ printf "postgres://%s/evalhub" $server | b64enc }}
  mlflow-url: {{ printf "postgresql+psycopg2://%s/mlflow" $server | b64enc }}
{{- end }}
