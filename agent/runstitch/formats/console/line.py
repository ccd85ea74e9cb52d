"""One printed line, freed of the colours and prefixes that launchers and loggers add."""

import re

from msgspec import Struct

from runstitch.formats.decoding import to_text
from runstitch.formats.masking import mask_secrets

_ANSI = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z])?")
_LAUNCHER_PREFIX = re.compile(
    r"\((?:[\w.:<>\[\] -]{1,80} )?pid=(?P<pid>\d{1,10}(?:, ip=[\w.:]{1,45})?)\) ?"  # Ray
    r"|\[(?:rank|default)(?P<torchrun>\d{1,6})\]: ?"
    r"|\[\d{1,3},(?P<mpirun>\d{1,6})\]<std(?:out|err)>:"
    r"|(?P<pdsh>\d{1,3}(?:\.\d{1,3}){3}|(?=[a-z.-]{0,40}+\d)[a-z\d.-]{0,30}?(?:node|worker|master)[a-z\d.-]{0,40}+)"
    r": (?!-?\d+\.\d)"
    r"| {0,5}(?P<srun>\d{1,5}): "
)
_NAMED_RANK = re.compile(
    r"(?<![a-z_])(?:global_|local_)?(?:rank|gpu(?=[ :]?\d+\]))[ :=_-]{0,2}(\d{1,6})(?![\d.])"
)
_REPEATED = " [repeated "
_LOGGER_PREFIX = re.compile(
    r"""(?:[\s|:-]*+(?:
        \[(?![^\]]{0,80}?(?i:step|iter|epoch|batch|episode|update|val|test|loss|train\w*[ ]+\d+/))
        (?![\d ]{1,20}(?:/|,(?:[\d ]{1,20}/)?)[\d ]{1,20}\]|-?\d+\.\d+,)
        (?!(?:(?i:t|s|it|ep|gen|round)[=:]?)?[ ]*\d+\][\s:|-]*[^\W\d][\w /.@'-]{0,40}[=: ]
           [ ]*-?(?:\d|nan|inf\b))
        [^\]]{0,120}\]
      | (?:\d{2,4}[-/]\d\d(?:[-/]\d{2,4})?[ T_]|[IWEF]\d{4}[ ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?
        (?:Z|[ ][AP]M|[+]\d\d:?\d\d)?(?:[ ]+\d+(?=[ ]+\S+\.\w{1,3}:\d))?
      | [A-Za-z_][\w.]{0,80}+(?=[ ](?:INFO|DEBUG|WARNING):)
      | (?:INFO|DEBUG|WARNING|WARN|ERROR|SUCCESS|CRITICAL)\b(?::[A-Za-z_][\w.]{0,80}:(?![ ]))?
      | [\w./<>-]{1,200}+:(?:(?<=\.(?:py|cc|cu):)|(?<=\.cpp:)|[A-Za-z_<][\w<>]{0,80}+:)
        [ ]{0,3}\d{1,6}(?:\]|(?=[ :]))
      | (?<=[ ][-|][ ])(?!(?i:val|eval|test))[A-Za-z_][\w.]{0,80}+(?=[ ]{1,20}[-|][ ])
      | >>
    )){1,16}+""",
    re.VERBOSE,
)
CODE = re.compile(
    r"""\s*+(?:\#[ ](?!of[ ]|\w+:[ ]-?\d)\w|\++[ ]|(?:if|elif|for|def|assert|raise|return|echo)[ ])"""
    r"""|.{0,80}?(?:\bprint\w{0,12}|\blog\w{0,12}(?:\.\w{1,12})?|\.write|\.warn)\(\s*f?["']"""
    r"""|\s*+f["']"""
)
_INTRUDER = re.compile(
    r"slurmstepd|srun: |\[\d{4}-\d\d-\d\d[T ]\d\d:|\((?:\w{1,80} )?pid=\d|\[rank\d+\]:|Traceback \(most"
    r"|(?<![^ ])/\S{1,300}\.py:\d+: \w{0,40}Warning"
    r"|(?<=\d)(?:INFO|WARNING|ERROR|wandb:)|(?<=\d)20\d\d-\d\d-\d\d[T ]\d\d:"
)
_GLUED_TO_BANNER = re.compile(r"\.([\de+-]{1,30}+\)?)(?=slurmstepd|\[\d{4}-\d\d-\d\dT)")


class Line(Struct):
    """The text up to a newline, or up to a carriage return or backspace, which `number` does not count."""

    number: int
    text: str
    process: str = ""
    """The Ray process that printed it."""
    label: str = ""
    """The rank that the launcher put in front."""
    is_repeat: bool = False
    """Ray held this line back, as the last of several similar ones."""
    is_nested: bool = False
    """It moves the cursor up again, as a progress bar below another does."""
    is_unfinished: bool = False
    """The file ends here, with no line end."""
    may_be_numbered: bool = False
    """Its label is srun's `100: `, which some loops print as their step."""
    is_in_block: bool = False
    is_echo: bool = False
    """It says what the line above it said."""
    is_idle: bool = False
    """It was of no use, and would be of none with other digits."""

    @classmethod
    def parse(cls, number: int, raw: bytes) -> "Line":
        # What precedes a hole of NUL bytes has lost its end.
        raw = raw[raw.rfind(b"\0") + 1 :]
        text = raw.decode() if raw.isascii() else to_text(raw)
        line = cls(number, text)
        if (last_escape := text.rfind("\x1b")) >= 0:
            line.is_nested = text.startswith("[A", last_escape + 1)
            text = _ANSI.sub("", text[: last_escape + 44]) + text[last_escape + 44 :]
        position = 0
        while prefix := _LAUNCHER_PREFIX.match(text, position):
            if prefix["srun"] and position:
                break
            line.process = line.process or prefix["pid"] or ""
            line.label = (
                prefix["torchrun"] or prefix["mpirun"] or prefix["pdsh"] or prefix["srun"] or line.label
            )
            line.may_be_numbered, position = bool(prefix["srun"]), prefix.end()
        end = text.find(_REPEATED, max(position, len(text) - 400)) if line.process else -1
        line.is_repeat = end >= 0
        line.text = text[position:end] if line.is_repeat else text[position:]
        return line

    def stub(self) -> "Line":
        """What is kept of the first line of a block while the block is read: who printed it, and when."""
        return Line(self.number, mask_secrets(self.text[:400])[:120], self.process, self.label)

    def part_from_banner(self, tail: int) -> None:
        """A value that Slurm's banner is glued to is whole if it ends as the line before it did."""
        glued = _GLUED_TO_BANNER.search(self.text) if "error: " in self.text else None
        if glued and (len(glued[1]) == tail or glued[1].endswith(")")):
            self.text = f"{self.text[: glued.end()]} {self.text[glued.end() :]}"

    @property
    def speaker(self) -> str:
        """Tells the lines of one block from those that other processes print in between."""
        return self.process + self.label

    @property
    def rank(self) -> str:
        head = self.text[:100].lower().partition("loss")[0]
        head += self.text[-12:] if " rank " in self.text[-12:] else ""
        named = _NAMED_RANK.search(head) if "rank" in head or "gpu" in head else None
        return named[1] if named else self.label

    @property
    def body(self) -> str:
        """The message, without a logger's time, level and module."""
        return without_logger_prefix(self.text)

    @property
    def is_code(self) -> bool:
        """Source code or a shell trace, which holds messages without meaning them."""
        return CODE.match(self.text, 0, 200) is not None


def without_logger_prefix(text: str) -> str:
    prefix = _LOGGER_PREFIX.match(text)
    return text[prefix.end() :].lstrip("|:- \t").strip() if prefix else text.strip()


def cut_at_intruder(text: str) -> tuple[str, bool]:
    """The text up to where another process broke in, and whether that may have cut its last word short."""
    intruder = _INTRUDER.search(text, 1)
    if intruder is None:
        return text, False
    return text[: intruder.start()], not text[intruder.start() - 1].isspace()
