{{- if .Values.networkPolicies.enabled }}
{{- $callers := dict
  "evalhub" (list "proxy" "watcher")
  "mlflow" (list "proxy" "watcher" "evalhub")
  "postgresql" (list "evalhub" "mlflow" "migration")
  "watcher" (list) }}
{{- range $component, $allowed := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "stack.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "stack.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  {{- with $allowed }}
  ingress:
    - from:
        {{- range . }}
        - podSelector:
            matchLabels:
              {{- include "stack.selector" (list $ .) | nindent 14 }}
        {{- end }}
  {{- end }}
{{- end }}
{{- range $tenant := keys .Values.tenants | sortAlpha }}
---
# A job's sidecar asks for no login, and holds the model's key.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "stack.name" (list $ "jobs") }}
  namespace: {{ $tenant }}
  labels:
    {{- include "stack.labels" (list $ "jobs") | nindent 4 }}
spec:
  podSelector:
    matchExpressions: [{key: job_id, operator: Exists}]
  policyTypes: [Ingress]
{{- end }}
{{- end }}
