"""A throwaway Kubernetes API server on loopback.

    KUBE_BIN=DIR python tests/cluster.py bash -c 'kubectl apply -f web.yaml && kubectl get deploy'

KUBE_BIN holds kube-apiserver, etcd and kubectl. No controller runs, so a test plays the autoscaler
or the cloud controller itself, with `kubectl patch --field-manager=NAME`.
"""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

START_LIMIT_S = 90


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in sockets:
            listener.bind(("127.0.0.1", 0))
        return [listener.getsockname()[1] for listener in sockets]


def server_commands(home: Path, port: int, client: int, peer: int) -> list[list[str]]:
    client_url, peer_url = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    etcd = [
        "etcd",
        f"--data-dir={home}/etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
    ]
    apiserver = [
        "kube-apiserver",
        f"--etcd-servers={client_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        f"--cert-dir={home}/certs",
        f"--token-auth-file={home}/tokens.csv",
        f"--service-account-key-file={home}/sa.key",
        f"--service-account-signing-key-file={home}/sa.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        # Webhooks are off, so that no applied manifest makes the server dial out.
        "--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    ]
    return [etcd, apiserver]


def write_access_files(home: Path, port: int) -> None:
    token = secrets.token_hex(16)
    (home / "tokens.csv").write_text(f'{token},admin,1,"system:masters"\n')
    subprocess.run(["openssl", "genrsa", "-out", home / "sa.key", "2048"], check=True, capture_output=True)
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{home}/certs/apiserver.crt"}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (home / "kubeconfig").write_text(json.dumps(kubeconfig))


@contextlib.contextmanager
def cluster() -> Iterator[dict[str, str]]:
    """Yield an environment in which `kubectl` reaches a fresh API server and nothing else."""
    if "KUBE_BIN" not in os.environ:
        raise RuntimeError("Set KUBE_BIN to the folder that holds kube-apiserver, etcd and kubectl.")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        home, (port, client, peer) = Path(folder), free_ports(3)
        write_access_files(home, port)
        env = os.environ | {
            "PATH": os.environ["KUBE_BIN"] + os.pathsep + os.environ["PATH"],
            "KUBECONFIG": f"{home}/kubeconfig",
            "KUBECACHEDIR": f"{home}/cache",
        }
        log = stack.enter_context((home / "log").open("w"))
        commands = server_commands(home, port, client, peer)
        servers = [subprocess.Popen(command, env=env, stdout=log, stderr=log) for command in commands]
        for process in servers:
            stack.callback(process.wait)
            stack.callback(process.kill)
        deadline = time.monotonic() + START_LIMIT_S
        ready = ["sh", "-c", "kubectl get --raw /readyz && kubectl get service kubernetes"]
        while subprocess.run(ready, env=env, capture_output=True).returncode:
            if time.monotonic() > deadline:
                raise RuntimeError("The API server did not start:\n" + (home / "log").read_text()[-2000:])
            time.sleep(0.5)
        if any(process.poll() is not None for process in servers):
            raise RuntimeError("Another process took one of the ports; run it again.")
        yield env


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with cluster() as environment:
        sys.exit(subprocess.run(sys.argv[1:], env=environment).returncode)
