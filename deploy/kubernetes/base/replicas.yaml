apiVersion: apps/v1
kind: Deployment
metadata:
  name: opwire
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: opwire}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  minReadySeconds: 5  # For the balancers to find a new replica before an old one goes.
  template:
    metadata:
      labels: {app.kubernetes.io/name: opwire}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      enableServiceLinks: false  # The Service named opwire would set OPWIRE_PORT to a URL.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: opwire}
      containers:
        - name: opwire
          image: opwire
          ports: [{name: http, containerPort: 8000}]
          env:
            - name: OPWIRE_API_KEY
              valueFrom:
                secretKeyRef: {name: opwire, key: api-key}
            - {name: OPWIRE_DRAIN_SECONDS, value: "5"}
            - {name: OPWIRE_ACCESS_LOG, value: "true"}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "2", memory: 8Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: compile-cache, mountPath: /tmp}]
      volumes:
        - name: compile-cache
          emptyDir: {sizeLimit: 256Mi}
---
# Headless, so that the balancers learn each replica's own address.
apiVersion: v1
kind: Service
metadata:
  name: opwire-replicas
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: opwire}
  ports: [{name: http, port: 8000}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: opwire
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: opwire}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleDown:  # Slowly, since a replica takes its resident values with it.
      stabilizationWindowSeconds: 1800
      policies: [{type: Pods, value: 1, periodSeconds: 600}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: opwire
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: opwire}
