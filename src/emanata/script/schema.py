"""The JSON Schema of `script.json`. `python -m emanata.script.schema` prints the published copy."""

import json
from typing import Any

from emanata.script.model import Script


def json_schema() -> dict[str, Any]:
    schema = Script.model_json_schema()
    schema["required"] = ["format", "version", "scenes"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
