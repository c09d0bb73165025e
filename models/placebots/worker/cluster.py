"""Reaching a Dask cluster."""

from typing import Any

from placebots.values.errors import InputError


def connect(address: str) -> Any:
    """A client, for the caller to close."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install placebots[cluster]") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
