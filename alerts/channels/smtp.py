"""One SMTP session, and what its replies mean for a retry."""

import smtplib
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from alerts.channels.base import DeliveryError, quoted
from alerts.channels.exchange import Watch, run_exchange

if TYPE_CHECKING:
    from alerts.channels.email import Email

Refusals = Mapping[str, tuple[int, bytes]]
_CHECK_LOGIN = "Check username and password; QQ Mail, 163 and Gmail want an authorization code or app password."
_EXCHANGE_ONLINE = (
    "Exchange Online takes a password only where an administrator has turned basic SMTP login on. "
    "Otherwise send through a relay connector, with no username."
)
_NO_SHARED_CIPHER = (
    "The mail server ended the TLS handshake. If it takes only RSA key exchange, as Tencent Cloud's does, "
    "set `legacy_ciphers: true`."
)


def deliver(channel: Email, sender: str, recipients: list[str], message: bytes) -> None:
    def exchange(watch: Watch) -> None:
        try:
            with closing(_connect(channel, watch)) as server:
                if channel.smtp_security == "starttls":
                    server.starttls(context=_trust(channel))
                if channel.username and channel.password:
                    _log_in(server, channel.username, channel.password.get_secret_value())
                refused = server.sendmail(sender, recipients, message)
                # The message is accepted: waiting for the farewell could only turn that into a repeat.
                with suppress(OSError):
                    server.putcmd("quit")
        except smtplib.SMTPRecipientsRefused as error:
            # Nothing was sent, not even to those accepted before the server hung up, so all are still owed it.
            raise _refusal(error.recipients, partly_sent=False) from None
        except smtplib.SMTPAuthenticationError as error:
            raise DeliveryError(
                f"The mail server refused the login ({_said(error.smtp_code, error.smtp_error)}). "
                + (_EXCHANGE_ONLINE if _is_exchange_online(channel, error) else _CHECK_LOGIN),
                retryable=_is_temporary(error.smtp_code),
            ) from None
        except smtplib.SMTPResponseException as error:
            raise DeliveryError(
                f"The mail server answered {_said(error.smtp_code, error.smtp_error)}",
                retryable=_is_temporary(error.smtp_code),
            ) from None
        except smtplib.SMTPServerDisconnected:
            raise
        except smtplib.SMTPException as error:
            raise DeliveryError(f"{quoted(str(error))} Check port and security.") from None
        except (ssl.SSLError, ConnectionResetError) as error:
            if _may_lack_a_cipher(error) and not channel.legacy_ciphers:
                raise DeliveryError(_NO_SHARED_CIPHER, retryable=True) from None
            raise
        if refused:
            raise _refusal(refused, partly_sent=True)

    run_exchange(channel.timeout, exchange)


def _log_in(server: Any, username: str, password: str) -> None:
    try:
        server.login(username, password)
    except smtplib.SMTPServerDisconnected:
        # QQ Mail hangs up after its refusal, while smtplib goes on to the next way of logging in.
        if server.last_reply[0] >= 500:
            raise smtplib.SMTPAuthenticationError(*server.last_reply) from None
        raise


def _is_exchange_online(channel: Email, error: smtplib.SMTPAuthenticationError) -> bool:
    return channel.host.lower().endswith(("office365.com", "outlook.com")) or "5.7.139" in str(error.smtp_error)


def _may_lack_a_cipher(error: OSError) -> bool:
    """A server says so, or just hangs up."""
    return isinstance(error, ssl.SSLEOFError | ConnectionResetError) or "HANDSHAKE_FAILURE" in str(error)


def _trust(channel: Email) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=channel.ca_file)
    except OSError:
        raise DeliveryError(f"ca_file {channel.ca_file} is not a readable PEM certificate.") from None
    if channel.legacy_ciphers:
        context.set_ciphers("DEFAULT")
    return context


def _connect(channel: Email, watch: Watch) -> smtplib.SMTP:
    implicit = channel.smtp_security == "tls"
    client: Any = smtplib.SMTP_SSL if implicit else smtplib.SMTP

    class Watched(client):  # type: ignore[misc]
        def getreply(self) -> Any:
            watch(self.sock)
            self.last_reply = super().getreply()
            return self.last_reply

    options = {"context": _trust(channel)} if implicit else {}
    return Watched(channel.host, channel.smtp_port, timeout=channel.timeout.total_seconds(), **options)


def _is_temporary(code: int) -> bool:
    return code < 500


def _said(code: int, words: bytes | str) -> str:
    return f"{code} {quoted(words if isinstance(words, str) else _decoded(words))}"


def _decoded(words: bytes) -> str:
    try:
        return words.decode()
    except UnicodeDecodeError:
        # Chinese servers may reply in GBK.
        return words.decode("gb18030", errors="replace")


def _refusal(refused: Refusals, *, partly_sent: bool) -> DeliveryError:
    owed = tuple(address for address, (code, _) in refused.items() if _is_temporary(code))
    reasons = "; ".join(f"{address} ({_said(*reply)})" for address, reply in refused.items())
    return DeliveryError(
        f"The mail server refused {reasons}.", retryable=bool(owed), remaining=owed if partly_sent else None
    )
