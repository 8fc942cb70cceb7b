"""What all config models share: unknown keys are errors, and secrets stay secret."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    SecretStr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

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

    @model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Adds the nearest valid key, and keeps the other errors, so that all are reported at once."""
        try:
            return validate(data)
        except ValidationError as error:
            details: list[Any] = error.errors()
        for detail in details:
            if detail["type"] == "extra_forbidden":
                key = str(detail["loc"][-1])
                problem = ValueError(f"unknown key '{key}'.{did_you_mean(key, cls.model_fields)}")
                detail.update(type="value_error", loc=detail["loc"][:-1], ctx={"error": problem})
        raise ValidationError.from_exception_data(cls.__name__, details, hide_input=True)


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
