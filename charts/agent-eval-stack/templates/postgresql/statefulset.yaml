{{- if .Values.postgresql.enabled }}
{{- $component := list . "postgresql" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
spec:
  serviceName: {{ include "stack.name" $component }}
  selector:
    matchLabels:
      {{- include "stack.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "stack.labels" $component | nindent 8 }}
    spec:
      {{- include "stack.pod" (list . 999) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: postgresql
          image: {{ .Values.postgresql.image }}
          env:
            - {name: PGDATA, value: /data/pgdata}
            - {name: POSTGRES_USER, value: agent_eval}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ include "stack.databaseSecret" . }}, key: password}}
          ports:
            - {name: sql, containerPort: 5432}
          readinessProbe: {exec: {command: [pg_isready, --host=127.0.0.1, --username=agent_eval, --dbname=mlflow]}, periodSeconds: 3, timeoutSeconds: 5}
          livenessProbe: {tcpSocket: {port: sql}, initialDelaySeconds: 120, periodSeconds: 30}
          resources: {{ toJson .Values.postgresql.resources }}
          {{- include "stack.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: setup, mountPath: /docker-entrypoint-initdb.d}
            - {name: sockets, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: setup, configMap: {name: {{ include "stack.name" $component }}}}
        - {name: sockets, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgresql.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources: {requests: {storage: {{ .Values.postgresql.size }}}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stack.metadata" $component | nindent 2 }}
data:
  databases.sql: |
    CREATE DATABASE evalhub;
    CREATE DATABASE mlflow;
---
{{ include "stack.service" (list . "postgresql" (dict "sql" 5432)) }}
{{- end }}
