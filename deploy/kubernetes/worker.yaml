apiVersion: apps/v1
kind: Deployment
metadata:
  name: memfold-worker
spec:
  # scaling.yaml sets the number of replicas.
  strategy: # A rollout adds no pod, and so no connection to Postgres.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
    spec:
      containers:
        - name: memfold
          args: [worker, "--roles=intake,index,runs", --concurrency=2, --metrics-host=0.0.0.0, --metrics-port=9420]
          env:
            - {name: MEMFOLD_DATABASE_CONNECTIONS, value: "4"}
          ports:
            - {name: metrics, containerPort: 9420}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          startupProbe: # Ten minutes, to download the models and migrate.
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
