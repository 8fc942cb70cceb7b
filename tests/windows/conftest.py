from tests.support.installation import site

__all__ = ["site"]
