"""Turns the paths that a script names into files of the repository, or into what the script wrote there."""

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from applylint.discover.commands.run import ROOT, START, Choice
from applylint.discover.commands.values import MARKER, UNKNOWN, Stream, chain, general, known, lost
from applylint.files.tree import Tree, join, lies_under, parent
from applylint.specs.inputs import Files, Kustomize
from applylint.unknown import Rewrite

if TYPE_CHECKING:
    from applylint.discover.commands.shell import Shell

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_REMOTE = re.compile(r"\w+://|git@|github\.com[/:]")
_ELSEWHERE = re.compile(r"(?i)\$\{(?:HOME|GOPATH|\?|[^}]*(?:te?mp|url|out|build)[^}]*)\}")
_CHECKOUT = re.compile(r"(?i)\$\{\w*(?:root|workspace|repo|project|base|script|src|source|top)\w*\}(?=/)")


def absolute(path: str) -> str:
    return ROOT if path == "." else f"{ROOT}/{path}"


def from_here(shell: "Shell", word: str) -> str:
    """The word as an absolute path, or as one that starts with an unknown."""
    if word.startswith(("/", "~")) or _ELSEWHERE.match(word) or _CHECKOUT.match(word):
        return word
    return f"{shell.variable('PWD')}/{word}"


def options(shell: "Shell", word: str) -> list[str]:
    """The paths from the root that the word may mean, the likeliest first. Unknown parts stay."""
    path, run = from_here(shell, word), shell.run
    head, _, rest = path[1:].partition("/")
    starts = ["."] if f"/{head}" == ROOT else run.starts if f"/{head}" == START or _CHECKOUT.match(path) else []
    found = [each for start in starts if (each := join(start, rest.lstrip("/") or "."))]
    for name in [*found, posixpath.normpath(path)] if run.copies else []:
        for copy, original in run.copies.items():
            if lies_under(name, copy):
                return [original + name[len(copy) :]]
    return found


def keys(shell: "Shell", word: str) -> list[str]:
    """The names under which a file that the script writes is remembered."""
    return options(shell, word) or [posixpath.normpath(from_here(shell, word))]


def find(shell: "Shell", word: str, fits: Callable[[str], object]) -> str | None:
    """The path that fits. Where the word has unknown parts, each that fits is offered as a deploy of its own."""
    run = shell.run
    # A default for the script's own argument is one environment among several.
    for each in [general(word), word] if re.search(r"\$\{\d\}", general(word)) else [word]:
        paths = options(shell, each)
        for path in paths:
            if known(path) and fits(path):
                return path
        for path in paths:
            if not known(path) and (choices := _choices(shell, path, fits)):
                run.offer(choices)
                return None
    return None


def _choices(shell: "Shell", pattern: str, fits: Callable[[str], object]) -> list[Choice]:
    names = MARKER.findall(pattern)
    for name in names:
        if name in shell.run.alternatives:
            return shell.run.alternatives[name]
    stated = re.sub(r"\.(ya?ml|json|sh)$", "", MARKER.sub("", pattern))
    if not 0 < len(names) <= 4 or {"?", "@"} & set(names) or not re.search(r"\w", stated):
        return []
    parts = MARKER.split(pattern)
    parts[::2] = [re.escape(part).replace(r"\*", "[^/]*") for part in parts[::2]]
    parts[1::2] = [
        f"(?P<v{index}>[^/]+)" if names.index(name) == index else f"(?P=v{names.index(name)})"
        for index, name in enumerate(names)
    ]
    if len(names) + pattern.count("*") > 4:
        return []
    shape, choices = re.compile("".join(parts)), {}
    for path in _expand(shell, MARKER.sub("*", pattern)):
        if (found := shape.fullmatch(path)) and fits(path):
            bindings = {name: found[f"v{names.index(name)}"] for name in names}
            label = ",".join(bindings.values())
            choices[label] = Choice(label, bindings)
    return list(choices.values())


def _expand(shell: "Shell", pattern: str) -> list[str]:
    paths = shell.run.tree.glob(pattern)
    shell.run.budget.spend(20 * len(paths) + 200)
    return paths


def glob(shell: "Shell", word: str) -> list[str]:
    if word.startswith("-") or _REMOTE.match(word):
        return []
    folders_only = word.endswith("/")
    for pattern in options(shell, word):
        if not known(pattern):
            shell.run.offer(_choices(shell, pattern, lambda path: path.endswith(MANIFEST_SUFFIXES)))
        elif paths := [path for path in _expand(shell, pattern) if not folders_only or shell.run.tree.is_folder(path)]:
            # Keep the folders as they were written, up to the first that has a wildcard.
            written = word.rstrip("/").split("/")
            wild = next((index for index, part in enumerate(written) if re.search(r"[*?[]", part)), 0)
            tails = (path.split("/")[wild - len(written) :] for path in paths)
            return ["/".join([*written[:wild], *tail]) + "/" * folders_only for tail in tails]
    return []


def is_kustomization(tree: Tree, folder: str) -> bool:
    return any(tree.is_file(posixpath.normpath(f"{folder}/{name}")) for name in _KUSTOMIZATIONS)


def read(shell: "Shell", word: str, recursive: bool = False) -> Stream:
    """What `-f WORD` or `cat WORD` reads."""
    run, tree = shell.run, shell.run.tree
    if word in ("-", "/dev/stdin"):
        return shell.stdin or lost("it reads the script's own input")
    if _REMOTE.match(word):
        return lost("it reads a URL")
    names = keys(shell, word)
    if (name := next((name for name in names if name in run.written), None)) is not None:
        return run.written[name]

    def fits(path: str) -> bool:
        if not tree.is_folder(path):
            return tree.is_file(path) and (known(word) or path.endswith((*MANIFEST_SUFFIXES, word[-4:])))
        if not known(from_here(shell, word)) and is_kustomization(tree, path):
            return False
        files = tree.walk(path) if recursive else tree.children(path)
        # The root's own YAML files are mostly settings, so a script elsewhere hardly means them.
        return any(file.endswith(MANIFEST_SUFFIXES) for file in files) and (path != "." or len(names) == 1)

    path = find(shell, word, fits)
    run.budget.spend(10 * len(run.written))
    made = {
        name: stream
        for name, stream in run.written.items()
        for folder in ([path] if path else names)
        if name.endswith(MANIFEST_SUFFIXES) and (lies_under(name, folder) if recursive else parent(name) == folder)
    }
    if path is None:
        return chain(list(made.values())) if made else _missing(shell, word, lambda path: Files(path, recursive))
    edits = [edit for edit in run.edits if any(lies_under(one, path) or lies_under(path, one) for one in edit.files)]
    extra = [stream for name, stream in made.items() if not tree.is_file(name)]
    return chain([Stream((Files(path, recursive),), tuple(edits)), *extra])


def build(shell: "Shell", word: str, unrestricted: bool = False) -> Stream:
    """What `kustomize build WORD` prints."""
    run = shell.run
    if _REMOTE.match(word):
        return lost("it builds a remote kustomization")
    if any(
        f"{folder}/{name}".removeprefix("./") in run.written for folder in keys(shell, word) for name in _KUSTOMIZATIONS
    ):
        return lost("it builds a kustomization that the script writes")
    if (folder := find(shell, word, lambda path: is_kustomization(run.tree, path))) is None:
        return _missing(shell, word, Kustomize)
    # Which files a build reads is not known here, so every edit so far may touch it.
    stream = Stream((Kustomize(folder, unrestricted),), tuple(run.edits))
    if any(name.rpartition("/")[2] in _KUSTOMIZATIONS for edit in run.edits for name in edit.files):
        stream = stream.rewritten(_through_kustomization(run.tree, list(run.edits)))
    return chain([stream, run.kustomize_edits])


def _through_kustomization(tree: Tree, edits: list[Rewrite]) -> list[Rewrite]:
    """An edit of a kustomization changes fields that other files state. Most set an image's tag."""
    found = []
    for edit in edits:
        for name in edit.files:
            if name.rpartition("/")[2] in _KUSTOMIZATIONS:
                text = tree.read(name).decode(errors="replace") if tree.is_file(name) else ""
                lines = [line for line in text.splitlines() if edit.pattern and edit.pattern.search(line)]
                images = all(re.match(r"[\s-]*(newTag|newName|digest):", line) for line in lines)
                only_images = images if edit.pattern else edit.keys[:1] == ("images",)
                found.append(Rewrite(keys=("image",)) if only_images else Rewrite())
    return found


def _missing(shell: "Shell", word: str, make: Callable[[str], Files | Kustomize]) -> Stream:
    paths, tree = options(shell, word), shell.run.tree
    shown = word.replace(f"{ROOT}/", "").replace(f"{START}/", "")[:200]
    if not known(from_here(shell, word)) or any(sign in word for sign in "*["):
        return lost(f"the path `{shown}` is not known, or nothing fits it")
    if not paths:
        return lost(f"`{shown}` lies outside the repository")
    path = next((path for path in paths if parent(path) != "." and tree.is_folder(parent(path))), paths[-1])
    if path in shell.run.optional:
        return Stream()
    if any(tree.resolve(each) for each in paths):
        return lost(f"`{shown}` holds no {'kustomization' if make is Kustomize else 'manifests'}")
    # A commit may have deleted it, and whoever compares commits must know.
    return Stream((make(path),), lost=(f"`{shown}` is not in the repository",))


def write(shell: "Shell", word: str, stream: Stream, append: bool = False) -> None:
    run = shell.run
    if word.startswith("/dev/"):
        return
    names = keys(shell, word)
    existing = next((name for name in names if run.tree.is_file(name)), None)
    earlier = next((run.written[name] for name in names if name in run.written), None)
    if append and (earlier or existing):
        stream = chain([earlier or read(shell, word), stream])
        run.budget.spend(20 * len(stream.inputs))
    # After the branch, the file may hold what another arm wrote.
    if earlier and shell.state.arms and run.writers.get(names[0]) != shell.state.arms:
        stream = stream.doubted()
    run.writers[names[0]] = shell.state.arms
    if existing and stream.inputs == (Files(existing),) and not (stream.lost or stream.partial):
        run.edits.update(dict.fromkeys(each._replace(files=(existing,)) for each in stream.rewrites))
        return
    if existing:
        run.edits[Rewrite(files=(existing,))] = None
    run.written.update(dict.fromkeys([existing] if existing else names, stream))


def edit(shell: "Shell", word: str, rewrites: list[Rewrite], partial: bool) -> None:
    """A program changes a file in place."""
    run = shell.run
    if names := [name for name in keys(shell, word) if name in run.written]:
        run.written.update(dict.fromkeys(names, run.written[names[0]].rewritten(rewrites, partial)))
        run.budget.spend(20 * len(run.written[names[0]].rewrites))
        return
    paths = options(shell, word)
    files = [path for path in paths if run.tree.resolve(path)][:1]
    if not known(from_here(shell, word)):
        # It may be any file below the part that is known.
        files = [parent(path.partition("${")[0]) for path in paths] if not _ELSEWHERE.match(word) else []
    if word == UNKNOWN:
        files = ["."]  # What `find` or `xargs` hands over may be any file.
    if files:
        run.edits.update(dict.fromkeys(each._replace(files=tuple(files)) for each in rewrites))
        run.budget.spend(10 * len(run.edits))
