{{- range $name, $tenant := .Values.tenants }}
{{- if eq $name $.Release.Namespace }}
{{- fail (printf "tenants.%s: a tenant cannot be the release's own namespace, whose Secrets its jobs could then name" $name) }}
{{- end }}
{{- if dig "createNamespace" true $tenant }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name }}
  labels:
    {{- include "stack.labels" (list $ "tenant") | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # It holds the tenant's own Secrets and volumes.
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
