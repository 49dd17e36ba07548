{{- if .Values.route.enabled }}
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  {{- include "stack.metadata" (list . "proxy") | nindent 2 }}
  annotations:
    haproxy.router.openshift.io/timeout: 300s
spec:
  host: {{ required "route.host is needed when route.enabled is true" .Values.route.host | quote }}
  to: {kind: Service, name: {{ include "stack.name" (list . "proxy") }}}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
{{- end }}
