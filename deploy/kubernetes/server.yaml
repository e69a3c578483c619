apiVersion: apps/v1
kind: Deployment
metadata:
  name: memfold-server
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: server}
  template:
    metadata:
      labels: {app.kubernetes.io/component: server}
    spec:
      containers:
        - name: memfold
          args: [serve, --host, 0.0.0.0]
          env:
            - {name: MEMFOLD_DATABASE_CONNECTIONS, value: "10"}
          ports:
            - {name: http, containerPort: 8420}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          startupProbe: # Ten minutes, to download the models and migrate.
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop: # Go on answering until the service has stopped sending requests here.
              exec: {command: [sleep, "5"]}
---
apiVersion: v1
kind: Service
metadata:
  name: memfold-server
spec:
  selector: {app.kubernetes.io/component: server}
  ports:
    - {name: http, port: 8420, targetPort: http}
