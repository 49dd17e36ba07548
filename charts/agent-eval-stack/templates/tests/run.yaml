apiVersion: v1
kind: Pod
metadata:
  {{- include "stack.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- $login := include "stack.logins" . | splitList " " | first }}
  {{- include "stack.clientPod" (list . $login (list "sh" "-c" (.Files.Get "files/smoke-test.sh"))) | nindent 2 }}
