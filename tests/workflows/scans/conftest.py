import pytest


@pytest.fixture
def files(save):
    """Saves small rubbings, each unlike the others, and returns their paths."""
    numbers = iter(range(20))
    return lambda *names: [
        save(f"{name}.png", next(numbers), drawn_dpi=150, dpi=(150, 150)) for name in names
    ]


@pytest.fixture
def table(tmp_path):
    def table(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return table
