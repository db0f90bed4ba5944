"""marginlab learners, datasets and plugins"""

from marginlab.cli import options as o
from marginlab.cli.console import name_broken_plugins
from marginlab.report.document import Document


def learners() -> None:
    """List the learners and steps that -l knows by name, and the metrics."""
    from marginlab.plugin.registry import installed
    from marginlab.report.listings import learners_document

    name_broken_plugins()
    _show(learners_document(installed()))


def datasets(details: o.Details = False) -> None:
    """List the datasets that can be given by name."""
    from marginlab.plugin.registry import installed
    from marginlab.report.listings import datasets_document

    name_broken_plugins()
    _show(datasets_document(installed(), details))


def plugins() -> None:
    """List the plugins and what they offer, and name any mistakes in them."""
    from marginlab.plugin.registry import installed
    from marginlab.report.listings import plugins_document
    from marginlab.studies.catalogue import STUDIES

    _show(plugins_document(installed(), STUDIES))


def _show(document: Document) -> None:
    from marginlab.report.terminal import show

    show(document)
