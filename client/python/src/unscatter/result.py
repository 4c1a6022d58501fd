"""What all results share."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from unscatter import _optional
from unscatter._wire import Message, message_type, to_dict


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    version: str
    """The server's release."""
    device: str
    _used: tuple[str, bytes] = field(repr=False)
    """A message's type and bytes, which unlike the message can be pickled."""

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that the server used, with every default filled in."""
        kind, data = self._used
        return to_dict(message_type(kind).FromString(data))

    def _dataset(self, variables: Mapping[str, Any], coordinates: Mapping[str, Any]) -> Any:
        attributes = {
            "unscatter_version": self.version,
            "device": self.device,
            "settings": json.dumps(self.settings),
        }
        return _optional.xarray().Dataset(variables, coordinates, attributes)


def signature(response: Message, used: Message) -> dict[str, Any]:
    """The fields of Result."""
    packed = (used.DESCRIPTOR.name, used.SerializeToString())
    return {"version": response.version, "device": response.device.name, "_used": packed}
