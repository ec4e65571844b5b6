"""The entry point."""

import logging
import sys

import tyro

from jaxsemi import InputError, keep_compiled_programs
from jaxsemi.cli import commands

COMMANDS = (
    commands.fit,
    commands.predict,
    commands.explain,
    commands.evaluate,
    commands.fewshot,
    commands.inspect,
)


def main(arguments: list[str] | None = None) -> None:
    if (sys.argv[1:] if arguments is None else arguments) == ["--version"]:
        from importlib.metadata import version

        print("jaxsemi", version("jaxsemi"))
        return
    _log_to_stderr()
    keep_compiled_programs()
    try:
        tyro.extras.subcommand_cli_from_dict(
            {command.__name__: command for command in COMMANDS},
            prog="jaxsemi",
            description="Predict classes and measurements of whole graphs from few labels.",
            args=arguments,
            config=(tyro.conf.OmitArgPrefixes,),
        )
    except (InputError, OSError) as error:
        print(f"jaxsemi: error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _log_to_stderr() -> None:
    logger = logging.getLogger("jaxsemi")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
