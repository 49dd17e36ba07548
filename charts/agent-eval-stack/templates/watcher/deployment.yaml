{{- $component := list . "watcher" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "stack.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stack.labels" $component | nindent 8 }}
    spec:
      {{- include "stack.pod" (list . 10001) | nindent 6 }}
      serviceAccountName: {{ include "stack.name" $component }}
      containers:
        - name: watcher
          {{- include "stack.ourImage" . | nindent 10 }}
          command: [python, -m, evalhub_adapter.watcher]
          args:
            - --evalhub-url={{ include "stack.evalhubUrl" . }}
            - --mlflow-url={{ include "stack.mlflowUrl" . }}
            - --deadline-seconds={{ int .Values.watcher.deadlineSeconds }}
            - --pull-seconds={{ int .Values.watcher.pullSeconds }}
            - --start-seconds={{ int .Values.watcher.startSeconds }}
            - --heartbeat=/tmp/heartbeat
            {{- range keys .Values.tenants | sortAlpha }}
            - {{ . | quote }}
            {{- end }}
          readinessProbe: {exec: {command: [test, -e, /tmp/heartbeat]}, periodSeconds: 3}
          livenessProbe: {exec: {command: [sh, -c, 'find /tmp/heartbeat -mmin -10 | grep -q .']}, initialDelaySeconds: 600, periodSeconds: 60}
          resources: {{ toJson .Values.watcher.resources }}
          {{- include "stack.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
