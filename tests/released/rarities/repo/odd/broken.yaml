data: a: b
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cut-off}
