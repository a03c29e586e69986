"""What an import did."""

from dataclasses import dataclass, field


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    conflicts: list[str] = field(default_factory=list)
    """Where the collection had decided otherwise. Its own decision stands."""
    left_out: list[str] = field(default_factory=list)
    """What does not apply here, such as a decision about a scan that the collection lacks."""
    failures: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The outcome in words, without the failures."""
        return [
            *(f"Conflict, yours kept: {conflict}." for conflict in self.conflicts),
            *(f"Left out: {reason}." for reason in dict.fromkeys(self.left_out)),
            f"Imported: {self.added:,}. Already there: {self.known:,}. Conflicts: {len(self.conflicts):,}.",
        ]
