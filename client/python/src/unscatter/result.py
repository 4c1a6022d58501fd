"""What all results share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from unscatter import _optional
from unscatter._wire import Message, to_dict


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    version: str
    """The server's release."""
    device: str
    _used: Message = field(repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        """Those that the server used, with every default filled in."""
        return to_dict(self._used)

    def _dataset(self, variables: Mapping[str, Any], coordinates: Mapping[str, Any]) -> Any:
        attributes = {"unscatter_version": self.version, "device": self.device}
        return _optional.xarray().Dataset(variables, coordinates, attributes)


def signature(response: Message, used: Message) -> dict[str, Any]:
    """The fields of Result."""
    return {"version": response.version, "device": response.device.name, "_used": used}
