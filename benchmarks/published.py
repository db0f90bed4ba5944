"""Our results beside the papers'."""

from benchmarks import published_boosting, published_svm


def main() -> bool:
    close = True
    for module in (published_svm, published_boosting):
        for what, published, ours, within in module.rows():
            print(
                f"{what:<58} published {published:>8.5g}  ours {ours:>8.5g}  {'ok' if within else 'OFF'}",
                flush=True,
            )
            close &= within
    return close
