"""The API's messages, built from the descriptors in the package."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from numpy.typing import NDArray

from unscatter.errors import InvalidInput

Message: TypeAlias = Any
Fields: TypeAlias = dict[str, Any]

# A pool of its own, so that a user's generated modules of the same API can be loaded beside it.
POOL = descriptor_pool.DescriptorPool()
_API = descriptor_pb2.FileDescriptorSet.FromString(
    files("unscatter").joinpath("api.binpb").read_bytes()
)
for _file in _API.file:
    POOL.Add(_file)

# The descriptors of protobuf 4.22 do not say which sides of a method stream.
METHODS = {
    f"{service.name}/{method.name}": method
    for file in _API.file
    for service in file.service
    for method in service.method
}

_ELEMENT_TYPES = {1: "<f4", 2: "<f8", 3: "<u4"}


def _classes(descriptors: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for each in descriptors:
        yield from _classes(each.nested_types)
        yield each.full_name, message_factory.GetMessageClass(each)


def _all_classes() -> dict[str, Any]:
    """Protobuf 4.22 keeps no class alive, and crashes on a field whose class has been collected."""
    found = [POOL.FindFileByName(file.name) for file in _API.file]
    return dict(_classes(each for file in found for each in file.message_types_by_name.values()))


_CLASSES = _all_classes()


def message_type(name: str) -> Any:
    return _CLASSES[f"unscatter.v1.{name}"]


def message(name: str, /, **fields: Any) -> Message:
    """Fields may be dictionaries, and None leaves one unset."""
    try:
        return _filled(message_type(name)(), fields)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"an argument does not fit {name}: {error}") from None


def _filled(target: Message, fields: Fields | Message) -> Message:
    """Field by field, since each version of protobuf's constructors takes other dictionaries."""
    if not isinstance(fields, dict):
        target.MergeFrom(fields)
        return target
    for name, value in fields.items():
        if value is None:
            continue
        kind = target.DESCRIPTOR.fields_by_name[name].message_type
        field = getattr(target, name)
        if kind is None and hasattr(field, "extend"):
            field.extend(value)
        elif kind is None:
            setattr(target, name, value)
        elif kind.GetOptions().map_entry:
            for key, each in value.items():
                _filled(field[key], each)
        elif hasattr(field, "add"):
            for each in value:
                _filled(field.add(), each)
        else:
            field.SetInParent()
            _filled(field, value)
    return target


def choice(enum: str, argument: str, value: str) -> int:
    """The enum's number for a word such as "montecarlo" or "delta-eddington"."""
    unspecified, *values = POOL.FindEnumTypeByName(f"unscatter.v1.{enum}").values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    numbers = {each.name.removeprefix(prefix).lower(): int(each.number) for each in values}
    for name, number in numbers.items():
        if name.replace("_", "") == str(value).replace("_", "").replace("-", ""):
            return number
    raise InvalidInput(f"{argument} is {value!r}; expected one of {', '.join(numbers)}")


def expect(argument: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise InvalidInput(f"{argument} is a {type(value).__name__}; expected a {kind.__name__}")
    return value


def whole(argument: str, value: float | None) -> int | None:
    """A count may be written as 1e6, and MATLAB has no other way."""
    if value is not None and not (0 <= value < 2**64 and value == int(value)):
        raise InvalidInput(f"{argument} is {value}; expected a whole number from 0 to 2^64 - 1")
    return None if value is None else int(value)


def to_array(values: NDArray[Any], dtype: str = "<f4") -> Fields:
    kind = next(number for number, each in _ELEMENT_TYPES.items() if each == dtype)
    return {"type": kind, "shape": values.shape, "data": values.astype(dtype, copy=False).tobytes()}


def from_bytes(data: bytes, dtype: str = "<f4") -> NDArray[Any]:
    """A copy, so that it can be written to."""
    return np.frombuffer(data, dtype).copy()


def from_array(array: Message) -> NDArray[Any]:
    return from_bytes(array.data, _ELEMENT_TYPES[array.type]).reshape(tuple(array.shape))


def by_name(results: Iterable[Message]) -> dict[str, NDArray[Any]]:
    return {each.name: from_array(each.values) for each in results}


def to_dict(source: Message) -> Fields:
    fields: Fields = json_format.MessageToDict(source, preserving_proto_field_name=True)
    return fields
