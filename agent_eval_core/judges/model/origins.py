"""Works out which expressions of a judge's template can hold the agent's text.

The fence goes around what such an expression prints. Values stay plain inside the template, so comparisons work, and
no filter or slice can take the fence off.
"""

import re
from collections.abc import Callable, Collection, Iterator

from jinja2 import nodes

WORK = frozenset({"outputs", "conversation", "reasoning", "tool_trace", "evidence", "patch"})
FENCE_FILTER = "_fenced"
_AUTHORS_KEYS = re.compile(r"annotations|inputs|annotation_.+_content")
_IMPLICIT = ("loop", "varargs", "kwargs")


def key_read(node: nodes.Node) -> tuple[str, str] | None:
    """The variable and the key, for `a.b`, `a["b"]` and `a.get("b")`."""
    match node:
        case nodes.Call(node=nodes.Getattr(node=nodes.Name(name=name), attr="get"), args=[nodes.Const(value=key), *_]):
            return name, str(key)
        case nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=str(key))):
            return name, key
        case nodes.Getattr(node=nodes.Name(name=name), attr=key) if not hasattr(dict, key):
            return name, key
    return None


def is_work(key: str) -> bool:
    return not _AUTHORS_KEYS.fullmatch(key)


def touches(node: nodes.Node, names: Collection[str], counts: Callable[[str], bool] = is_work) -> bool:
    """Whether it uses one of the variables. Of `outputs`, only a key that `counts` does."""
    if (read := key_read(node)) and read[0] == "outputs" and not counts(read[1]):
        return isinstance(node, nodes.Call) and any(touches(default, names, counts) for default in node.args)
    if isinstance(node, nodes.Name):
        return node.name in names
    return any(touches(child, names, counts) for child in node.iter_child_nodes())


def add_fences(tree: nodes.Template) -> None:
    flows = list(_flows(tree))
    # What a macro or a `set` block prints has its fences already, unless something then works on the text.
    macros = {"caller", "examples", *(macro.name for macro in tree.find_all(nodes.Macro))}
    blocks = macros | {name for targets, source in flows if _is_plain_block(source) for name in targets}
    blocks -= {name for targets, source in flows if not _is_plain_block(source) for name in targets}
    callables: list[nodes.Macro | nodes.CallBlock] = [*tree.find_all(nodes.Macro), *tree.find_all(nodes.CallBlock)]
    tainted = {*WORK, *_IMPLICIT, *macros, *(argument.name for each in callables for argument in each.args)}
    while reached := {name for targets, source in flows if touches(source, tainted) for name in targets} - tainted:
        tainted |= reached

    def guarded(printed: nodes.Expr) -> nodes.Expr:
        match printed:
            case nodes.Name(name=name) | nodes.Call(node=nodes.Name(name=name)) if name in blocks:
                return printed
            case nodes.CondExpr():
                return nodes.CondExpr(printed.test, guarded(printed.expr1), printed.expr2 and guarded(printed.expr2))
        return _fence(printed) if touches(printed, tainted) else printed

    for output in list(tree.find_all(nodes.Output)):
        output.nodes = list(map(guarded, output.nodes))
    for block in list(tree.find_all(nodes.FilterBlock)):
        if touches(block, tainted):
            block.filter = _fence(block.filter)


def _fence(expression: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(expression, FENCE_FILTER, [], [], None, None)


def _flows(tree: nodes.Template) -> Iterator[tuple[set[str], nodes.Node]]:
    """Each time that variables get a value: their names, and where it comes from."""
    for node in tree.find_all(nodes.Node):
        match node:
            case nodes.Assign(target=target, node=source) | nodes.For(target=target, iter=source):
                yield _names(target), source
            case nodes.AssignBlock():
                yield _names(node.target), node
            case nodes.With():
                yield from zip(map(_names, node.targets), node.values, strict=True)
            case nodes.Call(node=nodes.Getattr(node=holder, attr="append" | "extend" | "insert" | "update")):
                yield _names(holder), node


def _names(target: nodes.Node) -> set[str]:
    kinds = (nodes.Name, nodes.NSRef)
    return {node.name for node in (target, *target.find_all(kinds)) if isinstance(node, kinds)}


def _is_plain_block(source: nodes.Node) -> bool:
    return isinstance(source, nodes.AssignBlock) and not source.filter
