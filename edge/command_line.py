"""What the `fogwatch` and `fogwatch-exporter` commands have in common."""

import importlib
import math
import os
import pkgutil
from datetime import datetime
from types import ModuleType
from typing import Any

import click

from camera.errors import CameraError
from edge.clock import epoch_s
from edge.errors import UserError
from firmware_io.errors import DeviceError


class Commands(click.Group):
    """Each module of `package` holds the command of its name, and is imported only when it is needed."""

    def __init__(self, *arguments: Any, package: ModuleType, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(self._package.__path__)
        return [module.name for module in modules if module.name != "options"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{self._package.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Click would cut each summary off at the end of its line."""
        commands = ((name, self.get_command(ctx, name)) for name in self.list_commands(ctx))
        with formatter.section("Commands"):
            formatter.write_dl([(name, found.get_short_help_str(200)) for name, found in commands if found])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (UserError, CameraError, DeviceError, OSError) as mistake:
            if isinstance(mistake, BrokenPipeError) or os.environ.get("FOGWATCH_DEBUG"):
                raise
            if isinstance(mistake, PermissionError) and mistake.filename:
                words = f"you have no permission to use {mistake.filename}: on an installed box, use sudo"
                raise click.ClickException(words) from mistake
            raise click.ClickException(str(mistake)) from mistake


class _UtcTime(click.ParamType):  # type: ignore[type-arg]  # older click has no type argument
    """An ISO 8601 date or time, in UTC unless it has an offset, as epoch seconds."""

    name = "UTC"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if isinstance(value, float):  # a default
            return value
        try:
            return epoch_s(datetime.fromisoformat(value))
        except ValueError:
            self.fail(f"{value!r} is not a time: write it like 2021-01-31 or 2021-01-31T06:30Z", param, ctx)


UTC_TIME = _UtcTime()


class NumberRange(click.FloatRange):
    """Unlike click's own range, it refuses `nan`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value!r} is not a number", param, ctx)
        return number
