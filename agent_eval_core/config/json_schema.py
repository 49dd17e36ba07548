"""The JSON Schema of `eval.yaml`, for editors."""

import ast
import inspect
import itertools
import json
from collections.abc import Iterator

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from agent_eval_core.agents.json_lines import as_texts
from agent_eval_core.config.schema import EvalConfig


def schema_text() -> str:
    schema = EvalConfig.model_json_schema(schema_generator=_AsUsersWrite)
    return json.dumps({"$schema": _AsUsersWrite.schema_dialect, "title": "eval.yaml", **schema}, indent=2) + "\n"


class _AsUsersWrite(GenerateJsonSchema):
    """Accepts what the loader accepts without a word: any scalar as text, and any key left blank."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        values = super().dict_schema(schema)["additionalProperties"]
        return {"type": "object", "additionalProperties": values is True or self._or_blank(values)}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        block, model = super().model_schema(schema), schema["cls"]
        descriptions, properties = dict(_field_docstrings(model)), {}
        for name, field in model.model_fields.items():
            key = field.alias or name
            value = block["properties"][key]
            default = value.pop("default", None)
            properties[key] = {
                "description": descriptions[name],
                **(value if field.is_required() else self._or_blank(value)),
                **({} if default in (None, "", [], {}) else {"default": default}),
            }
        required = {"required": block["required"]} if "required" in block else {}
        return {"type": "object", "properties": properties, **required, "additionalProperties": False}

    def _or_blank(self, value: JsonSchemaValue) -> JsonSchemaValue:
        if "type" not in value or value.keys() & {"enum", "const"}:
            return self.get_union_of_schemas([value, {"type": "null"}])
        return {**value, "type": [*as_texts(value["type"]), "null"]}


def _field_docstrings(model: type) -> Iterator[tuple[str, str]]:
    """pydantic's `use_attribute_docstrings` would parse the source at every start of the program."""
    [definition] = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    for pair in itertools.pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, " ".join(text.split())
