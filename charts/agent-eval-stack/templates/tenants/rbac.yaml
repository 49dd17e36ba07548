{{- $membership := include "stack.name" (list . "membership") }}
{{- $rules := dict
  "watcher" (list
    (dict "apiGroups" (list "batch") "resources" (list "jobs") "verbs" (list "list" "delete"))
    (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list")))
  "membership" (list
    (dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list $membership) "verbs" (list "get"))) }}
{{- if not .Values.evalhub.externalUrl }}
{{- $_ := set $rules "evalhub" (list
  (dict "apiGroups" (list "batch") "resources" (list "jobs") "verbs" (list "create" "list" "patch" "delete"))
  (dict "apiGroups" (list "") "resources" (list "configmaps" "secrets") "verbs" (list "create" "get" "list" "update" "delete"))
  (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "list"))
  (dict "apiGroups" (list "") "resources" (list "pods/log") "verbs" (list "get"))
  (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create" "patch"))) }}
{{- end }}
{{- range $tenant := keys .Values.tenants | sortAlpha }}
---
# The proxy takes a pod for this tenant's if the pod's token can read this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $membership }}
  namespace: {{ $tenant }}
  labels:
    {{- include "stack.labels" (list $ "membership") | nindent 4 }}
{{- range $component, $allowed := $rules }}
{{- $name := include "stack.name" (list $ $component) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $tenant }}
  labels:
    {{- include "stack.labels" (list $ $component) | nindent 4 }}
rules:
  {{- toYaml $allowed | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ $tenant }}
  labels:
    {{- include "stack.labels" (list $ $component) | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  {{- if eq $component "membership" }}
  - {kind: ServiceAccount, name: default, namespace: {{ $tenant }}}
  {{- else }}
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
  {{- end }}
{{- end }}
{{- end }}
