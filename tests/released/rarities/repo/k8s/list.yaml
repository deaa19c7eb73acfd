apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: first, labels: {team: shop}}, date: {}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: filtered}}
