kubectl apply --prune -l team=shop -f pruning.yaml
