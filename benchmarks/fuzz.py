"""Fuzzes one reader, and the rules behind it, with atheris. An internal fault or a stall stops it and saves the input.

python benchmarks/fuzz.py READER [libFuzzer's flags, or a saved input to run again]
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris  # type: ignore[import-not-found, import-untyped, unused-ignore]
import inputs

with atheris.instrument_imports(include=["applylint"]):
    from applylint.discover import readings  # noqa: F401 (a late import would not be instrumented)
    from applylint.discover.finders import github, gitlab, jenkins, make  # noqa: F401
    from applylint.discover.programs import clusters, sed, yq  # noqa: F401
    from applylint.engine.plugins import find_rules
    from applylint.errors import UsageError
    from applylint.render.kustomize import layers  # noqa: F401
    from applylint.report.style import Style
    from applylint.report.text import check_lines
    from applylint.run.options import Options
    from applylint.run.pipeline import run
    from applylint.run.request import Request
    from applylint.snapshot import read

CASES = Path(__file__).parent.parent / "tests" / "cases"
APP = inputs.app()[:2]
MAKEFILE = """\
NS ?= shop
FILES := $(wildcard k8s/*.yaml) $(patsubst %.in,%.yaml,$(sort a.in))
define send
\tkubectl apply -n $(1) -f $(2)
endef
ifeq ($(NS),shop)
FLAGS += --server-side
endif
up-%: build
\t@cd k8s && kubectl apply $(FLAGS) -n $* -f . ; for f in $(FILES); do kubectl replace -f $$f; done
build:
\t$(call send,$(NS),$(firstword $(FILES)))
\t$(foreach f,$(FILES),kubectl create -f $(f);) $(MAKE) up-a NS=$(if $(NS),b,c)
"""
KUSTOMIZATION = """\
resources: [k8s/web.yaml]
namePrefix: a-
labels: [{pairs: {a: b}, includeSelectors: true}]
images: [{name: example.com/server, newTag: "2"}]
replicas: [{name: sampleapp, count: 3}]
secretGenerator: [{name: s, literals: [a=b], files: [k8s/web.yaml]}]
patches:
- target: {kind: Deploy.*, labelSelector: "app in (sampleapp)"}
  patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "A"}}]'
replacements:
- source: {kind: Service, fieldPath: spec.ports.0.name}
  targets: [{select: {kind: Deployment}, fieldPaths: ["spec.template.spec.containers.[name=server].image"]}]
"""
LIVE = {"apiVersion": "v1", "kind": "List", "items": list(map(inputs.live, APP))}
# The file that each reader is given, its seeds among the recorded cases, and one more seed.
READERS = {
    "manifest": ("k8s/web.yaml", "*/repo/k8s/*.yaml", inputs.documents(APP)),
    "shell": ("deploy.sh", "*/repo/*.sh", 'f() { for a in k8s/*; do kubectl apply -n "${1:-a}" -f $a; done; }; f b'),
    "make": ("Makefile", "*/repo/Makefile", MAKEFILE),
    "kustomize": ("kustomization.yaml", "*/repo/**/kustomization.yaml", KUSTOMIZATION),
    "snapshot": ("live", "env-*/snapshot.yaml", inputs.documents([LIVE])),
}
LONGEST = 8192


def main() -> None:
    if sys.argv[1:2] not in ([name] for name in READERS):
        sys.exit(f"{__doc__}\nThe readers are {', '.join(READERS)}.")
    name, pattern, seed = READERS[sys.argv[1]]
    rules, scratch = find_rules([]), Path(tempfile.mkdtemp(prefix="applylint-fuzz-"))
    work = scratch / "work"
    (work / "k8s").mkdir(parents=True)
    (work / "k8s/web.yaml").write_text(inputs.documents(APP))
    sys.setrecursionlimit(3000)
    # Inputs this short would never be indexed.
    read._LAZY_FROM = 0

    def check(content: bytes) -> None:
        (work / name).write_bytes(content)
        options = Options(snapshots=(name,) if name == "live" else ())
        with suppress(UsageError):
            result = run(Request("check", options, str(work), {}, rules=rules))
            for crash in result.crashes:
                raise crash.error
            list(check_lines(result, Style()))

    (corpus := scratch / "corpus").mkdir()
    seeds = {seed.encode(), *(path.read_bytes()[:LONGEST] for path in CASES.glob(pattern))}
    for index, content in enumerate(sorted(seeds)):
        (corpus / str(index)).write_bytes(content)
    flags = ["-max_total_time=180", "-timeout=20", "-rss_limit_mb=2048", f"-max_len={LONGEST}", *sys.argv[2:]]
    replays = any(not flag.startswith("-") for flag in flags)
    atheris.Setup([sys.argv[0], *flags, *([] if replays else [str(corpus)])], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
