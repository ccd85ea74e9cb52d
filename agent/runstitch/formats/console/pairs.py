"""Splits `step 3/90 | loss: 0.3 | lr=1e-4, grad norm 1.2` into names and numbers.

Lines of one kind differ only in their numbers, so the words between them are worked out once, as a template.
"""

import re
from functools import lru_cache

from msgspec import Struct

from runstitch.formats import vocabulary as words
from runstitch.formats.console.line import CODE, cut_at_intruder
from runstitch.formats.console.numbers import MULTIPLES, NUMBER, SECONDS, UNIT, WRAPPER
from runstitch.formats.console.row import UNNAMED, Row
from runstitch.formats.masking import is_secret_key, mask_secrets

_TOKEN = re.compile(
    r"([-\d](?<![^\s:=(\[|,;/#'\uff0c\uff1a].)(?<![^\d\s\]]/.)(?<!\b[Tt]op .)(?:(?<=-)\d|(?<=\d))"
    r"\d*+(?:(?<!\d{4})(?:[,_]\d{3})++(?!\d))?(?:\.\d++)?+(?:[eE][-+]?\d{1,3})?+(?!\)=))",
    re.ASCII,
)
_VALUE = re.compile(
    rf"(?<![^\s:=\[(#|])(?<!\d:)(?<!==)(?<!\b[Tt]op )(?!\d+[dhm] ?\d+[hms]\b)"
    rf"(?:{WRAPPER}(?P<wrapped>{NUMBER})\.?\]?(?:,(?:[^()]|\(\)){{0,120}})?\)|(?P<number>{NUMBER})"
    rf"(?:(?P<unit>{UNIT})| (?:{UNIT}|tokens(?:/\w{{1,8}})?)(?= ?(?:$|[|,;(]|\. )))?"
    r"(?P<of>\]? ?(?:/|of) *\[?(?:(?P<total>\d+)|\?+|\d+[kKM]))?"
    r"(?: ?(?:\( *(?=\d+%\))|(?(of)= ?|(?!)))(?P<share>\d+)(?:%\)?)?| ?\([ \d.,%e+-]{1,30}\))?)"
    r"(?=$|[\s|;!)\]}±]|\*(?!\S)|\+/?-|[,.:](?!\d)|(?<=\d)\[)(?=(?P<closed>\.? {0,8}\])?)"
)
# In the patterns for rewording, a NUL stands for each number.
_REWORDINGS = {
    r"\N{FULLWIDTH COLON}": ": ",
    r"\N{FULLWIDTH COMMA}": ", ",
    r"第 ?(\d+) ?[轮輪]": r" epoch \1 ",
    r"第 ?(\d+) ?个?(回合)": r" \2 \1 ",
    r"^Interval (\0) \(\0 steps performed\)": r"round \1",  # keras-rl
    r"(?<=\0) (?:(ms)|(s)(?:ec(?:ond)?s?)?)(?= ?(?:$|[|,;(]|\. ))": r"\1\2",
    r"(?i)^\* +(?=Acc@|Prec@)": "val: ",  # torchvision's results
    r"\[([^\W\d][\w ]{0,30})\](?=: ?\0)": r" \1",
    r"(?<=\0\]):(?=[A-Za-z])": ": ",
    r"\b((?:train|valid|test)\w*)'s ": r"\1 ",  # LightGBM
    r"\0epoch(?= results|:train:)": "epoch \0",
    r"Batch \[\0-(\d+)\]|:train:\0-(\d+)batch": " Batch \\1\\2 (\0)",  # a range of batches
    r"(?<=[A-Za-z]) ?[-=]{1,9}> ?(?=\0)|(?<=[A-Z]{3})-(?=\d+\.\d+(?!\S))": ": ",
    r"[-=]{1,200}+>|<[-=]{2,200}+|[\u2600-\u2bff\U0001f300-\U0001faff]": " | ",
    r"\(?'(\w[\w /]{0,40}?)[ :=]{0,3}', (?=\0)": r" \1: ",  # a tuple
    r"(?i)\b(iter|step|epoch|episode|reward|return|loss)\(\0\)(?![:=])": "\\1 \0",
    r"(?<=\0)-?(?:st|nd|rd|th)(?= (?i:step|iter|epoch|episode|batch))": "",
    r"(?i)(?: of| for| in| at|(?<=loss)) ((?:epoch|episode|step|iteration) #?\0)(?: ?:| is| was)": (
        r" at \1:"
    ),
    r" the (?=last )|\$(?=-?\d)|^>+": " ",
    r"(?i)(?<![^\s\[])(epoch|episode|step|iter)[-_](?=\d+[\s:,\]])": r"\1 ",
    r"(?i)\b(epoch|step|iter)(?=\d)|\b(train|val|valid|test) {2,4}(?=[a-z])": r"\1\2 ",
}
_WINDOW = re.compile(
    r"(?i)((?:reward|score|return|loss|avg|average|mean|rate)s? ?\(|\b(?:last|over) )"
    r"(?=(?:[1-5]0*+(?!\))|100++|25(?!\))|(?<=last )\d++)[ a-z-]{0,12}\)? ?[:=])"
)
_IN_NAME = "\N{MODIFIER LETTER LOW MACRON}"
"""A letter that keeps the 100 of `reward (last 100): 3.5` from being a value."""
_VERB = re.compile(r"(?<![^\0])([^\0]*?)(?: so far)? (?:is|was)[ :]+(?=\[?(?:\0|-?(?i:nan|inf)\b))")
_SLASHED_NAMES = re.compile(
    r"\b(\w++ ?\()?([^\W\d]\w*+(?:/[^\W\d]\w*+){1,20})(\)|(?: [^\W\d]\w*+){0,2})[ :=]++(\0(?:/\0)++)"
)
_SEPARATOR = re.compile(r"[|,;\t\[\]{}]|\s\s|(?:^| )[-=>]{1,20}+ |: |=\S*+|\((?![^()]{0,20}\)$)|\)(?!$)|^\. ")
_KEY_WORD = re.compile(r"[Tt]op \d+|[^\W\d][\w./@%#+-]*+(?:\([\w/% ]{1,20}\))?|\([\w/% ]{1,20}\)")
_WORD = re.compile(r"\b[^\W\d][\w.-]*\w")
_PROSE = re.compile(rf"(?<![\w/.-])(?![A-Z]{{2}})(?i:{'|'.join(words.WORDS['prose'])})(?![\w/=-]|:| =)")
_SENTENCE_END = re.compile(r"\w{5,}\.|done\.|completed?|finished")
_BARE_NUMBERS = re.compile(r"0[ \t,|:]*[ \t,|](?:tensor\()?0(?:[ \t,|)]|$)")
_UNIT_AFTER = re.compile(r" (\w+)(?=[:,\]]| - | \||$)")
_LOGGERS_FIELDS = re.compile(r".{0,100}?\s(?:INFO|DEBUG):?\s")
_MAY_INTRUDE = re.compile(
    r"slurmstepd|srun: |pid=|Warning: |\[rank|Traceback|\d(?:INFO|WARNING|ERROR|wandb:)|-\d\d-\d\d"
)
FRACTION = re.compile(r"(?<![\d.])(?<!\d:)(?<!\w[-_])(?<!\b[a-z])\d++\.\d++(?!\.\w)")
_MAX_KEY_WORDS = 6


class _Template(Struct):
    """What the gaps between a line's numbers say. Numbers are known by their place."""

    places: dict[str, int] = {}
    totals: dict[str, int] = {}
    units: dict[str, str] = {}
    constants: list[str] = []
    """Numbers that lie in the gaps, such as `nan`. Their places follow the others."""
    label: str = ""
    is_terse: bool = True
    is_row: bool = False
    needs_fraction: bool = False
    """It is worded as a sentence is, and only a measurement's decimals tell it from one."""
    may_be_cut: bool = False

    def filled(self, tokens: list[str]) -> Row:
        tokens = [token.replace(",", "").replace("_", "") for token in tokens + self.constants]
        numbers = {key: float(tokens[place]) for key, place in self.places.items()}
        totals = {key: int(tokens[it][:15]) for key, it in self.totals.items() if tokens[it].isdecimal()}
        row = Row(numbers, self.label, totals, self.is_terse)
        for key, unit in self.units.items():
            if unit in SECONDS:
                row.time_units[key] = unit
            elif unit in MULTIPLES:
                numbers[key] *= MULTIPLES[unit]
                row.rounded_to[key] = MULTIPLES[unit] / (10 if "." in tokens[self.places[key]] else 1)
        return row


def count_prose(text: str) -> int:
    """How many of the words are the small ones that sentences are made of."""
    return len(_PROSE.findall(text))


def label_of(text: str) -> str:
    return " ".join(_WORD.findall(mask_secrets(text[:400]))[:40])


def metrics_in(text: str) -> dict[str, float]:
    """The named numbers of a text that is known to hold some."""
    template, parts = _split(text)
    row = template.filled(parts[1::2])
    return {key: value for key, value in row.numbers.items() if key[0] != UNNAMED and key not in row.totals}


def row_in(text: str) -> Row | None:
    """None for what cannot be a measurement or its heading: prose, code, a checkpoint being saved."""
    template, parts = _split(text)
    if template.may_be_cut and (whole := cut_at_intruder(text))[0] != text:
        if row := row_in(re.sub(r"(?<![^\s:=])[^\s:=]*+$", "", whole[0]) if whole[1] else whole[0]):
            row.is_cut = whole[1]
        return row
    is_row = template.is_row and (
        not template.needs_fraction or template.constants or "." in "".join(parts[1::2])
    )
    return template.filled(parts[1::2]) if is_row else None


def _split(text: str) -> tuple[_Template, list[str]]:
    """A text's template, and its gaps and numbers in turns."""
    may_name_window = "):" in text or ")=" in text or ") :" in text or "ast " in text or "over " in text
    parts = _TOKEN.split(_WINDOW.sub(rf"\1{_IN_NAME}", text) if may_name_window else text)
    return (_template_of if len(parts) < 600 else _template_of.__wrapped__)("\0".join(parts[::2])), parts


@lru_cache(maxsize=2048)
def _template_of(marked: str) -> _Template:
    for pattern, replacement in _REWORDINGS.items():
        marked = re.sub(pattern, replacement, marked)
    marked = _SLASHED_NAMES.sub(_with_a_name_each, marked) if "\0/\0" in marked else marked
    plain = _without_verbs(marked) if " is" in marked or " was" in marked else marked
    text, count = plain.replace("\0", "0"), plain.count("\0")
    template = _Template(needs_fraction=plain != marked, may_be_cut=bool(_MAY_INTRUDE.search(text)))
    others = _find_fields(template, plain)
    keys, prose = list(template.places), count_prose(text)
    counters = [key for key in keys if key[0] == UNNAMED or words.counter_in(key)]
    if not keys:
        return template
    template.label = label_of(" ".join(others))
    is_sentence = prose > 1 and not (counters and all(map(words.is_heading_word, template.label.split())))
    if is_sentence and counters and words.is_result_key(keys[-1]):  # A remark may follow the results.
        is_sentence, template.needs_fraction = count_prose(" ".join(others[:-1])) > 1, True
        template.label = label_of(" ".join(others[:-1]))
        if words.unit_of(keys[0]) != words.STEP and not others[0].strip():
            # `Episode 3 ended after 9 moves with reward 2`. Generated text has steps, but no episodes.
            is_sentence = template.needs_fraction = False
    spare = template.label.split()
    if any(map(words.is_result_key, keys)):
        is_sentence |= len(spare) > (4 + 2 * len(keys) if counters else 4)
    elif count > len(keys) + len(template.totals) or FRACTION.search(text):
        # Some numbers have no name, and may be the results.
        is_bare = keys == counters and not spare and _BARE_NUMBERS.search(text)
        is_sentence |= bool(is_bare) or any(map(words.is_result_key, spare))
    opening = " ".join([others[0], *counters[:1]])
    is_aside = CODE.match(text, 0, 200) or words.says_not_measuring(opening)
    template.is_row = not (is_sentence or is_aside)
    is_list = len(keys) > 3 or (f"{UNNAMED}0" in keys and not (spare or template.totals))
    template.is_terse = (template.is_terse or is_list) and len(spare) < 2 and not words.says_other_work(text)
    return template


def _without_verbs(marked: str) -> str:
    """Put a colon for the verb in `the loss is 0.2`, and for each in `epoch is 3, time is 4.5, ...`."""
    is_the_rule = sum("," in gap for gap in _VERB.findall(marked)) > 1

    def reworded(found: re.Match[str]) -> str:
        is_pair = is_the_rule or words.is_result_key(found[0][-50:])
        return found[1].replace(", the ", ", ") + ": " if is_pair else found[0]

    return _VERB.sub(reworded, marked)


def _with_a_name_each(found: re.Match[str]) -> str:
    """`min/max reward 1/9` is `min reward 1, max reward 9`. `train/acc 9/10` has one name."""
    opening, slashed, closing, numbers = found.groups("")
    names = slashed.split("/")
    are_splits = {name.lower().startswith("train") or words.is_validation_key(name) for name in names}
    if len(names) > numbers.count("\0") or len(are_splits) > 1 or any(map(words.counter_of, names)):
        return found[0]
    return ", ".join(f"{opening}{name}{closing}: \0" for name in names) + numbers[2 * len(names) - 1 :]


def _find_fields(template: _Template, marked: str) -> list[str]:
    """Fill in where each named number and each count is. Return the text around them."""
    text, fields = marked.replace("\0", "0"), template.places
    places = {found.span(): place for place, found in enumerate(re.finditer("\0", marked))}

    def place_of(value: re.Match[str], group: str) -> int:
        if value.span(group) in places:
            return places[value.span(group)]
        template.constants.append(value[group])
        return len(places) + len(template.constants) - 1

    others: list[str] = []
    last, position = "", logger.end() if (logger := _LOGGERS_FIELDS.match(text)) else 0
    for value in _VALUE.finditer(text, position):
        gap, position = text[max(position, value.start() - 200) : value.start()], value.end()
        key, other = _key_before(gap.rstrip(" \t[(#"))
        group, is_bracketed = "wrapped" if value["wrapped"] else "number", gap.rstrip().endswith(("[", "("))
        unit = _UNIT_AFTER.match(text, position)  # `at 200 steps:`, `step: 5th step`
        counted = unit and words.counter_of(unit[1])
        if unit and counted and (counted == words.counter_in(key) or not (key or others or value["of"])):
            key, position = key or unit[1], unit.end()
        if words.counter_in(key):
            pass
        elif words.is_result_key(key) and value["of"]:  # `Accuracy: 9/10 (90%)`, `9/10=0.9`
            key, other, group = (key, other, "share") if value["share"] else ("", gap, group)
        elif words.is_result_key(key) and is_bracketed:  # `return=[3.]`
            key = key if value["closed"] else ""
        elif value["of"] or (is_bracketed and value["closed"]) or not (key or others or gap.strip(" [(#")):
            # A count stands before the results, or right after the only one: `loss: 0.3 [64/600]`.
            is_count = not any(map(words.is_result_key, fields)) and words.may_count(key)
            is_count &= value["unit"] not in SECONDS
            is_count |= bool(value["total"]) and gap.strip() == "[" and len(fields) == 1
            key, other = f"{UNNAMED}{len(others)}" if is_count else "", gap
        elif not key and gap.strip() in (":", "=") and words.counter_in(last):  # `Loss at step 5: 0.3`
            key = _key_before(re.sub(r" (?:at|after) *$", "", others[-1]))[0]
        elif not key and last == f"{UNNAMED}0" and gap.strip() == "," and value["closed"]:  # `[1,  2000]`
            key = f"{UNNAMED}1"
        elif is_bracketed or (
            text.startswith(":", position) and (others or "#" in gap or not words.may_count(key))
        ):
            key, other = "", gap  # `output #0:`
        is_inner = key[:1] == UNNAMED and not _WORD.search(gap) and last in fields
        if is_inner and not (words.counter_in(last) or words.is_result_key(last)):
            others.append(last)  # The 3 of `[3/9][10/400]` and `Train: 3 [10/400]` is the epoch.
            for named in (it for it in (fields, template.totals) if last in it):
                named[words.EPOCH] = named.pop(last)
        last = key = _in_section(key, text[: value.start()]) if key in fields else key
        others.append(other)
        if (
            key
            and key not in fields
            and (value.span(group) in places or "\0" not in marked[slice(*value.span(group))])
        ):
            fields[key], is_count = place_of(value, group), key[0] == UNNAMED or bool(words.counter_in(key))
            if is_count and value["total"]:
                template.totals[key] = place_of(value, "total")
            if value["unit"]:
                template.units[key] = value["unit"]
            is_spelled_out = gap.rstrip().endswith((":", "=")) and key.count(" ") < 3
            is_opening = len(others) == 1 and (is_spelled_out or _IN_NAME in gap or not (other or " " in key))
            template.is_terse &= is_count or is_opening or (is_spelled_out and len(key) > 1)
    template.units = {key: unit for key, unit in template.units.items() if key in fields}
    return [*others, text[position:]]


def _in_section(key: str, before: str) -> str:
    """The name for a key that comes again, as in `Train loss 0.2 acc 0.9 | Val loss 0.3 acc 0.8`."""
    sections = [split for word in _WORD.findall(before[-300:]) if (split := words.split_of(word))]
    if not words.split_of(before.partition(key)[2][-300:]) or not sections or words.is_validation_key(key):
        return key
    return f"{sections[-1] if len(sections) > 1 else words.VALIDATION}/{key}"


@lru_cache(maxsize=1024)
def _key_before(gap: str) -> tuple[str, str]:
    """The name that the text between two numbers ends in, and the text before that."""
    gap, is_assigned = gap.rstrip(":= \t"), gap.endswith((":", "="))
    kept: list[str] = []
    for word in reversed(re.findall(r"\([^()]*\)$|[Tt]op \d+|\S+", _SEPARATOR.split(gap)[-1])):
        word = word.strip("'\"")
        is_prose = _PROSE.fullmatch(word) and (
            kept or not (words.counter_of(word) or (is_assigned and len(word) == 1))
        )
        if is_prose or not _KEY_WORD.fullmatch(word) or _SENTENCE_END.fullmatch(word):
            break
        kept.insert(0, word)
    kept = kept[-1:] if len(kept) > _MAX_KEY_WORDS and words.counter_in(" ".join(kept)) else kept
    key = " ".join(kept)
    if not 0 < len(kept) <= _MAX_KEY_WORDS or key.startswith("(") or is_secret_key(key):
        return "", gap
    start = max(gap.rfind(kept[0], 0, len(gap) - len(key) + len(kept[0])), 0)
    return mask_secrets(key.replace(_IN_NAME, "")), gap[:start]
