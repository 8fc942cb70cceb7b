"""The channels that alerts go out on. Each formats a digest and makes one attempt to deliver it."""

from typing import Annotated

from pydantic import Field

from alerts.channels.alertmanager import Alertmanager
from alerts.channels.base import DeliveryError
from alerts.channels.dingtalk import DingTalk
from alerts.channels.email import Email
from alerts.channels.feishu import Feishu
from alerts.channels.slack import Slack
from alerts.channels.teams import Teams
from alerts.channels.webhook import Webhook
from alerts.channels.wecom import WeCom

Channel = Annotated[
    Webhook | Email | DingTalk | Feishu | WeCom | Slack | Teams | Alertmanager, Field(discriminator="type")
]

__all__ = ["Channel", "DeliveryError"]
