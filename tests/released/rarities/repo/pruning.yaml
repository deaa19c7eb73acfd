apiVersion: v1
kind: ConfigMap
metadata: {name: pruning, namespace: default, labels: {team: shop}}
