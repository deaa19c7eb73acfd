kubectl apply -f gone.yaml
