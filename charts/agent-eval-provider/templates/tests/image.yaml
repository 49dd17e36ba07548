apiVersion: v1
kind: Pod
metadata:
  name: {{ include "agent-eval-provider.name" . }}-test
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "agent-eval-provider.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - name: image-runs
      image: {{ include "agent-eval-provider.image" . }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command: [sh, -c, "agent-eval --version && git --version && claude --version && codex --version"]
      {{- include "agent-eval-provider.restricted" . | nindent 6 }}
      resources:
        requests: {cpu: 50m, memory: 128Mi}
        limits: {memory: 512Mi}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
  volumes:
    - {name: tmp, emptyDir: {}}
