"""What names mean, for consoles and files alike. The words are in `vocabulary.toml`."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib.resources import files

from msgspec import Struct

STEP, EPOCH, EPISODE = "step", "epoch", "episode"
VALIDATION, TEST = "val", "test"

WORDS = tomllib.loads((files("runstitch.formats") / "vocabulary.toml").read_text("utf-8"))
_MOST_COUNTERS = 32


class Counter(Struct, frozen=True, order=True, array_like=True):
    """What a field would count, going by its name."""

    rank: int
    unit: str
    is_certain: bool


@lru_cache(maxsize=8192)
def plain_name(key: str) -> str:
    """`Global Step`, `globalStep` and `global/step` are all `global_step`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", key[:500]).lower()).strip("_")


def _any(*lists: str) -> str:
    return "(?:" + "|".join(word for name in lists for word in WORDS[name]) + ")"


def _word(*lists: str) -> str:
    return rf"(?<![^_]){_any(*lists)}\d*(?![^_])"


def _test_for(pattern: str) -> Callable[[str], bool]:
    search = re.compile(pattern).search
    return lru_cache(maxsize=4096)(lambda text: search(plain_name(text)) is not None)


is_result_key = _test_for(f"{_any('result_stems')}|{_word('result_words')}")
is_training_key = _test_for(f"{_any('result_stems')}|{_word('result_words', 'hints')}")
is_trained_key = _test_for(_any("trained"))
is_loss_key = _test_for("loss")
is_objective_key = _test_for("loss|reward")
is_numbered_key = _test_for(_any("numbered"))
is_outcome_key = _test_for(f"{_word('outcomes')}$")
is_schedule_key = _test_for(_word("schedules"))
is_validation_key = _test_for(_word("validation", "test"))
is_test_key = _test_for(_word("test"))
is_time_key = _test_for(f"^{_any('times')}$")
is_split_key = _test_for(f"^{_any('splits')}$")
is_metric_name_key = _test_for(f"^{_any('metric_names')}$")
is_arm_key = _test_for(f"^{_any('arms')}$")
is_identifier_key = _test_for(f"^{_any('identifiers')}$")
_names_items = _test_for(_word("items", "not_counting", "other_work"))
is_amount_key = _test_for(_word("items", "other_work", "not_measuring", "amounts"))
says_not_counting = _test_for(_word("not_counting"))
says_not_measuring = _test_for(_word("not_measuring"))
is_heading_word = _test_for(f"^{_any('heading_words', 'validation', 'test')}$|^{_any('result_stems')}[a-z]*$")
says_other_work = _test_for(_word("other_work"))

_COUNTERS = [
    (re.compile(f"(?:{_any('counter_prefixes')}_)?(?:{it['names']})"), Counter(n, it["unit"], it["certain"]))
    for n, it in enumerate(WORDS["counters"])
]


@lru_cache(maxsize=4096)
def counter_of(key: str) -> Counter | None:
    name = plain_name(key)
    return next((counter for pattern, counter in _COUNTERS if pattern.fullmatch(name)), None)


def unit_of(key: str) -> str:
    """What a field counts. Under a name that says nothing, it is steps."""
    return counter.unit if (counter := counter_in(key)) else STEP


def may_count(key: str) -> bool:
    """Whether a field could be the counter, if its values rise."""
    return not (_names_items(key) or is_result_key(key) or is_time_key(key) or is_identifier_key(key))


@lru_cache(maxsize=4096)
def counter_in(key: str) -> Counter | None:
    """In a line, words that describe it may run into its name: `Learning iteration`, `Epoch(train)`."""
    names = re.sub(r"\(\w+\)$", "", key).split() or [""]
    for start in range(max(len(names) - 3, 0), len(names)):
        if counter := counter_of(" ".join(names[start:])):
            before = " ".join(names[:start])
            return None if says_not_counting(before) or is_result_key(before) else counter
    return None


def markers(name: str) -> tuple[str, ...]:
    return tuple({each: None for word in WORDS[name] for each in (word, word.capitalize(), word.upper())})


def counters_among(keys: Iterable[str]) -> list[tuple[Counter, str]]:
    """The keys that could count steps, the likeliest first."""
    return sorted((counter, key) for key in keys if (counter := counter_of(key)))[:_MOST_COUNTERS]


def split_of(text: str) -> str:
    """`VALIDATION` or `TEST` if the text says so, and else nothing."""
    return "" if not is_validation_key(text) else TEST if is_test_key(text) else VALIDATION


def other_axis_of(key: str) -> str | None:
    return next((axis for axis, names in WORDS["other_axes"].items() if re.fullmatch(names, key)), None)


@lru_cache(maxsize=64)
def duration_among(keys: tuple[str, ...]) -> tuple[int, float, bool] | None:
    """Which of the keys is a duration, the seconds in its usual unit, and whether it is a running total."""
    for table in ("step_times", "total_times"):
        for names, seconds in WORDS[table].items():
            for index, key in enumerate(keys):
                if re.fullmatch(names, plain_name(key)):
                    return index, seconds, table == "total_times"
    return None
