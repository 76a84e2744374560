"""What an import found, and what it left out and why."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from edge.nowcast.history import Floats, History, Times

_GAP_STEPS = 1.5
_STRETCH_ROWS = 500


@dataclass
class Occurrences:
    count: int = 0
    example: str = ""


@dataclass
class Contribution:
    """The rows that one file or folder gave, before duplicates were merged."""

    rows: int = 0
    reported: int = 0  # with visibility_m
    mor: int = 0  # with mor_m
    first_s: float = math.inf
    last_s: float = -math.inf

    def add(self, time_s: Times, columns: dict[str, Floats]) -> None:
        if len(time_s):
            self.rows += len(time_s)
            self.reported += int(np.isfinite(columns.get("visibility_m", np.nan)).sum())
            self.mor += int(np.isfinite(columns.get("mor_m", np.nan)).sum())
            self.first_s, self.last_s = min(self.first_s, time_s.min()), max(self.last_s, time_s.max())

    def __str__(self) -> str:
        if not self.rows:
            return "no rows"
        return (
            f"{self.rows:,} rows from {format_time(self.first_s)[:10]} to {format_time(self.last_s)[:10]}, "
            f"{self.reported:,} with visibility_m and {self.mor:,} with mor_m"
        )


@dataclass
class Account:
    sources: dict[str, Contribution] = field(default_factory=dict)  # by the paths that the user gave
    formats: Counter[str] = field(default_factory=Counter)  # files read in each
    station: str | None = None
    rows: int = 0
    first_s: int = 0
    last_s: int = 0
    cadence_s: int | None = None
    other_cadences_s: list[int] = field(default_factory=list)
    gaps: int = 0
    longest_gap_s: int = 0
    longest_gap_from_s: int = 0
    duplicates: int = 0
    conflicts: int = 0  # duplicates whose values differ
    corrections: int = 0
    replaced: int = 0  # reports that a correction replaced
    skipped: dict[str, Occurrences] = field(default_factory=dict)  # rows, by reason
    rejected: dict[tuple[str, str], Occurrences] = field(default_factory=dict)  # by quantity and reason
    notes: list[str] = field(default_factory=list)

    def skip(self, reason: str, example: str = "", count: int = 1) -> None:
        if count:
            self.skipped.setdefault(reason, Occurrences(example=example)).count += count

    def reject(self, quantity: str, reason: str, example: str, count: int) -> None:
        self.rejected.setdefault((quantity, reason), Occurrences(example=example)).count += count

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def describe(self, history: History) -> None:
        self.rows, self.first_s, self.last_s = len(history), int(history.time_s[0]), int(history.time_s[-1])
        if len(history) > 1:
            self._describe_spacing(history.time_s)

    def _describe_spacing(self, time_s: Times) -> None:
        steps_s = np.diff(time_s)
        # A station's cadence changes over the years, so a gap is judged against the steps around it.
        stretches = np.array_split(steps_s, max(len(steps_s) // _STRETCH_ROWS, 1))
        cadences_s = [_commonest(stretch) for stretch in stretches]
        self.gaps = sum(
            int((stretch > _GAP_STEPS * cadence_s).sum())
            for stretch, cadence_s in zip(stretches, cadences_s, strict=True)
        )
        self.cadence_s, *self.other_cadences_s = [step_s for step_s, _ in Counter(cadences_s).most_common(3)]
        self.longest_gap_s, self.longest_gap_from_s = int(steps_s.max()), int(time_s[steps_s.argmax()])

    def __str__(self) -> str:
        return self.text()

    def text(self, fog: str | None = None) -> str:
        """`fog` says how much fog the observations hold."""
        files = ", ".join(
            f"{name} ({count:,} file{'s' * (count > 1)})" for name, count in self.formats.items()
        )
        longest = f", the longest {_duration(self.longest_gap_s)} from {format_time(self.longest_gap_from_s)}"
        others = " or ".join(map(_duration, self.other_cadences_s))
        sections = {
            "Read": [files],
            "Files": [f"{name}: {gave}" for name, gave in self.sources.items()] * (len(self.sources) > 1),
            "Station": [self.station or "not named"],
            "Period": [f"{format_time(self.first_s)} to {format_time(self.last_s)} UTC, {self.rows:,} rows"],
            "Cadence": [_duration(self.cadence_s) + (f", at times {others}" if others else "")]
            if self.cadence_s
            else [],
            "Gaps": [f"{self.gaps:,}{longest}" if self.gaps else "none"],
            "Duplicates": [
                f"{self.duplicates:,}, of which {self.conflicts:,} differ" if self.duplicates else "none"
            ],
            "Corrections": [
                f"{self.corrections:,} applied, replacing {self.replaced:,} reports"
                if self.corrections
                else "none"
            ],
            "Rows skipped": self.skipped_lines(),
            "Rejected": self.rejected_lines() or ["none"],
            "Fog episodes": [fog] if fog else [],
            "Note": self.notes,
        }
        return titled(sections)

    def skipped_lines(self) -> list[str]:
        return [f"{reason}: {_count_and_example(found)}" for reason, found in self.skipped.items()]

    def rejected_lines(self) -> list[str]:
        return [
            f"{name}: {reason}: {_count_and_example(found)}"
            for (name, reason), found in sorted(self.rejected.items())
        ]


def titled(sections: dict[str, list[str]]) -> str:
    return "\n".join(
        f"{'' if number else title:<14}{printable(line)}"
        for title, lines in sections.items()
        for number, line in enumerate(lines)
    )


def printable(text: str) -> str:
    """Keep a file's own characters from steering the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def format_time(time_s: float) -> str:
    return str(np.datetime64(int(time_s), "s"))[:16].replace("T", " ")


def _commonest(steps_s: Times) -> int:
    distinct_s, counts = np.unique(steps_s, return_counts=True)
    return int(distinct_s[counts.argmax()])


def _count_and_example(found: Occurrences) -> str:
    return f"{found.count:,}" + (f", such as {found.example}" if found.example else "")


def _duration(seconds: int) -> str:
    for name, unit_s in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * unit_s:
            return f"{round(seconds / unit_s, 1):g} {name}"
    return f"{seconds} s"
