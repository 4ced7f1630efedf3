"""`opwire serve`: an option for each setting."""

import argparse
import ssl

from pydantic import ValidationError

from opwire_service.cli import UsageError, use_plugins
from opwire_service.settings import Settings


def add_options(parser: argparse.ArgumentParser) -> None:
    for name, field in Settings.model_fields.items():
        flag, text = "--" + name.replace("_", "-"), (field.description or "").replace("%", "%%")
        if field.annotation is bool:
            parser.add_argument(flag, action="store_true", default=argparse.SUPPRESS, help=text)
        elif name == "plugin":
            parser.add_argument(
                flag,
                action="extend",
                type=lambda text: text.split(","),
                default=argparse.SUPPRESS,
                metavar="MODULE",
                help=text,
            )
        else:
            default = f" Default: {field.default}." if isinstance(field.default, int | float | str) else ""
            parser.add_argument(
                flag, default=argparse.SUPPRESS, metavar=name.rpartition("_")[2].upper(), help=text + default
            )


def read_settings(**given: str) -> Settings:
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]  # Without its input, which may be a key.
        name = "".join(f"--{str(key).replace('_', '-')} or OPWIRE_{str(key).upper()}: " for key in fault["loc"][:1])
        raise UsageError(name + fault["msg"].removeprefix("Value error, ")) from None


def serve(options: argparse.Namespace) -> None:
    settings = read_settings(**{name: value for name, value in vars(options).items() if name != "command"})
    from opwire_service import server
    from opwire_service.api.access import configured_keys

    use_plugins(settings.plugin)
    try:
        keys = configured_keys(settings)
    except ValueError as error:
        raise UsageError(str(error)) from None
    try:
        server.serve(settings, keys)
    except ssl.SSLError as error:
        raise UsageError(f"the TLS certificate or key cannot be used: {error}") from None
