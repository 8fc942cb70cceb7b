"""What all config models share: unknown keys are errors, and secrets stay secret."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr, ValidationInfo, model_validator

from psi_core.errors import did_you_mean
from psi_core.redaction import protect


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            unknown = [
                f"unknown key '{key}'.{did_you_mean(str(key), cls.model_fields)}"
                for key in data
                if key not in cls.model_fields
            ]
            if unknown:
                raise ValueError(" ".join(unknown))
        return data


def config_folder(info: ValidationInfo) -> Path:
    """Where relative paths start: the folder of the config file."""
    return Path((info.context or {}).get("folder", "."))


def _protected(secret: SecretStr) -> SecretStr:
    protect(secret.get_secret_value())
    return secret


def _anchored(path: Path, info: ValidationInfo) -> Path:
    return config_folder(info) / path.expanduser()


Secret = Annotated[SecretStr, AfterValidator(_protected)]
LocalPath = Annotated[Path, AfterValidator(_anchored)]
