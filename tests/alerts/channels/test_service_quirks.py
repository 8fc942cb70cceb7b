"""What the services are reported to do beyond their published contracts."""

import socket
import ssl
import threading
from types import SimpleNamespace

import pytest

from alerts.channels import DeliveryError
from tests.support.mailbox import FakeSmtp, certified
from tests.support.services import Answer, FakeDingTalk, FakeFeishu

UNKNOWN_USER = Answer(200, {"code": 11246, "msg": "ErrCode: 100290; ErrMsg: there is an invalid user resource"})


@pytest.mark.parametrize(("whom", "answer"), [("ou_gone", UNKNOWN_USER), ("all", Answer(400, {"code": 9499}))])
def test_feishu_gets_the_alert_without_a_mention_that_it_refuses(lender, alerts, whom, answer):
    with FakeFeishu() as bot:
        bot.refusal = lambda request: answer if f"<at id={whom}>".encode() in request.body else None
        lender.settings["channels"] = {"bot": bot.config | {"mentions": {"severe": [whom]}}}
        lender.day(1, age=0.6)
        assert "without its mentions" in lender.summary.problems[0]
        assert ["age" in text for text in bot.texts] == [True]
        lender.run(1)
        assert (lender.summary.problems, len(bot.accepted)) == ([], 1)
        assert "without its mentions" in alerts("test", status=1)


def test_a_waiting_message_mentions_whom_the_config_now_names(lender):
    with FakeFeishu() as bot:
        bot.always = Answer(500)
        lender.settings["channels"] = {"bot": bot.config | {"mentions": {"severe": ["ou_old"]}}}
        lender.day(1, age=0.6)
        bot.always, lender.settings["channels"]["bot"]["mentions"] = None, {"severe": ["ou_new"]}
        lender.run(1)
    assert [("ou_new" in text, "ou_old" in text) for text in bot.texts] == [(True, False)]


def test_dingtalks_undocumented_throttle_is_waited_out(send):
    with FakeDingTalk() as robot, pytest.raises(DeliveryError) as raised:  # noqa: PT012
        robot.script(Answer(200, {"errcode": 660026, "errmsg": "sending too many messages per minute"}))
        send(robot)
    assert (raised.value.retryable, raised.value.retry_after) == (True, 600)


@pytest.mark.parametrize(
    ("refusal", "words"),
    [("535 登录失败".encode("gbk"), "535 登录失败"), (b"535 5.7.139 basic authentication is disabled", "relay")],
)
def test_a_refused_login_and_a_hang_up_is_a_refusal_with_the_servers_reason(send, refusal, words):
    def refuse(listener):
        with listener.accept()[0] as client:
            for reply in (b"220 hello", b"250-hello\r\n250 AUTH LOGIN PLAIN"):
                client.sendall(reply + b"\r\n")
                client.recv(1000)
            client.sendall(refusal + b"\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=(listener,)).start()
        config = {"type": "email", "host": "127.0.0.1", "port": listener.getsockname()[1], "security": "none"}
        config |= {"username": "psi", "password": "wrong-pass", "sender": "a@example.com", "to": ["b@example.com"]}
        with pytest.raises(DeliveryError, match="refused the login") as raised:
            send(SimpleNamespace(config=config))
    assert (words in str(raised.value), raised.value.retryable) == (True, False)


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_server_with_only_rsa_key_exchange_needs_the_setting_that_the_error_names(send, security, monkeypatch):
    def only_rsa(folder, name):
        context, ca_file = certified(folder, name, key_type="RSA")
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers("AES256-GCM-SHA384")
        return context, ca_file

    monkeypatch.setattr("tests.support.mailbox.certified", only_rsa)
    server = FakeSmtp(security)
    # aiosmtpd would greet its own server with the default ciphers.
    server._controller._trigger_server = server._controller._factory_invoked.set
    server._controller.smtpd = server
    with server:
        with pytest.raises(DeliveryError, match="legacy_ciphers"):
            send(server)
        send(server, legacy_ciphers=True)
    assert len(server.accepted) == 1


@pytest.mark.parametrize(("given", "expected"), [({"port": 465}, "tls"), ({}, "starttls"), ({"port": 25}, "starttls")])
def test_port_465_implies_tls(channel, given, expected):
    config = {"type": "email", "host": "mail.example.com", "sender": "a@example.com", "to": ["b@example.com"]}
    assert channel(config, **given).smtp_security == expected
