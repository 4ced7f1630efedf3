apiVersion: v1
kind: Service
metadata:
  name: opwire
spec:
  selector: {app.kubernetes.io/name: opwire-balancer}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: opwire-balancer
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: opwire-balancer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: opwire-balancer}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:3.2-alpine
          ports: [{name: http, containerPort: 8080}]
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # HAProxy's resolver does not use the search domains.
            - {name: REPLICAS, value: "opwire-replicas.$(NAMESPACE).svc.cluster.local:8000"}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          livenessProbe:
            tcpSocket: {port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}  # Until the Service has stopped sending it callers.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}]
      volumes:
        - name: config
          configMap: {name: opwire-balancer}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: opwire-balancer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: opwire-balancer}
