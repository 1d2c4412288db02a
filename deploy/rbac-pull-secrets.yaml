# Only for `inferward scan --pull-secrets`. Apply it to each namespace whose pull secrets may be read:
#   kubectl apply --namespace NAMESPACE -f rbac-pull-secrets.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: inferward-pull-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
    # Put your pull secrets' names here. RBAC cannot tell them from other Secrets by their type.
    resourceNames: [regcred]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: inferward-pull-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inferward-pull-secrets
subjects:
  - kind: ServiceAccount
    name: inferward
    namespace: inferward
