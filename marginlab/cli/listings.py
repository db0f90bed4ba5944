"""marginlab learners, datasets and plugins"""

from marginlab.cli import options as o
from marginlab.cli.console import name_broken_plugins
from marginlab.report.document import Document


def learners() -> None:
    """List the learners that -l knows by name."""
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
    """List the plugins that loaded, and say why any did not."""
    from marginlab.plugin.registry import installed
    from marginlab.report.listings import plugins_document

    _show(plugins_document(installed()))


def _show(document: Document) -> None:
    from marginlab.report.terminal import show

    show(document)
