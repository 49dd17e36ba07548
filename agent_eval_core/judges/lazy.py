"""A dict whose values are worked out when they are first read."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from yaml.representer import Representer, SafeRepresenter


class Lazy(NamedTuple):
    load: Callable[[], Any]


class LazyDict(dict[str, Any]):
    """A real dict, because judges pass it to `json.dumps` and test it with `isinstance`."""

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if type(value) is Lazy:
            value = self[key] = value.load()
        return value

    def __iter__(self) -> Iterator[str]:
        # Overridden so that `dict(self)` and `{**self}` go through `__getitem__`.
        return super().__iter__()

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def load(self) -> None:
        for key in self:
            self[key]


def _after_loading(name: str) -> Callable[..., Any]:
    def method(self: LazyDict, *arguments: Any) -> Any:
        for operand in (self, *arguments):
            if isinstance(operand, LazyDict):
                operand.load()
        return getattr(dict, name)(self, *arguments)

    return method


for _name in ("items", "values", "pop", "popitem", "setdefault", "__eq__", "__ne__", "__repr__"):
    setattr(LazyDict, _name, _after_loading(_name))

# PyYAML goes by exact type, and would refuse a subclass of dict.
for _representer in (SafeRepresenter, Representer):
    _representer.add_multi_representer(LazyDict, SafeRepresenter.represent_dict)
