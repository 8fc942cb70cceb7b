import random
import re

import pytest

from alerts.channels import DeliveryError
from alerts.message import Finding, MonitorState
from alerts.rendering.samples import sample_digest
from tests.support.services import FAKES, FakeWebhook, FakeWeCom

cutting = pytest.mark.parametrize("service", [name for name in FAKES if name != "alertmanager"], indirect=True)
CHATS = ["dingtalk", "feishu", "wecom", "slack", "teams"]


def breach(now, count):
    digest = sample_digest("zh", now, "alert")
    notices = [
        digest.notices[0].model_copy(update={"incident": i + 1, "factor": f"近六个月多头借贷申请次数第{i:03}号"})
        for i in range(count)
    ]
    return digest.model_copy(update={"notices": tuple(notices)})


@pytest.mark.parametrize("service", [*CHATS, "email"], indirect=True)
def test_300_chinese_factors_are_one_message_that_counts_the_rest(service, send, now):
    send(service, breach(now, 300))
    (text,) = service.texts
    told = [int(number) for number in re.findall(r"告警编号 (\d+)", text)]
    assert told == list(range(1, len(told) + 1))
    assert len(told) >= 4
    assert text.count("分箱贡献") == 3 * len(told)
    assert f"另有 {300 - len(told)} 项未列出（其中严重 {300 - len(told)} 项）" in text
    assert text.count("请当天排除数据问题") == 1
    if service.type == "email":
        assert 90_000 < len(service.accepted[0].body) < 102_000


def test_the_cut_leaves_no_room_for_another_notice(send, now):
    with FakeWeCom() as robot:
        for count in (1, 2, 300):
            send(robot, breach(now, count))
    one, two, full = (len(text.encode()) for text in robot.texts)
    assert 4096 - (two - one) < full <= 4096


def test_the_webhook_carries_all_300_unless_its_cap_is_lowered(send, now):
    with FakeWebhook() as hook:
        send(hook, breach(now, 300))
        send(hook, breach(now, 300), max_bytes=50_000)
    whole, cut = (request.json["data"] for request in hook.accepted)
    assert (len(whole["notices"]), whole["omitted"]) == (300, 0)
    assert len(hook.accepted[1].body) <= 50_000
    assert 0 < len(cut["notices"]) == 300 - cut["omitted"] == cut["text"].count("告警编号")


@cutting
def test_one_notice_with_huge_names_is_shortened_not_dropped(service, send, digest):
    draw = random.Random(3)
    for signs in ("𠮷", "&<*_", "年a \n"):

        def huge(signs=signs):
            return "".join(draw.choices(signs, k=5000))

        age = digest.notices[0]
        update = {
            **{field: huge() for field in ("factor", "monitor", "why", "error")},
            **{field: tuple(huge() for _ in range(10)) for field in ("models", "owners")},
            "segment": {huge(): huge()},
            "new_values": {huge(): 10 + i for i in range(9)},
            "bins": tuple(move.model_copy(update={"label": huge()}) for move in age.bins),
            "findings": (Finding(check="flag", label=huge(), baseline_share=0.1, current_share=0),) * 9,
        }
        send(service, digest.model_copy(update={"notices": (age.model_copy(update=update),)}))
    assert ["Incident 1" in text and "…" in text for text in service.texts] == [True] * 3


def test_a_long_all_clear_counts_the_monitors_left_out(send, now):
    state = MonitorState(monitor="loans", period=now.date(), rows=9, factors=1, open_incidents=0)
    with FakeWeCom() as robot:
        send(robot, sample_digest("en", now, "all_clear").model_copy(update={"monitors": (state,) * 200}))
    (text,) = robot.texts
    assert f"{200 - text.count('1 factor checked')} more monitors not shown." in text


def test_a_message_that_can_never_fit_is_a_permanent_failure(send, digest):
    with FakeWeCom() as robot, pytest.raises(DeliveryError, match="size limit") as caught:
        send(robot, digest.model_copy(update={"mentions": ("someone",) * 1000}))
    assert not caught.value.retryable
