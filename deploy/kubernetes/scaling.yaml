# Due work is rows in SQL, so KEDA counts it there. Celery's queue is capped, and is no measure of it.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: memfold-worker
spec:
  scaleTargetRef: {name: memfold-worker}
  minReplicaCount: 1 # Nothing becomes due unless a worker reads the stream.
  maxReplicaCount: 6 # More need more than Postgres's default 100 connections: see docs/deployment.md.
  triggers:
    - type: postgresql
      authenticationRef: {name: memfold-database}
      metadata:
        query: SELECT count(*) FROM users WHERE due_at <= now()
        targetQueryValue: "20" # Waiting users for each worker.
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: memfold-database
spec:
  secretTargetRef:
    - {parameter: connection, name: memfold, key: MEMFOLD_DATABASE_URL}
