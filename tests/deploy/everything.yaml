# Chart values with every feature on. They render and parse, but are not meant to run together.
image: {repository: registry.example/keyx-stream, tag: "1.0"}
imagePullSecrets: [{name: registry}]
kafka:
  inputTopics: [wire, "2024"]
  delivery: exactly-once
  tls: {caSecret: ca, clientSecret: client}
  sasl: {mechanism: SCRAM-SHA-256, username: keyx, passwordSecret: login}
schemaRegistry:
  {url: "https://schemas.example", username: keyx, passwordSecret: login, caSecret: ca, clientSecret: client}
settings:
  method: tfidf
  top: 5
  min-score: 0.25
  subjects: true
  subject-lang: de
  vocabulary-only: true
  explain: false
  option: [window=3]
  id-field: [meta.id]
  title-field: [head]
  text-field: [story]
  lang-field: [locale]
  copy-field: [url, source.name]
  lang: "no"
  plain-text: false
  copy-header: [tenant, x-desk-*]
  output-format: avro
  shared-ids: true
  move-output-from: old-tags
  threads: 2
  batch-size: 500
  commit-interval: 0.5
  half-life: 0
  snapshot-every: 1000000
  session-timeout: 20
  stall-timeout: 300
  kafka-option: [client_rack=a, compression_type=zstd]
  metrics-host: "::"
  log-level: debug
  log-format: json
files:
  vocabulary: {configMap: house, path: house.csv}
  block: {configMap: house, path: block.txt}
  sections: {configMap: house, path: sections.model}
  user-dictionary: {configMap: house, path: words.txt}
  model: {persistentVolumeClaim: models, path: model.json}
  idf: {persistentVolumeClaim: models, path: idf.txt}
podDisruptionBudget: {maxUnavailable: 25%}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: batch, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
priorityClassName: news
podAnnotations: {team: desk}
podLabels: {team: desk}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
autoscaling: {enabled: true, lagPerReplica: 2000000}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
