"""Counts what `read_events` found in a file."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Totals:
    """`read_events` fills in these totals. They are complete once it has yielded its first event."""

    events: int = 0
    formats: set[str] = field(default_factory=set)
    users: set[str] = field(default_factory=set)
    """The users that the file itself names."""
    unnamed: int = 0
    """The number of events for which neither the file nor the caller named a user."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of records that were left out, by reason."""
    extra_columns: set[str] = field(default_factory=set)
    """Columns that are no field of an event, and were kept as metadata."""
    unused_fields: set[str] = field(default_factory=set)
    """Fields that may hold a speaker or a time, on records whose events were left without one."""

    def __str__(self) -> str:
        formats = f" ({', '.join(sorted(self.formats))})" if self.formats else ""
        parts = [f"Read {self.events:,} event{'' if self.events == 1 else 's'}{formats}."]
        if self.skipped:
            parts.append(f"Skipped: {', '.join(f'{why} ({count:,})' for why, count in self.skipped.most_common())}.")
        if self.extra_columns:
            parts.append(f"Columns kept as metadata: {', '.join(sorted(self.extra_columns))}.")
        if self.unused_fields:
            parts.append(f"Not read as a speaker or a time: {', '.join(sorted(self.unused_fields)[:20])}.")
        return " ".join(parts)
