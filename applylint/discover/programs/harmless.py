"""The programs that plainly edit no manifest. Any other program that is not followed may.

Output that a script redirects into a file is followed, whatever prints it, so it does not count here.
"""

import re

from applylint.discover.shell.interface import Call
from applylint.discover.shell.unknowns import unknown_name

_NEVER_EDIT = frozenset(
    re.findall(
        r"\S+",
        """
        alias base64 bc cal chgrp chown clear cmp column comm cut date df diff dig du egrep expr fgrep file fold free
        getent grep hash head hexdump host hostname id jobs jq kill logger ls lsb_release md5sum nc netstat nl
        nproc nslookup od paste pgrep ping printenv ps rev rg rmdir seq sha1sum sha256sum sha512sum shasum ssh ssh-add
        ssh-agent ssh-keygen ssh-keyscan stat sync tac tail tput tr tree tty type ulimit uname unalias uniq uptime
        uuidgen wc whereis whoami xxd yes
        apk apt apt-get apt-key brew dnf dpkg snap yum
        cosign crane hadolint shellcheck skopeo trivy
        conftest kube-linter kube-score kubeconform kubeval yamllint
        ctlptl doctl eksctl ibmcloud k0s k3d k3s kind kubectx kubelogin kubens kwokctl microk8s minikube stern tsh
        """,
    )
)
_CONTAINER_WRITES = r"(?:^| )(?:cp|compose|-v|--volume|--mount|-o|--output)\b"
# Programs that edit files only when their arguments, joined by spaces, fit a regular expression.
_EDIT_ONLY_WITH = {
    "awk": r"inplace|system|>",
    "aws": r"\bs3 (?:cp|sync|mv)\b|\bget-object\b",
    "az": r"\bdownload",
    "buildah": _CONTAINER_WRITES,
    "curl": r"(?:^| )(?:-[a-zA-Z]*[oO](?! ?(?:/dev/null|-)(?: |$))|-[a-zA-Z]*O|--output|--remote-name)",
    "docker": _CONTAINER_WRITES,
    "gcloud": r"\bstorage (?:cp|rsync|mv)\b|\bscp\b",
    "git": r"(?:^| )(?:am|apply|cherry-pick)(?: |$)",
    "gsutil": r"\b(?:cp|rsync|mv)\b",
    "helm": r"--output-dir|--untar",
    "openssl": r"(?:^| )-out \S+\.(?:ya?ml|json)",
    "podman": _CONTAINER_WRITES,
    "sort": r"(?:^| )(?:-o|--output)",
    "wget": r"^(?!.*(?:O ?-(?: |$)|--spider))",
}


def may_edit_manifests(call: Call) -> bool:
    # `$DOCKER` is taken to be docker.
    variable = (unknown_name(call.name) or "").lower()
    name = variable if variable in _EDIT_ONLY_WITH else call.name
    if name in _EDIT_ONLY_WITH:
        return re.search(_EDIT_ONLY_WITH[name], " ".join(call.arguments)[:2000]) is not None
    return name not in _NEVER_EDIT
