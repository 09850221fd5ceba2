"""The headers of a CHAT transcript: its participants, and the metadata of the target child."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from math import nan
from pathlib import Path

from learnersim.corpus.language_codes import parse_language_list
from learnersim.corpus.recording import (
    DAYS_PER_MONTH,
    TARGET_ROLE,
    Grouping,
    Recording,
    Speaker,
    normalize_role,
)

_HEADER = re.compile(r"\n@([^:\n]{1,80}):(.*(?:\n[\t ].*)*)")
_AGE = re.compile(r"(\d{1,3})(?:; ?(\d{1,2})?(?:[.,;](\d{1,2})?)?)?\s*(-.*)?$")
_SPACED_TARGET_ROLE = re.compile(r"\b(target) (child)\b", re.IGNORECASE)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_SEXES = {"female": "female", "f": "female", "male": "male", "m": "male"}


@dataclass
class _Participant:
    name: str = ""
    role: str = ""
    age: str = ""
    sex: str = ""
    is_marked_target: bool = False  # by @Participants or by @ID


class Headers:
    def __init__(self, text: str) -> None:
        self._participants: dict[str, _Participant] = {}
        self._values: dict[str, str] = {}  # the first value of every other header
        self._corpus = self._id_language = ""
        for key, value in _HEADER.findall("\n" + text):
            key, value = key.strip().lower(), " ".join(value.split())
            if key == "participants":
                for code, *fields in _split_participants(value):
                    participant = self._participants.setdefault(code, _Participant())
                    role = "".join(fields[-1:])
                    participant.name, participant.role = " ".join(fields[:-1]), participant.role or role
                    participant.is_marked_target |= normalize_role(role) == TARGET_ROLE
            elif key == "id" and len(fields := [field.strip() for field in value.split("|")]) > 3:
                language, corpus, code, age, sex, _, _, role = (*fields, "", "", "", "")[:8]
                participant = self._participants.setdefault(code, _Participant())
                participant.age, participant.sex, participant.role = age, sex, role or participant.role
                participant.is_marked_target |= normalize_role(role) == TARGET_ROLE
                self._corpus, self._id_language = self._corpus or corpus, self._id_language or language
            else:
                self._values.setdefault(key.replace("å", "a"), value)
        marked = [code for code, participant in self._participants.items() if participant.is_marked_target]
        # Siblings are often marked as target children too; the one coded CHI is the subject.
        self._target_codes = marked if marked and "CHI" not in marked else ["CHI"]

    def _get_child_value(self, header: str) -> str:
        """Return the value of a header such as `@Birth of CHI`."""
        code = self._target_codes[0].lower()
        return self._values.get(f"{header} of {code}") or self._values.get(f"{header} of child", "")

    def create_recording(self, file: Path) -> tuple[Recording, str]:
        """Return the recording, and the text of its age if that is invalid."""
        children = {
            code: self._participants[code] for code in self._target_codes if code in self._participants
        }
        recording = Recording(
            file,
            Grouping.EVIDENCE,
            name="+".join(child.name for child in children.values() if child.name),
            code="+".join(children),
            date=_parse_date(self._values.get("date", "")),
            corpus=self._corpus,
            language=parse_language_list(self._values.get("languages") or self._id_language),
        )
        if len(self._target_codes) > 1:
            return recording, ""
        child = children.get(self._target_codes[0], _Participant())
        birth_date = _parse_date(self._get_child_value("birth"))
        age_text = child.age or self._get_child_value("age")
        age, has_days = 0.0, False
        if match := _AGE.match(age_text):
            years, months, days = (int(part or 0) for part in match.groups()[:3])
            age, has_days = 12 * years + months + days / DAYS_PER_MONTH, days > 0 and not match[4]
        if not age:  # zero stands for unknown
            age = (recording.date - birth_date) / DAYS_PER_MONTH
        recording = recording._replace(
            sex=_SEXES.get((child.sex or self._get_child_value("sex")).lower(), ""),
            age=round(age, 2) if age > 0 else nan,
            has_age_in_days=has_days,
            birth_date=birth_date,
        )
        return recording, "" if match or age > 0 else age_text

    def get_speaker(self, code: str) -> Speaker:
        """Return the speaker of a main tier. Some labs append the addressee, as in `*MOT-CHI:`."""
        code = code.strip()
        if code not in self._participants:
            code = code.partition("-")[0].strip().upper()
        return Speaker(code, self._participants.get(code, _Participant()).role, code in self._target_codes)


def _split_participants(header: str) -> Iterator[list[str]]:
    """Yield each participant's code, name and role. An entry of more than 3 words may lack its commas."""
    for entry in _SPACED_TARGET_ROLE.sub(r"\1_\2", header).split(","):
        entries = re.split(r" (?=[A-Z]{3} )", entry) if len(entry.split()) > 3 else [entry]
        yield from filter(None, map(str.split, entries))


def _parse_date(text: str) -> float:
    """Return the ordinal of a date such as 15-OCT-1962, or NaN. strptime would depend on the locale."""
    try:
        day, month, year = text.lower().split("-")
        return date(int(year), _MONTHS.index(month[:3]) + 1, int(day)).toordinal()
    except ValueError, OverflowError:
        return nan
