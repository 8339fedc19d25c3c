"""The statistical tests by name: ours, and those of plugins. Readable without pandas."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import extract_tb

from analysis.errors import AnalysisError
from analysis.phrases import unknown
from analysis.procedures.record import StatisticalTest

RELIABILITY = "reliability"  # `analyze --test` takes it, but it tests nothing and no plan can name it
TESTS: dict[str, StatisticalTest] = {}
OF_KEYS: dict[str, StatisticalTest] = {}  # those that a plan asks for by a key of their name, and never under `test`


def register_test(test: StatisticalTest) -> StatisticalTest:
    """Lets plans, `analyze --test` and `power` name the test. No test can take another's name."""
    taken = {RELIABILITY, *OF_KEYS, *(name for other in TESTS.values() for name in (other.name, *other.synonyms))}
    if clash := taken.intersection((test.name, *test.synonyms)):
        raise AnalysisError(f"there is already a test named {min(clash)}. Choose another name.")
    TESTS[test.name] = test
    return test


def find_test(name: str) -> StatisticalTest:
    if not (test := TESTS.get(name) or OF_KEYS.get(name)):
        raise AnalysisError(not_installed(name))
    return test


def not_installed(name: str, *also_known: str) -> str:
    if name in OF_KEYS:
        return f"{name} is no `test`. It is a key of its own, under `analysis`."
    hint = "If it is a plugin's test, install the plugin, or name it in SECONDGUESS_PLUGINS."
    return f"{unknown('test', name, [*TESTS, *also_known], most=100)} {hint}"


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """A plugin's code may raise anything, and its user must learn whose fault it is."""
    try:
        yield
    except AnalysisError:
        raise
    except Exception as error:
        place = extract_tb(error.__traceback__)[-1]
        where = f"{place.filename}, line {place.lineno}"
        raise AnalysisError(f"the test {name} failed: {type(error).__name__}: {error} ({where})") from error
