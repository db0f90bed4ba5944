"""What the spawn executor costs beside fork, on whole commands. It needs Linux, which has both."""

from functools import partial

from benchmarks.compare import command
from benchmarks.harness import race

# A dataset, how often it is run, and the most that spawn may add: in seconds, and as a share of fork's time.
CASES = (("sonar", 3, 5.0, 0.0), ("spam", 2, 0.0, 0.15))


def main() -> bool:
    command("iris", "--no-tune")  # Compiles, if this is a first run.
    agreed = True
    for name, repeats, seconds, share in CASES:
        runners = [partial(command, name, "--executor", executor) for executor in ("fork", "spawn")]
        (fork, forked), (spawn, spawned) = race(*runners, repeats=repeats)
        allowed = seconds + share * fork
        agree = _confusions(forked) == _confusions(spawned)
        print(
            f"compare {name:<8} fork {fork:.1f} s  spawn {spawn:.1f} s  {spawn - fork:+.1f} s, "
            f"{spawn / fork - 1:+.0%} (target at most {allowed:+.1f} s, "
            f"{'met' if spawn - fork <= allowed else 'MISSED'})  answers {'agree' if agree else 'DISAGREE'}",
            flush=True,
        )
        agreed &= agree
    return agreed


def _confusions(run: dict) -> list:
    return [result["confusion"] for result in run["datasets"][0]["results"]]
