kubectl apply -l team=shop --validate=false -f k8s/
if [ "$1" = new ]; then
  sed 's/TAG/1.0/' web.yaml | kubectl apply -f -
else
  kubectl delete configmap first
fi
kubectl apply -f odd/ -f gone.yaml
