# The server, workers and beat. Postgres, Redis, Qdrant, KEDA and the secret `memfold` are yours to provide:
# see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, worker.yaml, beat.yaml, scaling.yaml]
labels:
  - pairs: {app.kubernetes.io/name: memfold}
    includeSelectors: true
patches:
  - path: pod.yaml
    target: {kind: Deployment}
