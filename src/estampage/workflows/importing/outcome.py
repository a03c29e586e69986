"""What an import did."""

from dataclasses import dataclass, field

from estampage.messages import tr


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    conflicts: list[str] = field(default_factory=list)
    """Where the collection had decided otherwise. Its own decision stands."""
    withdrawn: list[str] = field(default_factory=list)
    """Steps that were imported earlier, and that the colleague has since undone, withdrawn or replaced."""
    outdated: list[str] = field(default_factory=list)
    """Where the file differs only because it is older than what stands here."""
    left_out: list[str] = field(default_factory=list)
    """What does not apply here, such as a decision about a scan that the collection lacks."""
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What else the folders held."""

    def include(self, part: "Imported") -> None:
        """Add the counts and lines of one part of the import."""
        for name, more in vars(part).items():
            vars(self)[name] += more

    def lines(self) -> list[str]:
        """Put the outcome into words, without the failures."""
        return [
            *self.notes,
            *(tr("Conflict, yours kept: {conflict}.", conflict=conflict) for conflict in self.conflicts),
            *(
                tr("Taken back, as it was there: {step}.", step=step)
                for step in dict.fromkeys(self.withdrawn)
            ),
            *(tr("Older than what stands here: {difference}.", difference=one) for one in self.outdated),
            *(tr("Left out: {reason}.", reason=reason) for reason in dict.fromkeys(self.left_out)),
            tr(
                "Imported: {added:,}. Already there: {known:,}. Conflicts: {conflicts:,}.",
                added=self.added,
                known=self.known,
                conflicts=len(self.conflicts),
            ),
        ]
