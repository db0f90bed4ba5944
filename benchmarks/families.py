"""`check --as` on correct and faulty versions of each algorithm, over ten seeds."""

import warnings
from collections import Counter

from benchmarks.variants import CORRECT, FAULTY
from marginlab.commands.check.judging import Judge
from marginlab.errors import LearnerFault
from marginlab.plugin.learners import resolve_learner

SEEDS = 10
# This bug reaches the optimum by chance on most problems, and at times on as many as a correct version does.
KNOWN_MISSES = ("SimplifiedSMO half of KKT",)


def verdict(judge: Judge, variant: type) -> tuple[bool, str]:
    """Run the job in this process, since these versions neither hang nor crash."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = judge(judge.job(resolve_learner(variant)).work().predictions)
    except LearnerFault as fault:
        return False, str(fault)
    return found.is_right, found.reason


def main(seeds: int = SEEDS) -> bool:
    """Say whether every correct version always passed, and every bug but the known misses always failed."""
    sound = True
    for like in CORRECT:
        judges = [Judge(like, seed) for seed in range(seeds)]
        for is_correct, variants in (True, CORRECT[like]), (False, FAULTY[like]):
            for name, variant in variants.items():
                passes, reasons = zip(*(verdict(judge, variant) for judge in judges), strict=True)
                sound &= (is_met := sum(passes) == seeds * is_correct) or name in KNOWN_MISSES
                [(reason, count)] = Counter(reasons).most_common(1)
                result = f"passed {sum(passes)} of {seeds}{'' if is_met else ', WRONG'}"
                print(f"{like}, {name}: {result}; {count}x {reason}", flush=True)
    return sound
