"""Forbidden imports, refused while a submission runs, however it spells them.

The rule is for the submission's own code: libraries import each other freely. It works inside Python, so
it stops shortcuts rather than a determined cheat. What must stay out of reach is left to confinement.
"""

import builtins
import os
import sys
import tempfile
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any

from marginlab.errors import Failure

# The instructor's tests are put here, in a job's scratch folder, and may import anything.
TESTS_FOLDER = "instructor-tests"
__tracebackhide__ = True  # A refusal is placed at the submission's line.


class ForbiddenImport(Failure, ImportError):
    """A submission used a module that its assignment forbids."""

    kind = "forbidden import"


@dataclass(frozen=True)
class ImportRules:
    """Which modules may be used. A name covers all below it. The longest decides, on a tie `allowed`."""

    forbidden: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()

    def broken_by(self, name: str) -> str | None:
        """Find the rule that an import breaks, if any. A package above an allowed name is a way to it."""
        if any(allowed.startswith(f"{name}.") for allowed in self.allowed):
            return None
        return self.covering(name)

    def covering(self, name: str) -> str | None:
        """Find the forbidden name that covers this one, if any."""
        while name and name not in self.allowed:
            if name in self.forbidden:
                return name
            name = name.rpartition(".")[0]
        return None

    def enforce(self) -> None:
        """Apply the rules in this process, for good.

        Import statements are refused by name. A forbidden module that is got any other way, as from
        `import_module` or `sys.modules`, refuses to give up its attributes.
        """
        rules, plain_import = self, builtins.__import__
        libraries = (*(os.path.join(entry, "") for entry in sys.path), "<frozen")
        scratch = os.path.join(tempfile.gettempdir(), "")
        seen: set[str] = set()

        def refuse(name: str, caller: FrameType) -> None:
            file = caller.f_code.co_filename
            is_own = file.startswith(scratch) or not file.startswith(libraries)
            if is_own and not file.startswith(scratch + TESTS_FOLDER) and (rule := rules.broken_by(name)):
                raise ForbiddenImport(f"{rule} is forbidden in this assignment")

        class Sealed(ModuleType):
            def __getattribute__(self, attribute: str) -> Any:
                if attribute == "__dict__" or not attribute.startswith("__"):
                    refuse(f"{self.__name__}.{attribute}", sys._getframe(1))
                return super().__getattribute__(attribute)

        def seal_new_modules() -> None:
            if len(sys.modules) != len(seen):
                for name in sys.modules.keys() - seen:
                    seen.add(name)
                    if rules.covering(name) and type(module := sys.modules.get(name)) is ModuleType:
                        module.__class__ = Sealed

        def checked_import(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            if not level:
                for wanted in [f"{name}.{member}" for member in fromlist or ()] or [name]:
                    refuse(wanted, sys._getframe(1))
            module = plain_import(name, globals, locals, fromlist, level)
            seal_new_modules()
            return module

        seal_new_modules()
        builtins.__import__ = checked_import
