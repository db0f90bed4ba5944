import pytest

from marginlab import InputError
from marginlab.data.load import load
from marginlab.data.options import Reading


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    """Load text or bytes as a file. `test` is the content of a test file."""

    def read(content, test=None, **options):
        return load(save(content), Reading(test=test and save(test, "test.csv"), **options))

    return read


@pytest.fixture
def refusal(read):
    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        assert str(caught.value).isprintable()
        return str(caught.value)

    return refusal
