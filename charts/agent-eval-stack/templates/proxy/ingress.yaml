{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "stack.metadata" (list $ "proxy") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ required "ingress.host is needed when ingress.enabled is true" .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "stack.name" (list $ "proxy") }}, port: {name: http}}}
{{- end }}
{{- end }}
