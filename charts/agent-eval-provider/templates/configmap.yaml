{{- $provider := .Files.Get "files/provider.yaml" | fromYaml }}
{{- $env := list }}
{{- range $name, $value := .Values.env }}
{{- $env = append $env (dict "name" $name "value" (toString $value)) }}
{{- end }}
{{- $pod := dict
  "image" (include "agent-eval-provider.image" .)
  "image_pull_policy" (snakecase .Values.image.pullPolicy)
  "cpu_request" (toString .Values.resources.requests.cpu)
  "cpu_limit" (toString .Values.resources.limits.cpu)
  "memory_request" .Values.resources.requests.memory
  "memory_limit" .Values.resources.limits.memory
  "env" $env }}
{{- $_ := mergeOverwrite $provider.runtime.k8s $pod -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "agent-eval-provider.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "agent-eval-provider.labels" . | nindent 4 }}
    trustyai.opendatahub.io/evalhub-provider-type: {{ .Values.scope }}
    trustyai.opendatahub.io/evalhub-provider-name: {{ $provider.id }}
data:
  {{ $provider.id }}.yaml: |
    {{- toYaml $provider | nindent 4 }}
