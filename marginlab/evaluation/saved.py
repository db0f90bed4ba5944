"""The model file. It is a pickle of one call, to `open_model`, so it can be read without running anything."""

import hashlib
import io
import pickle
import sys
from dataclasses import dataclass, field, replace
from typing import Any

import cloudpickle
import msgspec
import numpy as np

from marginlab.analysis.predictions import Predictions
from marginlab.data.dataset import Schema
from marginlab.errors import InputError
from marginlab.evaluation.model import Model
from marginlab.plugin.contract import Plain
from marginlab.plugin.learners import Learner
from marginlab.settings import Settings

FORMAT = 1
PYTHON = "{}.{}".format(*sys.version_info)


@dataclass(frozen=True, eq=False)
class Card:
    """What is known of a trained model without loading it.

    Attributes:
        schema: Reads new rows. It has none of the training texts.
        labels: Each class as the user's own value.
        positive, rare: With two classes, the position of the one that is looked for, and whether it is rare.
        trained, choice: Sentences on how it was trained, and on why this learner was chosen.
        python: The version that can run the learner's code, if that is in the file.
    """

    learner: str
    schema: Schema
    labels: list[Plain]
    settings: Settings
    metric: str = ""
    positive: int | None = None
    rare: bool = False
    title: str = ""
    trained: str = ""
    choice: str = ""
    params: dict[str, Plain] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    python: str = ""

    def own_labels(self) -> np.ndarray:
        """Give each class as the user has it, in an array."""
        return np.array(self.labels, dtype=object if isinstance(self.labels[0], str) else None)


def pickled(value: Any, learner: Learner) -> bytes:
    """Pickle something with the code of a learner from a file, which could not be imported elsewhere."""
    if file := learner.file:
        paths = {str(file.path.parent / name) for name in file.sources}
        for module in list(sys.modules.values()):
            if getattr(module, "__dict__", {}).get("__file__") in paths:
                cloudpickle.register_pickle_by_value(module)
    return cloudpickle.dumps(value)


def pack_model(model: Model, learner: Learner) -> bytes:
    """Pickle a model without what it measured of its training rows."""
    none, scorer = np.zeros(0, int), model.predictor.scorer
    predictor = replace(model.predictor, scorer=scorer and replace(scorer, train=none))
    return pickled(
        (replace(model, predictor=predictor, trained=(none, Predictions(none)), texts={}), learner), learner
    )


def write_model(card: Card, packed: bytes) -> bytes:
    """Give the content of a model file."""
    described = msgspec.msgpack.encode(card)
    return pickle.dumps(_Call((FORMAT, _checksum(described, packed), described, packed)), protocol=4)


def read_model(content: bytes, name: str) -> tuple[Card, bytes] | None:
    """Give a model file's card and packed model, or None if it is another pickle. No code is run."""
    try:
        arguments = _OneCall(io.BytesIO(content)).load()
    except Exception:
        return None
    return _checked(name, *arguments.parts) if isinstance(arguments, _Call) else None


def open_model(*parts: Any) -> Any:
    """Make the scikit-learn pipeline of a model file. `joblib.load` calls this."""
    from marginlab.evaluation.refit import pipeline_of

    card, packed = _checked("This model", *parts)
    model, learner = pickle.loads(packed)
    return pipeline_of(model, learner, card.settings, card.schema, card.own_labels())


def _checked(name: str, written: Any = None, *rest: Any) -> tuple[Card, bytes]:
    if isinstance(written, int) and written > FORMAT:
        raise InputError(f"{name} is in model format {written}, from a newer marginlab. Upgrade to use it.")
    if [type(each) for each in rest] != [bytes] * 3 or rest[0] != _checksum(*rest[1:]):
        raise InputError(f"{name} is damaged. Copy it again, or train the model again.")
    card = msgspec.msgpack.decode(rest[1], type=Card)
    if card.python not in ("", PYTHON):
        raise InputError(f"{name} holds code for Python {card.python}. Use that version, or train it again.")
    return card, rest[2]


def _checksum(described: bytes, packed: bytes) -> bytes:
    return hashlib.sha256(described + packed).digest()


@dataclass
class _Call:
    parts: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return open_model, self.parts


class _OneCall(pickle.Unpickler):
    """Gives the arguments of `open_model` in place of calling it, and refuses any other name."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != (__name__, open_model.__name__):
            raise pickle.UnpicklingError(name)
        return lambda *parts: _Call(parts)
