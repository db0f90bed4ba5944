"""A column of sentences as TF-IDF features, or as it stands for a learner that reads text itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

# The distinct texts of each text column, by its position. The column's values are positions among them.
Texts = Mapping[int, Sequence[str]]

MOST_WORDS = 50_000
# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]{2,}"


@dataclass(frozen=True, eq=False)
class Words:
    """A fitted vocabulary. It is None if no word came in two training rows."""

    vectorizer: Any

    @property
    def terms(self) -> list[str]:
        return self.vectorizer.get_feature_names_out().tolist() if self.vectorizer else []

    def __call__(self, codes: np.ndarray, levels: Sequence[str]) -> Any:
        if not self.vectorizer:
            return sparse.csr_array((len(codes), 1))
        return sparse.csr_array(self.vectorizer.transform(_decode(codes, levels)))


def fit_words(codes: np.ndarray, levels: Sequence[str]) -> Words:
    """Learn the words that come in at least two training rows, and how rare each is."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True, min_df=2, max_features=MOST_WORDS)
    try:
        return Words(vectorizer.fit(_decode(codes, levels)))
    except ValueError:
        return Words(None)


def raw_text(X: np.ndarray, texts: Texts) -> np.ndarray:
    """Give each row's text as one string, with a line for each text column."""
    columns = [_decode(X[:, column], levels) for column, levels in texts.items()]
    return np.array(["\n".join(row) for row in zip(*columns, strict=True)], dtype=object)


def _decode(codes: np.ndarray, levels: Sequence[str]) -> list[str]:
    return [levels[code] if code >= 0 else "" for code in np.nan_to_num(codes, nan=-1).astype(int).tolist()]
