{{- $component := list . "proxy" }}
{{- $config := dict "nginx.conf" (tpl (.Files.Get "files/nginx.conf") .) "start.sh" (.Files.Get "files/start-proxy.sh") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  selector:
    matchLabels:
      {{- include "stack.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stack.labels" $component | nindent 8 }}
      annotations:
        checksum/config: {{ list $config (include "stack.logins" .) | toJson | sha256sum }}
    spec:
      {{- include "stack.pod" (list . 101) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: {{ .Values.proxy.image }}
          command: [sh, /config/start.sh]
          ports:
            - {name: http, containerPort: 8080}
            - {name: jobs, containerPort: 8081}
          readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
          livenessProbe: {httpGet: {path: /healthz, port: http}, initialDelaySeconds: 10, timeoutSeconds: 5}
          resources: {{ toJson .Values.proxy.resources }}
          {{- include "stack.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: tokens, mountPath: /tokens}
            - {name: cluster, mountPath: /cluster}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: {{ include "stack.name" $component }}}}
        - {name: tokens, secret: {secretName: {{ include "stack.tokenSecret" . }}}}
        - {name: cluster, configMap: {name: kube-root-ca.crt}}
        - {name: tmp, emptyDir: {medium: Memory}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
data:
  {{- toYaml $config | nindent 2 }}
---
{{ include "stack.service" (list . "proxy" (dict "http" 8080 "jobs" 8081)) }}
