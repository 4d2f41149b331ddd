"""The options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, TypeVar, get_type_hints

from typer import Option

from pathkb.settings import DEFAULT, PAPER, Settings

Command = TypeVar("Command", bound=Callable[..., None])

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
EnvFile = Annotated[Path | None, Option(help="A file of NEO4J_* settings for your own server.")]
Yes = Annotated[bool, Option("--yes", help="Agree to the first write to your own server.")]
DryRun = Annotated[bool, Option("--dry-run", help="Write nothing to the graph.")]
Relations = Annotated[list[str] | None, Option("--relation", help="Repeatable. Default: all.")]
Valid = Annotated[Path | None, Option(help="Held-out facts, which show how facts go missing.")]
Walker = Annotated[
    Literal["auto", "cypher", "snapshot"], Option(help="Walk in the database, or on a copy.")
]
Scheduler = Annotated[
    str | None, Option(help="Spread the work over this Dask cluster: tcp://HOST:8786.")
]
Device = Annotated[str, Option(help="Where to train: auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int | None, Option(min=0, max=2**32, help="The same seed gives the same result.")]
Missing = Annotated[
    float | None,
    Option(
        help="Facts that the graph lacks, for each one that it has. "
        "Default: 0.1, or more where the graph shows it."
    ),
]
Model = Annotated[Path | None, Option(help="Use the model in this folder, and do not train.")]
_METHODS = f"{DEFAULT}, or one of the paper's: {', '.join(PAPER)}."
Method = Annotated[str | None, Option(help=_METHODS)]
Methods = Annotated[list[str] | None, Option("--method", help=f"Repeatable: {_METHODS}")]

_SETTINGS = {
    "effort": "How long the default method trains. Default: standard.",
    "max_path_types": "Keep this many path types for each relation.",
    "path_length": "The most steps in a path.",
    "walks": "Random walks for each path type.",
    "fan_out": "Take no step that has more exits than this.",
    "frontier": "The most entities that a walk goes on from.",
    "false_pairs": "The paper's methods: false pairs for each true one.",
    "dimension": "The paper's RNN: the length of its vectors.",
    "epochs": "The paper's RNN: passes over the pairs.",
    "batch_size": "The paper's RNN: pairs in a batch.",
    "rate": "The paper's RNN: AdaGrad's rate.",
    "l2": "The paper's RNN: the weight of the L2 penalty.",
}


def with_settings(command: Command) -> Command:
    """Give the command an option for each of its `**settings`."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, kind in get_type_hints(Settings).items():
        option = Annotated[kind, Option(help=_SETTINGS[name])]  # type: ignore[valid-type]
        own.append(inspect.Parameter(name, own[0].KEYWORD_ONLY, default=None, annotation=option))
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command
