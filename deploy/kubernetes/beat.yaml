apiVersion: apps/v1
kind: Deployment
metadata:
  name: memfold-beat
spec:
  replicas: 1 # A second one, during a rollout, does no harm.
  selector:
    matchLabels: {app.kubernetes.io/component: beat}
  template:
    metadata:
      labels: {app.kubernetes.io/component: beat}
    spec:
      containers:
        - name: memfold
          args: [worker, --roles=beat, --metrics-host=0.0.0.0, --metrics-port=9420]
          env:
            - {name: MEMFOLD_DATABASE_CONNECTIONS, value: "2"}
          ports:
            - {name: metrics, containerPort: 9420}
          resources:
            requests: {cpu: 50m, memory: 512Mi}
            limits: {memory: 1Gi}
          startupProbe: # Ten minutes, to download the models and migrate.
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
