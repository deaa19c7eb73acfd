"""Compare the model with a real API server. Run it in tests/, with KUBE_BIN set; it exits 1 on a disagreement."""

import argparse
import sys
from collections import Counter

from cluster import cluster

from histories import generate, mined
from histories.api import Api
from histories.runner import play_all


def main():
    parser = argparse.ArgumentParser(prog="python -m histories", description=__doc__)
    sources = parser.add_subparsers(dest="source", required=True)
    random = sources.add_parser("random", help="seeded random histories")
    random.add_argument("count", type=int)
    random.add_argument("--first-seed", type=int, default=0)
    sources.add_parser("edits", help="the edits in git repositories").add_argument("repository", nargs="+")
    options = parser.parse_args()
    if options.source == "random":
        histories = [generate.history(options.first_seed + number) for number in range(options.count)]
    else:
        seen = set()
        histories = mined.histories(
            [edit for repository in options.repository for edit in mined.edits(repository, seen)]
        )
    tally = Counter()
    with cluster() as env:
        api = Api(env)
        api.install(generate.DEFINITION)
        for problem in play_all(api, histories, tally):
            tally["disagreements"] += 1
            print(problem, flush=True)
    print(
        f"{len(histories)} histories, {tally['steps']} steps, {tally['refused']} of them refused: "
        f"{tally['disagreements']} disagreements, {tally['cut short']} cut short by the cluster's IP families"
    )
    return 1 if tally["disagreements"] or not histories else 0


if __name__ == "__main__":
    sys.exit(main())
