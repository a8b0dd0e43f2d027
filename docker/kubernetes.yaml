# Replicas on a PostgreSQL of yours. They need the secret `bsfcd`; docs/deploy.md has the commands.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bsfcd
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: bsfcd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bsfcd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add BSFCD_* variables, the prefix of the settings
      terminationGracePeriodSeconds: 35 # 5 s of preStop, then up to 20 s of draining
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bsfcd
          image: bsfcd:2.0.0 # where you pushed the image of docker/Dockerfile
          ports:
            - {name: http, containerPort: 8080}
          env:
            - name: BSFCD_API_KEY
              valueFrom:
                secretKeyRef: {name: bsfcd, key: api-key}
            - name: BSFCD_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: bsfcd, key: database-url}
            - name: BSFCD_WORKERS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 4Gi}
          # A pod joins once it has reached the database. It stays if the database goes away, since it
          # still predicts from its cache and tells other callers to retry.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]} # until the Service has stopped sending requests here
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: bsfcd
spec:
  selector: {app.kubernetes.io/name: bsfcd}
  ports:
    - {name: http, port: 80, targetPort: http}
