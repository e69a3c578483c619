# What the three deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add variables that start with MEMFOLD_.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: memfold
          image: memfold:0.1.0
          envFrom:
            - secretRef: {name: memfold}
          # Named one by one, so that a pod that lacks one stays down, rather than keep events in a folder that is lost.
          env:
            - name: MEMFOLD_DATABASE_URL
              valueFrom: {secretKeyRef: {name: memfold, key: MEMFOLD_DATABASE_URL}}
            - name: MEMFOLD_REDIS_URL
              valueFrom: {secretKeyRef: {name: memfold, key: MEMFOLD_REDIS_URL}}
            - name: MEMFOLD_QDRANT_URL
              valueFrom: {secretKeyRef: {name: memfold, key: MEMFOLD_QDRANT_URL}}
            - name: MEMFOLD_API_KEY
              valueFrom: {secretKeyRef: {name: memfold, key: MEMFOLD_API_KEY}}
            - {name: MEMFOLD_HOME, value: /tmp/memfold}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: models, emptyDir: {}}
