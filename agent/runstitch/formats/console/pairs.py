"""Splits `step 3/90 | loss: 0.3 | lr=1e-4, grad norm 1.2` into names and numbers.

Lines of one kind differ only in their numbers, so the words between them are worked out once.
"""

import re
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import CODE, cut_at_intruder
from runstitch.formats.console.numbers import MULTIPLES, NUMBER, SECONDS, UNIT, WRAPPER
from runstitch.formats.masking import is_secret_key, mask_secrets

UNNAMED = "#"
"""Starts the key of a count that has no name, such as `[10/500]`."""

_TOKEN = re.compile(
    r"([-\d](?<![^\s:=(\[|,;/#'\uff0c\uff1a].)(?<![^\d\s\]]/.)(?<!\b[Tt]op .)(?:(?<=-)\d|(?<=\d))"
    r"\d*+(?:(?<!\d{4})(?:[,_]\d{3})++(?!\d))?(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+(?!\)=))",
    re.ASCII,
)
_VALUE = re.compile(
    rf"(?<![^\s:=\[(#|])(?<!\d:)(?<!==)(?<!\b[Tt]op )(?!\d+[dhm] ?\d+[hms]\b)"
    rf"(?:{WRAPPER}(?P<wrapped>{NUMBER})\.?\]?(?:,[^()]{{0,120}})?\)|(?P<number>{NUMBER})"
    rf"(?:(?P<unit>{UNIT})| (?:{UNIT}|tokens(?:/\w{{1,8}})?|seconds)(?= ?(?:$|[|,;(]|\. )))?"
    r"(?P<of>\]? ?(?:/|of) *\[?(?:(?P<total>\d+)|\?+|\d+[kKM]))?"
    r"(?: ?\( *(?P<percent>\d+)%\)| ?\([ \d.,%e+-]{1,30}\))?)"
    r"(?=$|[\s|;)\]}±]|\*(?!\S)|\+/?-|[,.:](?!\d)|(?<=\d)\[)"
)
_SEPARATOR = re.compile(r"[|,;\t\[\]{}]|\s\s|(?:^| )[-=>]{1,20}+ |: |=\S*+|\((?![^()]{0,20}\)$)|\)(?!$)|^\. ")
_KEY_WORD = re.compile(r"[Tt]op \d+|[^\W\d][\w./@%#+-]*+(?:\([\w/% ]{1,20}\))?|\([\w/% ]{1,20}\)")
_WORD = re.compile(r"\b[^\W\d][\w.-]*\w")
_PROSE = re.compile(rf"(?<![\w/.-])(?![A-Z]{{2}})(?i:{'|'.join(words.WORDS['prose'])})(?![\w/=-]|:| =)")
_SENTENCE_END = re.compile(r"\w{5,}\.|done\.|completed?|finished")
_BARE_NUMBER = re.compile(r"0[ \t,|:]*[ \t,|]0(?:[ \t,|]|$)")
_LINKING_VERB = re.compile(r"(?: so far)? (?:is|was) +(?=\[?$)")
_GLUED_COUNT = re.compile(r"(?i)\b(epoch|step|iter)(?=\d)|\b(train|val|valid|test) {2,4}(?=[a-z])")
_CHINESE_EPOCH = re.compile(r"第 ?(\d+) ?[轮輪]")
_SLASHED_NAMES = re.compile(r"(.*?)(\w+ ?\()?\b([^\W\d]\w*(?:/[^\W\d]\w*)+)(\)|(?: [^\W\d]\w*){0,2})[ :=]+")
_UNIT_AFTER = re.compile(r" (\w+)(?=[:,\]]| \||$)")
_ORDINAL = re.compile(r"^(?:st|nd|rd|th)(?= (?i:step|iter|epoch|episode|batch))")
_LOGGERS_FIELDS = re.compile(r".{0,100}?\s(?:INFO|DEBUG):?\s")
_MAY_INTRUDE = re.compile(
    r"slurmstepd|srun: |pid=|Warning: |\[rank|Traceback|\d(?:INFO|WARNING|ERROR|wandb:)|-\d\d-\d\d"
)
_PUNCTUATION = str.maketrans({"\N{FULLWIDTH COLON}": ": ", "\N{FULLWIDTH COMMA}": ", "})
_MAX_KEY_WORDS = 6


class Row(Struct, array_like=True):
    """The numbers of a line or a block, whatever its syntax."""

    numbers: dict[str, float]
    label: str = ""
    """The words that name no number."""
    totals: dict[str, int] = {}
    """The 500 of `step 10/500`."""
    is_terse: bool = True
    """It is so plainly a list of names and numbers that none of them needs to be a known result."""
    is_opaque: bool = False
    """It holds results that cannot be told apart, or is a sentence about them."""
    is_cut: bool = False
    is_bar: bool = False
    is_redrawn: bool = False
    units: dict[str, str] = {}
    line: int = 0
    last_line: int = 0
    is_indented: bool = False
    time: float | None = None


class _Template(Struct):
    """What the gaps between a line's numbers say. Numbers are known by their place."""

    places: dict[str, int] = {}
    totals: dict[str, int] = {}
    units: dict[str, str] = {}
    constants: list[str] = []
    """Numbers that lie in the gaps, such as `nan`. Their places follow the others."""
    label: str = ""
    is_terse: bool = False
    is_sentence: bool = False
    needs_fraction: bool = False
    """It is worded as a sentence is, and only a measurement's decimals tell it from one."""
    names_results: bool = False
    may_be_results: bool = False
    """It names none, but is no sentence either, and has a word of training or few words at all."""
    is_aside: bool = False
    may_be_cut: bool = False


def count_prose(text: str) -> int:
    """How many of the words are the small ones that sentences are made of."""
    return len(_PROSE.findall(text))


def label_of(text: str) -> str:
    return " ".join(_WORD.findall(mask_secrets(text[:400]))[:40])


def metrics_in(text: str) -> dict[str, float]:
    """The named numbers of a text that is known to hold some."""
    parts = _TOKEN.split(text)
    row = _filled(_template(tuple(parts[::2])), parts[1::2])
    return {key: value for key, value in row.numbers.items() if key[0] != UNNAMED and key not in row.totals}


def row_in(text: str) -> Row | None:
    """None for what cannot be a measurement or its heading: prose, code, a checkpoint being saved."""
    parts = _TOKEN.split(text)
    template, tokens = _template(tuple(parts[::2])), parts[1::2]
    if template.may_be_cut and (whole := cut_at_intruder(text))[0] != text:
        row = row_in(re.sub(r"(?<![^\s:=])[^\s:=]*+$", "", whole[0]) if whole[1] else whole[0])
        if row:
            row.is_cut = whole[1]
        return row
    if template.is_aside:
        return None
    if template.places and not template.is_sentence:
        row = _filled(template, tokens)
        if not template.needs_fraction or any(value % 1 for value in row.numbers.values()):
            return row
    if template.names_results or template.may_be_results:
        fractions = [
            float(token.replace(",", ""))
            for gap, token in zip(parts[::2], tokens[:40], strict=False)
            if "." in token and gap != ":"
        ]
        label = " ".join([template.label, *filter(words.is_trained_key, template.places)]).strip()
        return Row({UNNAMED: sum(fractions)}, label, is_opaque=True) if fractions else None
    return None


def _filled(template: _Template, tokens: list[str]) -> Row:
    tokens += template.constants
    try:
        numbers = {key: float(tokens[place]) for key, place in template.places.items()}
    except ValueError:
        tokens = [token.replace(",", "") for token in tokens]
        numbers = {key: float(tokens[place]) for key, place in template.places.items()}
    row = Row(numbers, template.label, is_terse=template.is_terse)
    for key, place in template.totals.items():
        with suppress(ValueError):
            row.totals[key] = int(tokens[place].replace(",", "")[:15])
    for key, unit in template.units.items():
        if unit in MULTIPLES:
            numbers[key] *= MULTIPLES[unit]
            unit = f"0.1{unit}" if "." in tokens[template.places[key]] else unit
        row.units[key] = unit
    return row


def _template(gaps: tuple[str, ...]) -> _Template:
    return _remembered(gaps) if len(gaps) < 300 else _work_out(gaps)


def _work_out(printed_gaps: tuple[str, ...]) -> _Template:
    template, text, places = _Template(), "", {}
    # `epoch is 3, time is 4.5, loss is 0.2`
    is_verb_the_rule = sum(bool(_LINKING_VERB.search(gap[-30:])) for gap in printed_gaps if "," in gap) > 1
    for place, gap in enumerate(_with_a_name_each(printed_gaps)):
        gap = _ORDINAL.sub("", gap)
        gap = _GLUED_COUNT.sub(r"\1\2 ", _CHINESE_EPOCH.sub(r" epoch \1 ", gap).translate(_PUNCTUATION))
        if _LINKING_VERB.search(gap[-30:]) and (is_verb_the_rule or words.is_result_key(gap[-50:])):
            gap, template.needs_fraction = gap[:-30] + _LINKING_VERB.sub(": ", gap[-30:]), True
        places[len(text) + len(gap)] = place
        text += gap + "0"
    text = text[:-1]
    template.may_be_cut = _MAY_INTRUDE.search(text) is not None
    start = logger.end() if (logger := _LOGGERS_FIELDS.match(text)) else 0
    template.names_results = words.is_result_key(text[:300])
    others = _find_fields(template, text, start, places)
    is_numbers = len(printed_gaps) > 2 and not re.search(r"[^\W\d]{3}|=", text)
    has_hint = words.is_training_key(text[:300]) or any(map(words.counter_of, _WORD.findall(text[:100])))
    template.may_be_results = count_prose(text) < 2 and (has_hint or is_numbers)
    if template.places or template.names_results or template.may_be_results:
        template.label = label_of(" ".join(others))
    counters = [key for key in template.places if key[0] == UNNAMED or words.counter_in(key)]
    is_heading = counters and all(map(words.is_heading_word, template.label.split()))
    template.is_sentence = count_prose(text) > 1 and not is_heading
    if template.is_sentence and counters and words.is_result_key([*template.places][-1]):
        # A remark may follow the results.
        template.is_sentence, template.needs_fraction = count_prose(" ".join(others[:-1])) > 1, True
        template.label = label_of(" ".join(others[:-1]))
    opening = f"{others[0]} {counters[0]}" if counters else template.label
    template.is_aside = CODE.match(text, 0, 200) is not None or words.says_not_measuring(opening)
    spare = template.label.split()
    if any(map(words.is_result_key, template.places)):
        template.is_sentence |= len(spare) > (4 + 2 * len(template.places) if counters else 4)
    elif len(printed_gaps) > len(template.places) + len(template.totals) + 1:
        # Some numbers have no name, and none that has is a result.
        is_bare = len(template.places) == len(counters) and not spare and _BARE_NUMBER.search(text)
        template.is_sentence |= bool(is_bare) or any(map(words.is_result_key, spare))
    is_list = len(template.places) > 3 or (
        f"{UNNAMED}0" in template.places and not (spare or template.totals)
    )
    template.is_terse = (template.is_terse or is_list) and len(spare) < 2 and not words.says_other_work(text)
    return template


_remembered = lru_cache(maxsize=2048)(_work_out)


def _with_a_name_each(printed_gaps: tuple[str, ...]) -> list[str]:
    """`min/max reward 1/9` is `min reward 1, max reward 9`. `train/acc 9/10` has one name."""
    gaps = list(printed_gaps)
    for place, gap in enumerate(printed_gaps[:-2]):
        if gaps[place + 1] == "/" and len(gap) < 200 and (found := _SLASHED_NAMES.fullmatch(gap)):
            before, opening, slashed, closing = found.groups("")
            names = slashed.split("/")
            are_splits = {name.lower().startswith("train") or words.is_validation_key(name) for name in names}
            is_as_many = gaps[place + 1 : place + len(names)] == ["/"] * (len(names) - 1)
            if is_as_many and len(are_splits) == 1 and not any(map(words.counter_of, names)):
                for index, name in enumerate(names):
                    gaps[place + index] = f"{', ' if index else before}{opening}{name}{closing}: "
    return gaps


def _find_fields(template: _Template, text: str, position: int, places: dict[int, int]) -> list[str]:
    """Fill in where each named number and each count is. Return the text around them."""

    def place_of(value: re.Match[str], group: str) -> int | None:
        start, end = value.span(group)
        if start in places:
            return places[start] if end == start + 1 else None
        template.constants.append(value[group])
        return len(places) - 2 + len(template.constants)

    others: list[str] = []
    last, template.is_terse = "", True
    for value in _VALUE.finditer(text, position):
        gap, position = text[max(position, value.start() - 200) : value.start()], value.end()
        is_bracketed = gap.rstrip().endswith(("[", "("))
        key, other = _key_before(gap.rstrip(" \t[(#"))
        unit = _UNIT_AFTER.match(text, position)  # `at 200 steps:`, `step: 5th step`
        counted = unit and words.counter_of(unit[1])
        if unit and counted and (counted == words.counter_in(key) or not (key or others or value["of"])):
            key, position = key or unit[1], unit.end()
        group, is_counter = "wrapped" if value["wrapped"] else "number", words.counter_in(key) is not None
        is_closed = re.match(r"\.? *\]", text[position : position + 9]) is not None
        if is_counter:
            pass
        elif words.is_result_key(key) and (value["of"] or is_bracketed):
            group = "percent" if value["of"] else group
            key = key if value[group] and (value["of"] or is_closed) else ""
        elif value["of"] or (is_bracketed and is_closed) or not (key or others or gap.strip(" [(#")):
            is_first = not any(map(words.is_result_key, template.places)) and words.may_count(key)
            is_first |= bool(value["total"]) and gap.strip() == "[" and len(template.places) == 1
            key, other = f"{UNNAMED}{len(others)}" * is_first, gap
        elif not key and gap.strip() in (":", "=") and words.counter_in(last):
            key = _key_before(re.sub(r" (?:at|after) *$", "", others[-1]))[0]  # `Loss at step 5: 0.3`
        elif not key and last == f"{UNNAMED}0" and gap.strip() == "," and is_closed:
            key = f"{UNNAMED}1"  # `[1,  2000]`
        elif is_bracketed or (
            text.startswith(":", position) and (others or "#" in gap or not words.may_count(key))
        ):
            key, other = "", gap
        is_inner = key[:1] == UNNAMED and not _WORD.search(gap) and last in template.places
        if is_inner and not (words.counter_in(last) or words.is_result_key(last)):
            _rename(template, last, words.EPOCH)  # `[3/9][10/400]`, `Train: 3 [10/400]`
            others.append(last)
        if key in template.places:
            key = _in_section(key, text[: value.start()])
        others.append(other)
        last = key
        if key and key not in template.places and (place := place_of(value, group)) is not None:
            template.places[key] = place
            is_count = value["total"] and (is_counter or key[0] == UNNAMED)
            if is_count and (total := place_of(value, "total")) is not None:
                template.totals[key] = total
            if value["unit"] in SECONDS or value["unit"] in MULTIPLES:
                template.units[key] = value["unit"]
            is_spelled_out = gap.rstrip().endswith((":", "=")) and key.count(" ") < 3
            is_plain = is_spelled_out and (len(key) > 1 or len(others) == 1)
            template.is_terse &= is_plain or is_counter or key[0] == UNNAMED
    return [*others, text[position:]]


def _rename(template: _Template, old: str, new: str) -> None:
    for places in (template.places, template.totals):
        if old in places:
            places[new] = places.pop(old)


def _in_section(key: str, before: str) -> str:
    """The name for a key that comes again, as in `Train loss 0.2 acc 0.9 | Val loss 0.3 acc 0.8`."""
    sections = [split for word in _WORD.findall(before[-300:]) if (split := words.split_of(word))]
    if not words.split_of(before.partition(key)[2][-300:]) or not sections or words.is_validation_key(key):
        return key
    return f"{sections[-1] if len(sections) > 1 else words.VALIDATION}/{key}"


@lru_cache(maxsize=1024)
def _key_before(gap: str) -> tuple[str, str]:
    """The name that the text between two numbers ends in, and the text before that."""
    gap = gap.rstrip(":= \t")
    kept: list[str] = []
    for word in reversed(re.findall(r"\([^()]*\)$|[Tt]op \d+|\S+", _SEPARATOR.split(gap)[-1])):
        word = word.strip("'\"")
        is_prose = _PROSE.fullmatch(word) and (kept or not words.counter_of(word))
        if is_prose or not _KEY_WORD.fullmatch(word) or _SENTENCE_END.fullmatch(word):
            break
        kept.insert(0, word)
    kept = kept[-1:] if len(kept) > _MAX_KEY_WORDS and words.counter_in(" ".join(kept)) else kept
    key = " ".join(kept)
    if not 0 < len(kept) <= _MAX_KEY_WORDS or key.startswith("(") or is_secret_key(key):
        return "", gap
    return mask_secrets(key), gap[: max(gap.rfind(kept[0], 0, len(gap) - len(key) + len(kept[0])), 0)]
