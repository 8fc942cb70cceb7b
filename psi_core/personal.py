"""Recognises values that single out a person: phones, ID-card and bank-card numbers, emails and names."""

import re
from collections.abc import Collection

_EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,}"
_CHINESE_PHONE = r"(?:\+?86[ -]?)?1[3-9]\d[ -]?[\d*]{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}"
_PHONE = _CHINESE_PHONE + r"|\+\d[\d ()-]{8,16}\d|\(?\d{3}[). -]{1,2}\d{3}[. -]\d{4}"
# China's holds a date of birth, which is often masked. The last is a US social security number.
_ID_CARD = r"[1-8]\d{5}(?:(?:19|20)\d\d[01]\d[0-3]\d|\*{8})\d{3}[\dXx]|\d{3}-\d\d-\d{4}"
_BANK_CARD = r"[3-6]\d{3}(?:[ -]?\d){11,15}"
_TELLING = re.compile(f"{_EMAIL}|{_PHONE}|{_ID_CARD}")
_CARD = re.compile(_BANK_CARD)
_IN_TEXT = re.compile(rf"(?<![\d.])(?:{_EMAIL}|{_PHONE}|{_ID_CARD}|{_BANK_CARD})(?!\d)", re.ASCII)

# About nine in ten people in China have one of these, and few places begin with one.
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤"
)
_CHINESE_NAME = re.compile(f"[{_SURNAMES}][\u4e00-\u9fff*]{{1,2}}(?<![省市县区州镇])")
_LATIN_NAME = re.compile(r"[A-Z][A-Za-z'’-]+,?(?: [A-Z][A-Za-z'’.-]*){1,2}")
_NAMED_FOR_NAMES = re.compile(
    r"(?i)((full|first|last|given|family|sur|cust|customer|client|user|real|applicant|borrower|contact)[_ ]?name|姓名)$"
)
_NAMED_FOR_NUMBERS = re.compile(
    r"(?i)((^|[_ ])(tel|telephone|phone|mobile|ssn|passport|id_?card|card|iban|account)([_ ]?(no|num|number))?"
    r"|电话|手机|身份证|(电话|手机|证|证件|卡|账|护照)号码?)\d?$"
)
_NAMED_FOR_TEXT = re.compile(r"(?i)(^name|address|addr|地址|住址)$")
MANY_VALUES = 20


def looks_personal(value: str) -> bool:
    """Whether a value says so by itself, as a name cannot."""
    value = value.strip()
    return bool(_TELLING.fullmatch(value) or (_CARD.fullmatch(value) and _passes_luhn(value)))


def names_among(values: Collection[str]) -> set[str]:
    """Those that look like Chinese names, if there are several. One alone is as likely a place or a grade."""
    names = {value for value in values if _CHINESE_NAME.fullmatch(value.strip())}
    return names if len(names) > 1 else set()


def _passes_luhn(number: str) -> bool:
    digits = [int(sign) for sign in reversed(number) if sign.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def without_personal(text: str) -> str:
    return _IN_TEXT.sub("…", text)


def identify_people(column: str, values: Collection[str], *, mostly_unique: bool) -> bool:
    """Whether a column does, by its name and some of its distinct values."""

    def share(pattern: str | re.Pattern[str]) -> float:
        return sum(bool(re.fullmatch(pattern, value.strip())) for value in values) / len(values)

    if values and 2 * sum(map(looks_personal, values)) > len(values):
        return True
    if len(values) < MANY_VALUES:
        return False
    are_words = share(r"[-+\d.e]+") < 0.5
    return bool(
        share(_CHINESE_NAME) > 0.6
        # Read as numbers, cards have lost their check digit.
        or share(_CARD) > 0.8
        or (mostly_unique and share(_LATIN_NAME) > 0.8)
        or (_NAMED_FOR_NAMES.search(column) and are_words)
        or (_NAMED_FOR_NUMBERS.search(column) and share(r"\D*(\d\D*){7,}") > 0.8 and share(r".*(00|\.\d+)") < 0.3)
        or (_NAMED_FOR_TEXT.search(column) and are_words and mostly_unique)
    )
