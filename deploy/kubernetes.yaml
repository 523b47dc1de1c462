# kubectl create secret generic sinterd-tokens --from-literal=tokens="$(openssl rand -hex 32)"
# kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: Service
metadata:
  name: sinterd
spec:
  selector:
    app.kubernetes.io/name: sinterd
  ports:
    - name: http
      port: 8080
      targetPort: http
---
# A lasting name for each pod, as in sinterd-0.sinterd-pods, which is what HAProxy and Dask need.
apiVersion: v1
kind: Service
metadata:
  name: sinterd-pods
spec:
  clusterIP: None
  # A pod that is draining still answers for its jobs and tensors.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: sinterd
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sinterd
spec:
  serviceName: sinterd-pods
  # Replicas share nothing, so more than one needs deploy/haproxy.cfg in place of the first Service.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sinterd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sinterd
    spec:
      automountServiceAccountToken: false
      # They would be named SINTERD_..., as the daemon's settings are.
      enableServiceLinks: false
      # The pause before the signal, then a drain of at most --timeout plus --idle-timeout.
      terminationGracePeriodSeconds: 375
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sinterd
          # Build deploy/Dockerfile, push it to your registry, and name it here.
          image: sinterd:0.2.0
          env:
            - name: SINTERD_TOKEN_FILE
              value: /run/secrets/sinterd/tokens
            # These three and the transfers under way share the volume.
            - name: SINTERD_CACHE_SIZE
              value: 10G
            - name: SINTERD_MAX_STORED
              value: 40G
            - name: SINTERD_MAX_JOB_RESULTS
              value: 20G
          ports:
            - name: http
              containerPort: 8080
          # --threads and --memory follow the limits.
          resources:
            requests:
              cpu: "4"
              memory: 8Gi
            limits:
              cpu: "4"
              memory: 8Gi
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Lets the Service forget the pod before it starts to refuse work.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/sinterd
            - name: tokens
              mountPath: /run/secrets/sinterd
              readOnly: true
      volumes:
        - name: tokens
          secret:
            secretName: sinterd-tokens
            defaultMode: 0440
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
