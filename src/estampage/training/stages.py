"""A recipe is a list of stages that hand their results on through files, so that each can run alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import typer

from estampage.errors import EstampageError
from estampage.messages import tr

Config = TypeVar("Config")


@dataclass(frozen=True)
class Run(Generic[Config]):
    """What a stage is given: the data folder, the folder for its results, and the settings."""

    data: Path
    out: Path
    config: Config
    stage: str

    @property
    def checkpoint(self) -> Path:
        """This stage's checkpoint, for `train`. It is deleted when the stage has finished."""
        return self.out / f"{self.stage}.checkpoint"

    def progress(self, stage: str, done: int, total: int) -> None:
        """Print a line at every twentieth of the way."""
        if 20 * done // total > 20 * (done - 1) // total:
            print(f"{stage or self.stage}: {done}/{total}", flush=True)


Stage = Callable[[Run[Config]], None]


def run_stages(
    stages: Sequence[Stage[Config]], data: Path, out: Path, config: Config, only: Sequence[str] = ()
) -> list[str]:
    """Run every unfinished stage in order, or just those named in `only`, and return the names of those run.

    A stage goes by its function's name. It is finished once it has run to its end with these settings, until
    an earlier stage runs again.
    """
    names = [stage.__name__ for stage in stages]
    if unknown := sorted(set(only) - set(names)):
        raise EstampageError(
            tr("There is no stage {name}. The stages are: {names}.", name=unknown[0], names=", ".join(names))
        )
    out.mkdir(parents=True, exist_ok=True)
    marks, ran = [out / f"{name}.finished" for name in names], []
    for place, (stage, name, mark) in enumerate(zip(stages, names, marks, strict=True)):
        finished = mark.exists() and mark.read_text(encoding="utf-8") == repr(config)
        if name not in only if only else finished:
            continue
        for outdated in marks[place:]:
            outdated.unlink(missing_ok=True)
        run = Run(data, out, config, name)
        stage(run)
        mark.write_text(repr(config), encoding="utf-8")
        run.checkpoint.unlink(missing_ok=True)
        ran.append(name)
    return ran


def recipe_command(stages: Sequence[Stage[Config]], configs: Mapping[str, Config]) -> typer.Typer:
    """The command `DATA OUT [--config NAME] [--stage NAME]...`. The first configuration is the default."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    names = ", ".join(stage.__name__ for stage in stages)

    @app.command(help=tr("Train models in stages. Run it again to go on where it stopped."))
    def command(
        data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
        out: Annotated[Path, typer.Argument(file_okay=False)],
        config: Annotated[str, typer.Option(help=", ".join(configs))] = next(iter(configs)),
        stage: Annotated[list[str] | None, typer.Option(help=names)] = None,
    ) -> None:
        if config not in configs:
            raise typer.BadParameter(", ".join(configs), param_hint="--config")
        try:
            run_stages(stages, data, out, configs[config], stage or ())
        except EstampageError as error:
            raise SystemExit(str(error)) from error

    return app
