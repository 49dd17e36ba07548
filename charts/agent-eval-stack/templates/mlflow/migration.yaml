{{- if not .Values.mlflow.externalUrl }}
{{- $component := list . "migration" }}
# On a first install the server creates its tables itself.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    metadata:
      labels:
        {{- include "stack.labels" $component | nindent 8 }}
    spec:
      {{- include "stack.pod" (list . 1000) | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: upgrade-schema
          command: [sh, -c, 'exec mlflow db upgrade "$MLFLOW_BACKEND_STORE_URI"']
          {{- include "stack.mlflowContainer" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
{{- end }}
