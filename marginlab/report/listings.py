"""What is installed, as documents."""

from marginlab.plugin.registry import Registry, lineup
from marginlab.report.document import Block, Document, Heading, Notes, Table, Text
from marginlab.report.numbers import listing


def learners_document(registry: Registry) -> Document:
    default = lineup(registry.learners.values())
    names = [*default, *(name for name in registry.learners if name not in default)]
    table = Table(
        ["learner", "what it is"], "ll", [[name, registry.learners[name].summary] for name in names]
    )
    advice = (
        f"With no -l, compare runs {listing(default)}. Set parameters as in -l NAME:key=value,key=value. "
        "-l also takes a file, mine.py, or a class, package.module.Class."
    )
    return Document("Learners", [table, Text(advice, "faint")])


def datasets_document(registry: Registry, details: bool) -> Document:
    specs = registry.datasets.values()
    if not details:
        table = Table(["dataset", "what it is"], "ll", [[spec.name, spec.summary] for spec in specs])
        return Document(
            "Datasets", [table, Text("--details adds each one's source, credit and licence.", "faint")]
        )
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
    rows: list[list[str | Text]] = [
        [
            plugin.name,
            f"{plugin.module} ({plugin.package} {plugin.version})",
            ", ".join(plugin.offers) or Text("nothing", "bad"),
        ]
        for plugin in registry.plugins
    ]
    problems = Notes(registry.problems) if registry.problems else Text("Every plugin loaded.", "faint")
    return Document("Plugins", [Table(["plugin", "from", "offers"], "lll", rows), problems])
