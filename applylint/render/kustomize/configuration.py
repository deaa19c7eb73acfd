"""The field specs that kustomize starts with, and how `configurations` add to them."""

from collections.abc import Iterator
from typing import TypeAlias

from applylint.render.kustomize.fields import FieldSpec, Gvk, Specs, gvk_in, merge_specs, specs_in
from applylint.render.kustomize.order import rank
from applylint.render.kustomize.settings import Setting

# A transformer's name gives the fields that it edits. A kind gives the fields that hold the names of its objects.
Configuration: TypeAlias = dict[str | Gvk, Specs]
_TRANSFORMERS = "namePrefix nameSuffix namespace commonLabels labels templateLabels commonAnnotations images replicas"
_RBAC, _ADMISSION = "rbac.authorization.k8s.io", "admissionregistration.k8s.io"
_POD_SPECS = {"Pod": "spec", "PodTemplate": "template/spec", "CronJob": "spec/jobTemplate/spec/template/spec"}


def _gvk(text: str) -> Gvk:
    """`Kind`, `version/Kind` or `group/version/Kind`, where a part may be empty."""
    return Gvk(*f"//{text}".split("/")[-3:])


def _specs(kinds: str, *paths: str, create: bool = False) -> Specs:
    return tuple(FieldSpec(_gvk(kind), path, create) for kind in kinds.split() or [""] for path in paths)


def _in_pods(kinds: str, *paths: str) -> Specs:
    return tuple(
        FieldSpec(gvk, f"{_POD_SPECS.get(gvk.kind, 'spec/template/spec')}/{path}")
        for gvk in map(_gvk, kinds.split())
        for path in paths
    )


def _in_templates(field: str, stateful_set: str) -> Specs:
    kinds = f"v1/ReplicationController Deployment ReplicaSet DaemonSet {stateful_set} batch//Job"
    jobs = f"spec/jobTemplate/metadata/{field}", f"spec/jobTemplate/spec/template/metadata/{field}"
    return (
        _specs("", f"metadata/{field}", create=True)
        + _specs(kinds, f"spec/template/metadata/{field}", create=True)
        + _specs("batch//CronJob", *jobs, create=True)
    )


def _in_containers(*paths: str) -> Iterator[str]:
    return (f"{containers}/{path}" for containers in ("containers", "initContainers") for path in paths)


_TEMPLATE_LABELS = _in_templates("labels", "apps//StatefulSet") + _specs(
    "apps//StatefulSet", "spec/volumeClaimTemplates[]/metadata/labels", create=True
)
_AFFINITIES = (
    f"affinity/{sort}/{term}/labelSelector/matchLabels"
    for sort in ("podAffinity", "podAntiAffinity")
    for term in (
        "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
        "requiredDuringSchedulingIgnoredDuringExecution",
    )
)
_POD_SELECTORS = (f"spec/{holder}podSelector/matchLabels" for holder in ("", "ingress/from/", "egress/to/"))
_SELECTORS = (
    _specs("v1/Service v1/ReplicationController", "spec/selector", create=True)
    + _specs("Deployment ReplicaSet DaemonSet apps//StatefulSet", "spec/selector/matchLabels", create=True)
    + _specs("batch//Job policy//PodDisruptionBudget", "spec/selector/matchLabels")
    + _specs("batch//CronJob", "spec/jobTemplate/spec/selector/matchLabels")
    + _specs("networking.k8s.io//NetworkPolicy", *_POD_SELECTORS)
    + _in_pods(
        "apps//Deployment apps//StatefulSet", *_AFFINITIES, "topologySpreadConstraints/labelSelector/matchLabels"
    )
)
_IMAGES = (
    f"{pod}/{path}"
    for pod in ("spec", "spec/template/spec")
    for path in ("containers[]/image", "initContainers[]/image", "volumes[]/image/reference")
)
_SCALED = "Deployment ReplicationController ReplicaSet StatefulSet"
# Kustomize's two lists of workloads differ, and neither is complete.
_MOUNTING = "v1/Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob"
_RUNNING = "Pod Deployment ReplicationController DaemonSet StatefulSet Job CronJob"
_NGINX = r"metadata/annotations/nginx.ingress.kubernetes.io\/"
_BINDINGS = f"{_RBAC}//RoleBinding {_RBAC}//ClusterRoleBinding"
_WEBHOOKS = f"{_ADMISSION}//ValidatingWebhookConfiguration {_ADMISSION}//MutatingWebhookConfiguration"

_BUILT_IN: Configuration = {
    "namePrefix": _specs("", "metadata/name"),
    "nameSuffix": _specs("", "metadata/name"),
    "namespace": _specs("Namespace", "metadata/name", create=True)
    + _specs("apiregistration.k8s.io//APIService", "spec/service/namespace", create=True)
    + _specs(
        "apiextensions.k8s.io//CustomResourceDefinition", "spec/conversion/webhook/clientConfig/service/namespace"
    ),
    "labels": (),
    "templateLabels": _TEMPLATE_LABELS,
    "commonLabels": _SELECTORS + _TEMPLATE_LABELS,
    "commonAnnotations": _in_templates("annotations", "StatefulSet"),
    "images": _specs("", *_IMAGES, create=True),
    "replicas": _specs(_SCALED, "spec/replicas", create=True),
    **{_gvk(kind): _specs("HorizontalPodAutoscaler", "spec/scaleTargetRef/name") for kind in _SCALED.split()},
    _gvk("v1/ConfigMap"): _in_pods(_MOUNTING, "volumes/configMap/name", "volumes/projected/sources/configMap/name")
    + _in_pods(_MOUNTING, *_in_containers("env/valueFrom/configMapKeyRef/name", "envFrom/configMapRef/name"))
    + _specs("Node", "spec/configSource/configMap")
    + _specs("Role ClusterRole", "rules/resourceNames")
    + _specs("Ingress", f"{_NGINX}fastcgi-params-configmap"),
    _gvk("v1/Secret"): _in_pods(_MOUNTING, "volumes/secret/secretName", "volumes/projected/sources/secret/name")
    + _in_pods(_MOUNTING, *_in_containers("env/valueFrom/secretKeyRef/name", "envFrom/secretRef/name"))
    + _in_pods(_MOUNTING, "imagePullSecrets/name")
    + _in_pods("serving.knative.dev/v1/Service", "containers/env/valueFrom/secretKeyRef/name")
    + _specs("Ingress", "spec/tls/secretName", f"{_NGINX}auth-secret", f"{_NGINX}auth-tls-secret")
    + _specs("Ingress", r"metadata/annotations/ingress.kubernetes.io\/auth-secret")
    + _specs("ServiceAccount", "imagePullSecrets/name")
    + _specs("StorageClass", "parameters/secretName", "parameters/adminSecretName", "parameters/userSecretName")
    + _specs("StorageClass", "parameters/secretRef")
    + _specs("Role ClusterRole", "rules/resourceNames")
    + _specs("PersistentVolume", "spec/azureFile/secretName"),
    _gvk("v1/Service"): _specs("apps//StatefulSet", "spec/serviceName")
    + _specs("Ingress", "spec/rules/http/paths/backend/serviceName", "spec/backend/serviceName")
    + _specs("Ingress", "spec/rules/http/paths/backend/service/name", "spec/defaultBackend/service/name")
    + _specs("apiregistration.k8s.io//APIService", "spec/service/name")
    + _specs(_WEBHOOKS, "webhooks/clientConfig/service"),
    _gvk(f"{_RBAC}//Role"): _specs(f"{_RBAC}//RoleBinding", "roleRef/name"),
    _gvk(f"{_RBAC}//ClusterRole"): _specs(_BINDINGS, "roleRef/name"),
    _gvk("v1/ServiceAccount"): _specs(_BINDINGS, "subjects") + _in_pods(_RUNNING, "serviceAccountName"),
    _gvk("v1/PersistentVolumeClaim"): _in_pods(_RUNNING, "volumes/persistentVolumeClaim/claimName"),
    _gvk("v1/PersistentVolume"): _specs("PersistentVolumeClaim", "spec/volumeName")
    + _specs("ClusterRole", "rules/resourceNames"),
    _gvk("storage.k8s.io/v1/StorageClass"): _specs("PersistentVolume PersistentVolumeClaim", "spec/storageClassName")
    + _specs("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
    _gvk("scheduling.k8s.io/v1/PriorityClass"): _in_pods(_RUNNING, "priorityClassName"),
    _gvk(f"{_ADMISSION}//ValidatingAdmissionPolicy"): _specs(
        f"{_ADMISSION}//ValidatingAdmissionPolicyBinding", "spec/policyName"
    ),
}


def configuration_in(root: Setting) -> Configuration:
    found: Configuration = {name: _sorted(specs_in(root[name])) for name in _TRANSFORMERS.split()}
    for entry in root["nameReference"]:
        found[gvk_in(entry)] = merge_specs(found.get(gvk_in(entry), ()), specs_in(entry["fieldSpecs"]))
    return found


def merge(kept: Configuration, incoming: Configuration) -> Configuration:
    if incoming is DEFAULT and (kept is DEFAULT or not kept):
        return DEFAULT
    merged = dict(kept)
    for key, specs in incoming.items():
        if isinstance(key, str):
            merged[key] = _sorted(merge_specs(kept.get(key, ()), specs))
        elif kept.get(key) is not specs:
            merged[key] = merge_specs(kept[key], specs) if key in kept else specs
    return merged


def _sorted(specs: Specs) -> Specs:
    return tuple(sorted(specs, key=lambda spec: rank(*spec.gvk)))


DEFAULT: Configuration = {key: _sorted(specs) for key, specs in _BUILT_IN.items()}
