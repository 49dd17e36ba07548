{{- if not (or .Values.mlflow.externalUrl .Values.mlflow.artifacts.s3Uri) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "stack.metadata" (list . "artifacts") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.mlflow.artifacts.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources: {requests: {storage: {{ .Values.mlflow.artifacts.size }}}}
{{- end }}
