{{/* Most of these take a list: the root context and a component's name. */}}

{{- define "stack.name" -}}
{{ printf "%s-%s" ((first .).Release.Name | trunc 30 | trimSuffix "-") (last .) }}
{{- end }}

{{- define "stack.selector" -}}
app.kubernetes.io/name: agent-eval-stack
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "stack.labels" -}}
{{ include "stack.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "stack.metadata" -}}
name: {{ include "stack.name" . }}
namespace: {{ (first .).Release.Namespace }}
labels:
  {{- include "stack.labels" . | nindent 2 }}
{{- end }}

{{- define "stack.host" -}}
{{ include "stack.name" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{/* A list of the root context, a component and its ports by name. */}}
{{- define "stack.service" -}}
{{- $component := initial . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "stack.selector" $component | nindent 4 }}
  ports:
    {{- range $name, $port := last . }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
{{- end }}

{{/* A list of the root context and the image's user id. */}}
{{- define "stack.pod" -}}
{{- $values := (first .).Values -}}
enableServiceLinks: false
{{- with $values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- if $values.setUserIds }}
securityContext: {runAsUser: {{ last . }}, runAsGroup: {{ last . }}, fsGroup: {{ last . }}, fsGroupChangePolicy: OnRootMismatch}
{{- end }}
{{- end }}

{{- define "stack.restricted" -}}
{{ include "agent-eval-provider.restricted" . }}
{{- end }}

{{- define "stack.ourImage" -}}
image: {{ include "agent-eval-provider.image" .Subcharts.provider }}
imagePullPolicy: {{ .Values.provider.image.pullPolicy }}
{{- end }}

{{- define "stack.env" -}}
{{- range $name, $value := . }}
- {name: {{ $name | quote }}, value: {{ toString $value | quote }}}
{{- end }}
{{- end }}

{{- define "stack.evalhubUrl" -}}
{{ .Values.evalhub.externalUrl | trimSuffix "/" | default (printf "http://%s:8080" (include "stack.host" (list . "evalhub"))) }}
{{- end }}

{{- define "stack.mlflowUrl" -}}
{{ .Values.mlflow.externalUrl | trimSuffix "/" | default (printf "http://%s:5000" (include "stack.host" (list . "mlflow"))) }}
{{- end }}

{{- define "stack.proxyUrl" -}}
http://{{ include "stack.host" (list . "proxy") }}:8080
{{- end }}

{{- define "stack.jobsUrl" -}}
http://{{ include "stack.host" (list . "proxy") }}:8081
{{- end }}

{{- define "stack.publicUrl" -}}
{{- if .Values.publicUrl }}{{ trimSuffix "/" .Values.publicUrl }}
{{- else if .Values.ingress.enabled }}http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- else if .Values.route.enabled }}https://{{ .Values.route.host }}
{{- else }}http://localhost:8080
{{- end }}
{{- end }}

{{- define "stack.tokenSecret" -}}
{{ .Values.proxy.existingSecret | default (include "stack.name" (list . "tokens")) }}
{{- end }}

{{- define "stack.databaseSecret" -}}
{{- if not .Values.postgresql.enabled }}
{{- $_ := required "postgresql.existingSecret is needed when postgresql.enabled is false" .Values.postgresql.existingSecret }}
{{- end }}
{{- .Values.postgresql.existingSecret | default (include "stack.name" (list . "database")) }}
{{- end }}

{{/* Every <tenant>.<user> that has a token, separated by spaces. */}}
{{- define "stack.logins" -}}
{{- $logins := list }}
{{- range $name, $tenant := .Values.tenants }}
{{- range ($tenant | default dict).users }}{{ $logins = append $logins (printf "%s.%s" $name .) }}{{ end }}
{{- end }}
{{- range .Values.schedules }}{{ $logins = append $logins (printf "%s.scheduler" .tenant) }}{{ end }}
{{- $logins | uniq | join " " }}
{{- end }}

{{/* A list of the root context and a URL. EvalHub looks at what MLflow supports only once, as it starts. */}}
{{- define "stack.waitFor" -}}
- name: wait
  {{- include "stack.ourImage" (first .) | nindent 2 }}
  command: [sh, -c, 'until python -c "$0" "$1" 2>/dev/null; do sleep 1; done']
  args: ["import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)", {{ last . | quote }}]
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi}}
  {{- include "stack.restricted" . | nindent 2 }}
{{- end }}

{{/* A list of the root context, a <tenant>.<user> and a command: a pod that calls the service as that user. */}}
{{- define "stack.clientPod" -}}
{{- $root := first . -}}
{{ include "stack.pod" (list $root 10001) }}
automountServiceAccountToken: false
restartPolicy: Never
containers:
  - name: client
    {{- include "stack.ourImage" $root | nindent 4 }}
    command: {{ toJson (last .) }}
    env:
      - {name: EVALHUB_URL, value: {{ include "stack.proxyUrl" $root | quote }}}
      - {name: MLFLOW_TRACKING_URI, value: {{ include "stack.proxyUrl" $root | quote }}}
      {{- range list "EVALHUB_TOKEN" "MLFLOW_TRACKING_TOKEN" }}
      - name: {{ . }}
        valueFrom: {secretKeyRef: {name: {{ include "stack.tokenSecret" $root }}, key: {{ index $ 1 }}}}
      {{- end }}
    resources: {requests: {cpu: 20m, memory: 128Mi}, limits: {memory: 768Mi}}
    {{- include "stack.restricted" $root | nindent 4 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
volumes:
  - {name: tmp, emptyDir: {}}
{{- end }}
