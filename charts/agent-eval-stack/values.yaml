# The image, resources and variables of job pods: see the agent-eval-provider chart.
# The watcher, the schedules and the tests run the same image.
provider:
  image:
    repository: localhost/agent-eval
    tag: ""

# Each tenant is a namespace for job pods and a workspace in MLflow. Its users see nothing of another's.
tenants:
  evals:
    # Each gets a generated token.
    users: [admin]
    # False for a namespace that exists already.
    createNamespace: true
    # For the notes and the schedules: where models are served, and the existing Secret in this
    # namespace that holds their api-key.
    modelUrl: ""
    modelSecret: ""

# The address that people use. Default: that of the ingress or the route.
publicUrl: ""
ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  # Tokens are sent with every request, so leave this out only if TLS ends before the ingress.
  tlsSecret: ""
# For OpenShift, with TLS at the edge.
route:
  enabled: false
  host: ""

proxy:
  image: docker.io/nginxinc/nginx-unprivileged:1.28.0-alpine
  replicas: 1
  # Your own tokens, under keys named <tenant>.<user>. Needed where Helm cannot look into the cluster, as in Argo CD.
  existingSecret: ""
  maxUpload: 2g
  resources:
    requests: {cpu: 20m, memory: 32Mi}
    limits: {memory: 256Mi}

evalhub:
  # An existing server, in place of ours. It must trust identity headers, and have the provider registered.
  externalUrl: ""
  # It holds the server, the sidecar and the init program.
  image: quay.io/evalhub/evalhub:1.0.2
  # How long the sidecar waits for one reply of a model.
  modelTimeout: 600s
  env: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

mlflow:
  # An existing server, in place of ours. It must have workspaces on and proxy its artifacts.
  externalUrl: ""
  image: ghcr.io/mlflow/mlflow:v3.19.0-full
  workers: 2
  artifacts:
    # s3://bucket/prefix, in place of a volume.
    s3Uri: ""
    # An existing Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and MLFLOW_S3_ENDPOINT_URL if needed.
    s3Secret: ""
    size: 100Gi
    storageClass: ""
  env: {}
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 3Gi}

postgresql:
  # False to use an existing server through existingSecret.
  enabled: true
  # Your own Secret with evalhub-url and mlflow-url, and with password if the server is ours.
  existingSecret: ""
  image: docker.io/library/postgres:17.6
  size: 50Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

# Fails a job whose pod was killed or cannot start, which EvalHub would never notice.
watcher:
  # From the moment that a job leaves its queue.
  deadlineSeconds: 43200
  # How long an image may fail to be pulled.
  pullSeconds: 30
  # How long a pod may be unschedulable, or otherwise not start.
  startSeconds: 900
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 512Mi}

# Suites that run on a timetable, each against its own last run that passed.
schedules: {}
#  nightly:
#    cron: "0 3 * * *"
#    tenant: evals
#    model: claude-sonnet-4-6
#    # EvalHub's test_data_ref: git, s3 or pvc. Leave it out for a suite inside the image.
#    testData: {git: {url: "https://git.example.com/team/skills", ref: main}}
#    shards: 4
#    parameters: {config: eval/triage/eval.yaml}

networkPolicies:
  # Without them, any pod can reach EvalHub and MLflow directly and claim to be anyone.
  enabled: true

# False on OpenShift, which assigns the user and group itself.
setUserIds: true
imagePullSecrets: []
