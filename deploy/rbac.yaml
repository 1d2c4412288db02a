# The least that `inferward scan k8s://` needs for a complete scan of a cluster.
apiVersion: v1
kind: Namespace
metadata:
  name: inferward
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: inferward
  namespace: inferward
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: inferward
rules:
  # What runs, and on which platform.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list]
  # Only those that pods name: flags and variables, and labels for owner and environment.
  - apiGroups: [""]
    resources: [configmaps, namespaces]
    verbs: [get]
  # The pods' owners, of which only the metadata is asked for.
  - apiGroups: [apps]
    resources: [replicasets, deployments, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [list]
  # What leads to a pod.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list]
  # Each of the rest is needed only where the cluster has that API.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, tcproutes, tlsroutes]
    verbs: [list]
  - apiGroups: [inference.networking.k8s.io, inference.networking.x-k8s.io]
    resources: [inferencepools]
    verbs: [list]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list]
  - apiGroups: [networking.istio.io]
    resources: [virtualservices]
    verbs: [list]
  - apiGroups: [traefik.io]
    resources: [ingressroutes]
    verbs: [list]
  - apiGroups: [ray.io]
    resources: [rayservices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: inferward
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: inferward
subjects:
  - kind: ServiceAccount
    name: inferward
    namespace: inferward
