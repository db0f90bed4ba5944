"""A notebook as Python files. nbformat reads it, and IPython tells its magics from its code."""

import ast
import contextlib
import json
import re
import textwrap
import warnings

_RUNS_ITS_CODE = ("time", "capture", "prun")
_WRITES_A_FILE = ("writefile", "file")


def notebook_sources(name: str, content: bytes) -> dict[str, bytes]:
    """Give a notebook's code under its name, and the modules that it writes. Raises ValueError if it is none.

    Magics and shell commands do nothing. Nor does a cell that does not parse, unless it holds a class.
    """
    import nbformat

    try:
        given = {"nbformat": 4, "metadata": {}} | json.loads(content)  # Exporters may strip the metadata.
        for cell in given.get("cells", ()):
            cell.setdefault("metadata", {})
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(json.dumps(given)), 4)
    except Exception:  # nbformat lets through whatever a damaged file causes.
        raise ValueError("it is not a Jupyter notebook") from None
    files: dict[str, str] = {}
    code = "".join(_python(cell.source, files) for cell in notebook.cells if cell.get("cell_type") == "code")
    return {path: text.encode(errors="replace") for path, text in (files | {name: code}).items()}


def _python(cell: str, files: dict[str, str]) -> str:
    """Turn a cell into plain Python, and add any module that it writes to `files`."""
    from IPython.core.inputtransformer2 import TransformerManager

    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(SyntaxError, ValueError, RecursionError),
    ):
        text = TransformerManager().transform_cell(cell)
        lines = text.splitlines(keepends=True)
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Expr | ast.Assign) and "get_ipython()." in (
                line := lines[node.lineno - 1]
            ):
                indent = line.removesuffix(line.lstrip())
                lines[node.lineno - 1] = textwrap.indent(_in_place_of(node, files) or "pass\n", indent)
        return "".join(lines)
    return (cell if re.search(r"(?m)^class \w", cell) else re.sub(r"(?m)^", "# ", cell)) + "\n"


def _in_place_of(statement: ast.Expr | ast.Assign, files: dict[str, str]) -> str:
    """Give the code that a magic would run in the notebook's own namespace, if any."""
    match [getattr(each, "value", None) for each in getattr(statement.value, "args", ())]:
        case [str(magic), str(code)] if magic == "time":
            targets = "".join(f"{ast.unparse(each)} = " for each in getattr(statement, "targets", ()))
            return _python(targets + code, files)
        case [str(magic), str(), str(body)] if magic in _RUNS_ITS_CODE:
            return "\n" + _python(body, files)
        case [str(magic), str(line), str(body)] if magic in _WRITES_A_FILE:
            if module := re.fullmatch(r"(-a\s+|--append\s+)?(?:\./)?((?:\w+/)*\w+\.py)", line.strip()):
                files[module[2]] = files.get(module[2], "") + body if module[1] else body
    return ""
