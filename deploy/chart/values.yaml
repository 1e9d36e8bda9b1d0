image:
  # No image is published: build deploy/Dockerfile and push it to a registry of yours.
  repository: keyx-stream
  # Empty takes the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Unused while autoscaling is on. Replicas beyond the input's partitions stand by.
replicas: 2

kafka:
  # With autoscaling, use a full name such as kafka.kafka.svc:9092: KEDA dials it from its own namespace.
  brokers: kafka:9092
  # The first keeps its keys in the output, and the others get TOPIC:KEY, unless settings has shared-ids: true.
  inputTopics: [news]
  outputTopic: news-tags
  deadLetterTopic: news-dead-letters
  # It also names the worker's own topics, GROUP-statistics and GROUP-snapshots. Each release needs its own.
  group: keyx
  delivery: at-least-once
  # The Secrets named below must exist in the release's namespace. The chart holds no secret itself.
  tls:
    # Implied by either Secret. Without caSecret the image's public authorities are trusted.
    enabled: false
    caSecret: ""
    caKey: ca.crt
    # For mutual TLS.
    clientSecret: ""
    certKey: tls.crt
    keyKey: tls.key
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    username: ""
    passwordSecret: ""
    passwordKey: password
    # For OAUTHBEARER, in place of the user: one of tokenUrl, tokenSecret and serviceAccountAudience.
    oauth:
      # Client credentials. clientSecret names the Secret that holds the client's secret.
      tokenUrl: ""
      clientId: ""
      clientSecret: ""
      clientSecretKey: client-secret
      scopes: []
      audience: ""
      caSecret: ""
      caKey: ca.crt
      # A Secret with a token that something else rotates.
      tokenSecret: ""
      tokenKey: token
      # The token of serviceAccountName, for this audience.
      serviceAccountAudience: ""
      # Such as [logicalCluster=lkc-123, identityPoolId=pool-abc].
      extensions: []

# To read Avro, Protobuf and JSON Schema. settings.output-format: avro also writes Avro.
schemaRegistry:
  url: ""
  # Basic authentication, or else a bearer token.
  username: ""
  passwordSecret: ""
  passwordKey: password
  tokenSecret: ""
  tokenKey: token
  # As under kafka.tls.
  caSecret: ""
  caKey: ca.crt
  clientSecret: ""
  certKey: tls.crt
  keyKey: tls.key

# Any other option of `keyx run`, by its name. A change restarts the pods.
settings: {}
#  top: 5
#  min-score: 0.2
#  subject-lang: de
#  copy-field: [url, source.name]

# Files to mount, for the options vocabulary, block, model, sections, idf and user-dictionary.
files: {}
#  vocabulary: {configMap: house-vocabulary, path: vocabulary.csv}
#  model: {persistentVolumeClaim: models, path: sport/model.json}

metricsPort: 9464

# docs/kubernetes.md gives the measurements. A replica uses no more cores than its `threads` setting, so it needs no CPU limit.
resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    memory: 1Gi

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Replicas spread over each of these where the scheduler can.
topologyKeys: [kubernetes.io/hostname, topology.kubernetes.io/zone]
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
serviceAccountName: ""
podAnnotations: {}
podLabels: {}
# On OpenShift, which picks the user itself, set all three to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

# Needs KEDA 2.11 or newer.
autoscaling:
  enabled: false
  minReplicas: 1
  # KEDA also stops at the input's partition count.
  maxReplicas: 6
  # The waiting messages that justify one replica: a few seconds of its work.
  lagPerReplica: 10000
  # Lag falls to zero as soon as there are enough replicas, so a quick scale-down would only flap.
  scaleDownAfterSeconds: 900

# `keyx serve`, as a Deployment and Service named NAME-serve, with the worker's group, settings, files and resources.
serve:
  enabled: false
  replicas: 2
  port: 8080
  # A Secret with the bearer token. Without one, whatever can reach the Service can use it.
  tokenSecret: ""
  tokenKey: token

# These two need the Prometheus Operator. `labels` are for its selectors, such as {release: kube-prometheus-stack}.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
