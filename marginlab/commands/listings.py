"""What is installed, as documents."""

from collections.abc import Iterable

from marginlab.plugin.registry import Registry, lineup
from marginlab.plugin.spec_checks import spec_problems
from marginlab.plugin.specs import Spec
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.words import listed


def _table(kind: str, specs: Iterable[Spec]) -> Table:
    return Table([kind, "what it is"], "ll", [[spec.name, spec.summary] for spec in specs])


def learners_document(registry: Registry) -> Document:
    """List the learners, the steps that can go before them, and the metrics that can judge them."""
    default = lineup(registry.learners.values())
    advice = (
        f"With no -l, compare runs {listed(default)}. Set parameters as in -l NAME:key=value,key=value. "
        "-l also takes a file, mine.py, or a class, package.module.Class."
    )
    blocks: list[Block] = [
        _table(
            "learner", (registry.learners[name] for name in dict.fromkeys([*default, *registry.learners]))
        ),
        Text(advice, "faint"),
        _table("step", registry.steps.values()),
        Text("A step goes before any learner, as in -l STEP+NAME.", "faint"),
        _table("metric", registry.metrics.values()),
        Text("Choose the one that judges with --metric NAME.", "faint"),
    ]
    return Document("Learners", blocks)


def datasets_document(registry: Registry, details: bool) -> Document:
    """List the datasets, and with `details` their sources."""
    specs = registry.datasets.values()
    if not details:
        advice = Text("--details adds each one's source, credit and licence.", "faint")
        return Document("Datasets", [_table("dataset", specs), advice])
    blocks: list[Block] = []
    for spec in specs:
        params = ", ".join(f"{name}={value}" for name, value in spec.params.items())
        facts = {"Parameters": params, "Source": spec.source, "Credit": spec.credit, "Licence": spec.licence}
        blocks += [
            Heading(spec.name, 2),
            Notes([spec.summary, *(f"{name}: {fact}" for name, fact in facts.items() if fact)]),
        ]
    return Document("Datasets", blocks)


def plugins_document(registry: Registry) -> Document:
    """List what each plugin offers, and every problem with a plugin or with one of its specs."""
    rows: list[list[str | Text]] = []
    problems = registry.problems
    for plugin in registry.plugins:
        kinds: dict[str, list[str]] = {}
        for spec in plugin.offers:
            kinds.setdefault(type(spec).__name__.removesuffix("Spec").lower(), []).append(spec.name)
            found = spec_problems(spec, registry.learners)
            problems += [f"Plugin '{plugin.name}' offers '{spec.name}', whose {each}" for each in found]
        offers = "; ".join(f"{kind}s: {', '.join(names)}" for kind, names in kinds.items())
        source = f"{plugin.module} ({plugin.package} {plugin.version})"
        rows.append([plugin.name, source, offers or Text("nothing", "bad")])
    ending = Notes(problems) if problems else Text("Every plugin loaded.", "faint")
    return Document("Plugins", [Table(["plugin", "from", "offers"], "lll", rows), ending])
