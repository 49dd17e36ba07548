{{- if not .Values.evalhub.externalUrl }}
{{- $component := list . "evalhub" }}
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
      annotations:
        checksum/config: {{ list (include (print .Template.BasePath "/evalhub/configmap.yaml") .) .Values.provider .Chart.AppVersion | toJson | sha256sum }}
    spec:
      {{- include "stack.pod" (list . 1000) | nindent 6 }}
      serviceAccountName: {{ include "stack.name" $component }}
      initContainers:
        {{- include "stack.waitFor" (list . (printf "%s/health" (include "stack.mlflowUrl" .))) | nindent 8 }}
      containers:
        - name: evalhub
          image: {{ .Values.evalhub.image }}
          command: [/app/eval-hub]
          env:
            - {name: EVAL_HUB_CONFIG_DIR, value: /config}
            # Only handed on to job pods, which must go through the proxy.
            - {name: MLFLOW_TRACKING_URI, value: {{ include "stack.jobsUrl" . | quote }}}
            - name: DB_URL
              valueFrom: {secretKeyRef: {name: {{ include "stack.databaseSecret" . }}, key: evalhub-url}}
            {{- include "stack.env" .Values.evalhub.env | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe: {httpGet: {path: /api/v1/health, port: http}, periodSeconds: 3}
          livenessProbe: {httpGet: {path: /api/v1/health, port: http}, initialDelaySeconds: 30, timeoutSeconds: 5}
          resources: {{ toJson .Values.evalhub.resources }}
          {{- include "stack.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: config
          projected:
            sources:
              - configMap: {name: {{ include "stack.name" $component }}}
              - configMap:
                  name: {{ include "agent-eval-provider.name" . }}
                  items: [{key: agent-eval.yaml, path: providers/agent-eval.yaml}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
---
{{ include "stack.service" (list . "evalhub" (dict "http" 8080)) }}
{{- end }}
