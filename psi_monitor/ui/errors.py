"""Why a request is not served."""

from psi_core.errors import PsiError


class RequestError(PsiError):
    status = 400


class NotSignedInError(RequestError):
    status = 401


class ForgedError(RequestError):
    status = 403


class NotFoundError(RequestError):
    status = 404


class TooManyTriesError(RequestError):
    status = 429
