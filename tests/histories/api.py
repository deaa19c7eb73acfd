"""Plain requests to the throwaway server, for what needs no kubectl."""

import http.client
import json
import ssl
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

CONTENT_TYPES = {
    "strategic": "application/strategic-merge-patch+json",
    "merge": "application/merge-patch+json",
    "json": "application/json-patch+json",
}


class Api:
    def __init__(self, env):
        config = json.loads(Path(env["KUBECONFIG"]).read_text())
        cluster = config["clusters"][0]["cluster"]
        context = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self.env, self.token = env, config["users"][0]["user"]["token"]
        self.connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=context)

    def request(self, method, path, body=None, patch_type=None):
        """The answer, and the server's message where it refuses."""
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": CONTENT_TYPES.get(patch_type, "application/json"),
        }
        try:
            self.connection.request(method, path, body if body is None else json.dumps(body), headers)
            response = self.connection.getresponse()
        except (ConnectionError, ssl.SSLError):  # the server closes a connection that has been idle
            self.connection.close()
            self.connection.request(method, path, body if body is None else json.dumps(body), headers)
            response = self.connection.getresponse()
        content = response.read()
        if response.status < 300:
            return json.loads(content), None
        return None, json.loads(content)["message"] if content.startswith(b"{") else content.decode()

    def create(self, body, kind, namespace="default", dry_run=False):
        query = "?fieldValidation=Strict&fieldManager=kubectl-create" + "&dryRun=All" * dry_run
        return self.request("POST", url(kind, namespace) + query, body)

    def make_namespace(self, name):
        self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    def install(self, definition):
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        self.request("POST", path, definition)
        spec = definition["spec"]
        for _ in range(100):
            served, _ = self.request("GET", f"/apis/{spec['group']}/{spec['versions'][0]['name']}")
            if served and any(resource["name"] == spec["names"]["plural"] for resource in served["resources"]):
                return
            time.sleep(0.1)
        raise RuntimeError(f"{definition['metadata']['name']} was never served")


def url(kind, namespace, name=""):
    parts = ["apis" if kind.group else "api", kind.api_version]
    parts += ["namespaces", namespace] if kind.namespaced else []
    return "/" + "/".join([*parts, kind.plural, *([quote(name, safe="")] if name else [])])
