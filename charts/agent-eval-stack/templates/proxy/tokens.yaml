{{- $logins := include "stack.logins" . | required "tenants needs at least one tenant with users" }}
{{- if not .Values.proxy.existingSecret }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace (include "stack.tokenSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "stack.metadata" (list . "tokens") | nindent 2 }}
data:
  {{- range splitList " " $logins }}
  {{ . }}: {{ get $earlier . | default (randAlphaNum 48 | lower | b64enc) }}
  {{- end }}
{{- end }}
