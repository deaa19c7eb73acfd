"""Repositories that grow along one axis. Each function gives the files of the base, or with `new` of the change."""

import hashlib
import json

import yaml

APPLY = {"deploy.sh": "kubectl apply -f k8s/\n"}


def text(*objects):
    return "---\n".join(yaml.safe_dump(json.loads(json.dumps(data)), sort_keys=False) for data in objects)


def named(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | fields


def workload(name="web", app=None, pod=(), labels=(), **container):
    selector = {"app": app or name}
    spec = {"containers": [{"name": "web", "image": "example.com/web:1"} | container]} | dict(pod)
    template = {"metadata": {"labels": selector | dict(labels)}, "spec": spec}
    return named("apps/v1", "Deployment", name, spec={"selector": {"matchLabels": selector}, "template": template})


def relabelled(name, new):
    return workload(name, f"{name}-new" if new else name)


def settings(name, **data):
    return named("v1", "ConfigMap", name, data=data or {"mode": "live"})


def service(name, app, ports=({"port": 80},)):
    return named("v1", "Service", name, spec={"selector": {"app": app}, "ports": list(ports)})


def claim(name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return named("v1", "PersistentVolumeClaim", name, spec=spec)


def applied(*objects):
    return APPLY | {"k8s/all.yaml": text(*objects)}


def lines(line, count):
    return "".join(line.replace("@", str(index)) for index in range(count))


def one_folder(new):
    return {"k8s/web.yaml": text(relabelled("web", new))}


def application(name, path, namespace="shop"):
    spec = {
        "source": {"path": path},
        "destination": {"namespace": namespace, "server": "https://kubernetes.default.svc"},
        "syncPolicy": {"automated": {"prune": True}},
    }
    return named("argoproj.io/v1alpha1", "Application", name, spec=spec)


def flux(name, path, **spec):
    spec |= {"path": path, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    return named("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=spec)


def apps(count, new):
    return {f"apps/a{index}/web.yaml": text(relabelled(f"web{index}", new)) for index in range(count)}


def built(objects, **fields):
    return {"app/all.yaml": text(*objects), "app/kustomization.yaml": text({"resources": ["all.yaml"]} | fields)}


def make_variables(count, new):
    return one_folder(new) | {
        "Makefile": lines("N@ := n@\n.PHONY: t@\nt@: tools\n\tkubectl apply -n $(N@) -f k8s/\n", count) + "tools:\n"
    }


def make_calls(count, new):
    return one_folder(new) | {
        "Makefile": "up:\n\tkubectl apply -n $(N) -f k8s/\n" + lines("t@:\n\t$(MAKE) up N=n@\n", count)
    }


def task_targets(count, new):
    return one_folder(new) | {
        "Taskfile.yml": "version: '3'\ntasks:\n" + lines("  t@:\n    cmds:\n    - kubectl apply -n n@ -f k8s/\n", count)
    }


def github_matrix(count, new):
    return apps(count, new) | {
        ".github/workflows/a.yml": "on: push\njobs:\n  j:\n    runs-on: x\n    steps:\n"
        "    - run: kubectl apply -f apps/${{ matrix.n }}/\n    strategy:\n      matrix:\n        n:\n"
        + lines("        - a@\n", count)
    }


def gitlab_jobs(count, new):
    return one_folder(new) | {".gitlab-ci.yml": lines("j@:\n  script:\n  - kubectl apply -n n@ -f k8s/\n", count)}


def scripts(count, new):
    return one_folder(new) | {f"d{index}.sh": f"kubectl apply -n n{index} -f k8s/\n" for index in range(count)}


def commands(count, new):
    return apps(count, new) | {"d.sh": lines("kubectl apply -f apps/a@/web.yaml\n", count)}


def applications(count, new):
    return (
        apps(count, new)
        | {"root.yaml": text(application("root", "argo"))}
        | {f"argo/a{index}.yaml": text(application(f"a{index}", f"apps/a{index}")) for index in range(count)}
    )


def applications_one_folder(count, new):
    return one_folder(new) | {
        "argo/all.yaml": text(*(application(f"a{index}", "k8s", f"n{index}") for index in range(count)))
    }


def deleted_applications(count, new):
    return (
        apps(count, False)
        | {"root.yaml": text(application("root", "argo"))}
        | {
            f"argo/a{index}.yaml": text(application(f"a{index}", f"apps/a{index}"))
            for index in range(1 if new else count)
        }
    )


def flux_kustomizations(count, new):
    return (
        apps(count, new)
        | {"cluster/root.yaml": text(flux("root", "./cluster"))}
        | {
            f"cluster/a{index}.yaml": text(flux(f"a{index}", f"./apps/a{index}", dependsOn=[{"name": "a0"}]))
            for index in range(count)
        }
    )


def variables(count, new):
    return applied(workload(env=[{"name": f"V{index}", "value": f"v{new}"} for index in range(count)]))


def removed_variables(count, new):
    return applied(workload(env=[{"name": f"V{new}{index}", "value": "v"} for index in range(count)]))


def findings_of_one_object(count, new):
    return applied(workload(env=[{"name": f"V{index}", "value": index + new} for index in range(count)]))


def lost_keys(count, new):
    env = [
        {"name": f"V{index}", "valueFrom": {"configMapKeyRef": {"name": "c", "key": f"kFalse{index}"}}}
        for index in range(count)
    ]
    return applied(workload(env=env), settings("c", **{f"k{new}{index}": "a" for index in range(count)}))


def ports(count, new):
    return applied(
        workload(ports=[{"name": f"p{index}", "containerPort": 1000 + index} for index in range(count)]),
        service(
            "web",
            "web",
            [
                {"name": f"p{index}", "port": 1000 + index, "targetPort": f"{'q' if new and index else 'p'}{index}"}
                for index in range(count)
            ],
        ),
    )


def volumes(count, new):
    pod = {"volumes": [{"name": f"v{index}", "configMap": {"name": f"c{index}"}} for index in range(count)]}
    return applied(
        workload(
            pod=pod,
            volumeMounts=[
                {"name": f"v{index}", "mountPath": f"/{new}{index}", "subPath": "mode"} for index in range(count)
            ],
        ),
        *(settings(f"c{index}", mode=str(new)) for index in range(count)),
    )


def workloads_of_one_service(count, new):
    return applied(
        service("web", "web"),
        *(workload(f"w{index}", "web", ports=[{"containerPort": 80 + new}]) for index in range(count)),
    )


def pruned_objects(count, new):
    return {
        "argo/a.yaml": text(application("a", "k8s")),
        "k8s/all.yaml": text(*(claim(f"c{new}{index}".lower()) for index in range(count))),
    }


def moved_files(count, new):
    return {f"{new}/a{index}/web.yaml": text(workload(f"w{index}")) for index in range(count)}


def findings_in_one_file(count, new):
    return applied(*(relabelled(f"w{index}", new) for index in range(count)))


def accept_comments(count, new):
    files = findings_in_one_file(count, new)
    return files | {
        "k8s/all.yaml": files["k8s/all.yaml"].replace(
            "  selector:\n", "  selector: # applylint: accept[immutable-field] x\n"
        )
    }


def removed_from_build(count, new):
    files = {f"app/c{index}.yaml": text(claim(f"c{index}")) for index in range(count)}
    return files | {
        "argo/a.yaml": text(application("a", "app")),
        "app/kustomization.yaml": "resources:\n" + lines("- c@.yaml\n", 1 if new else count),
    }


def containers_with_variables(count, new):
    return applied(
        workload(
            pod={
                "containers": [
                    {
                        "name": f"c{index}",
                        "image": "web:1",
                        "env": [{"name": f"{key}{new}", "value": str(new)} for key in "AB"],
                    }
                    for index in range(count)
                ]
            }
        )
    )


def numbered_services(count, new):
    return applied(
        *(
            data
            for index in range(count)
            for data in (workload(f"web{index}"), service(f"web{index}", f"web{index}" + "x" * new))
        )
    )


def secret_references(count, new):
    return applied(
        *(
            data
            for index in range(count)
            for data in (
                workload(f"w{index}", envFrom=[{"secretRef": {"name": f"secret{index}" + "s" * new}}]),
                named("v1", "Secret", f"secret{index}"),
                service(f"w{index}", f"w{index}"),
            )
        )
    )


def unmatched_images(count, new):
    return built(
        [workload(f"web{index}", image=f"web{index}") for index in range(count)],
        images=[{"name": f"{'r/' * new}web{index}", "newTag": "v1"} for index in range(count)],
    )


def names(count):
    """Past the number that are all compared with each other, and unlike in more than digits."""
    return [f"web-{hashlib.sha256(bytes([index])).hexdigest()[:8]}" for index in range(10 * count)]


def unmatched_targets(count, new):
    patch = text([{"op": "add", "path": "/spec/replicas", "value": 1}])
    patches = [{"target": {"kind": "Deployment", "name": name + "x" * new}, "patch": patch} for name in names(count)]
    return built(list(map(workload, names(count))), patches=patches)


def misspelt_references(count, new):
    users = [workload(name, envFrom=[{"configMapRef": {"name": f"{name}x"}}]) for name in names(count) if new]
    return applied(*users, *map(settings, names(count)))


def misspelt_selectors(count, new):
    services = [service(f"s{index}", f"{name}x") for index, name in enumerate(names(count)) if new]
    return applied(*map(workload, names(count)), *services)


def repeated_keys(count, new):
    return applied(workload(env=[{"name": f"V{index // 2}", "value": f"{new}{index}"} for index in range(2 * count)]))


def patched_variables(count, new):
    return built(
        [variables_of(count, "a")], patches=[{"patch": text(variables_of(count, 1 if new else "b"))}], namePrefix="x-"
    )


def variables_of(count, value):
    return workload(env=[{"name": f"V{index}", "value": value} for index in range(count)])


def scripts_to_one_place(count, new):
    return one_folder(new) | {f"d{index}.sh": "kubectl apply -f k8s/\n" for index in range(count)}


def comments_of_one_object(count, new):
    files = findings_of_one_object(count, new)
    comment = "          # applylint: accept[invalid-field] meant\n"
    return files | {"k8s/all.yaml": files["k8s/all.yaml"].replace("          value:", f"{comment}          value:")}
