{{- if not .Values.mlflow.externalUrl }}
{{- $component := list . "mlflow" }}
{{- $artifacts := .Values.mlflow.artifacts }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
spec:
  {{- if not $artifacts.s3Uri }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "stack.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stack.labels" $component | nindent 8 }}
    spec:
      {{- include "stack.pod" (list . 1000) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: mlflow
          command: [mlflow, server]
          args:
            - --host=0.0.0.0
            - --port=5000
            - --workers={{ .Values.mlflow.workers }}
            - --enable-workspaces
            - --artifacts-destination={{ $artifacts.s3Uri | default "/artifacts" }}
            - --allowed-hosts={{ include "stack.host" $component }}:5000
            - --cors-allowed-origins={{ include "stack.publicUrl" . }}
          {{- include "stack.mlflowContainer" . | nindent 10 }}
          {{- with $artifacts.s3Secret }}
          envFrom:
            - secretRef: {name: {{ . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: 5000}
          startupProbe: {httpGet: {path: /health, port: http}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 5, timeoutSeconds: 10}
          livenessProbe: {httpGet: {path: /health, port: http}, timeoutSeconds: 20, failureThreshold: 6}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $artifacts.s3Uri }}
            - {name: artifacts, mountPath: /artifacts}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $artifacts.s3Uri }}
        - {name: artifacts, persistentVolumeClaim: {claimName: {{ include "stack.name" (list . "artifacts") }}}}
        {{- end }}
---
{{ include "stack.service" (list . "mlflow" (dict "http" 5000)) }}
{{- end }}
