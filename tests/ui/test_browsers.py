"""From an alert on a phone to a quiet next run, in Chromium and in Firefox."""

import re
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect

from psi_monitor import Project
from psi_monitor.demo.receivers import free_port
from tests.support.absent import absent
from tests.support.installation import morning_after
from tests.ui.conftest import PASSWORD

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def link_in_the_alert(site):
    return re.search(r"Handle incident 1: (\S+)", site.digests[0]["text"])[1]


def assert_stays_quiet(site):
    """A week on, an incident that nobody had handled would be in a reminder."""
    site.load(*range(11, 19), older=15)
    assert site.run(18).problems == []
    assert [digest["kind"] for digest in site.digests] == ["alert"]
    assert [i.state for i in Project(site.path, clock=lambda: morning_after(18)).incidents()] == ["accepted"]


@pytest.fixture
def phone(browser):
    """The test fails on any script error, dialog, or request to another host."""
    trouble = []
    with browser.new_context(**PHONE) as context:
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or trouble.append(request.url))
        yield page
    assert trouble == []


def sign_in(page, address):
    """By keyboard alone."""
    page.goto(address)
    expect(page.locator("[name=name]")).to_be_focused()
    page.keyboard.insert_text("李娜")
    page.keyboard.press("Tab")
    page.keyboard.insert_text(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(address)


def test_an_incident_is_accepted_in_two_taps_and_the_next_run_is_quiet(drifting, phone):
    sign_in(phone, link_in_the_alert(drifting))
    phone.locator("[name=until]").press("Enter")
    phone.goto(link_in_the_alert(drifting))
    expect(phone.get_by_role("status")).to_have_text("Open")
    expect(phone.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
    phone.get_by_label("Note from 李娜").fill("A campaign for older customers")
    phone.get_by_role("button", name="Accept").tap()
    expect(phone.get_by_role("status")).to_have_text("Accepted until 2026-02-11")
    expect(phone.locator(".timeline li").last).to_contain_text(re.compile(r"李娜\s+Until 2026-02-11: A campaign"))
    assert_stays_quiet(drifting)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_page_fits_a_phone(archive, phone, language):
    sign_in(phone, f"{archive}?lang={language}")
    of_score = "monitor=loans&name=score"
    for page in ("?", "incidents?", "incident?id=2", "factors?monitor=loans", "model?name=card", "runs?", "baselines?"):
        phone.goto(f"{archive}{page}&lang={language}")
        assert phone.evaluate("document.documentElement.scrollWidth") == 390, page
    for page in (f"baseline?{of_score}", f"factor?{of_score}&date=2026-03&against=2026-02"):
        phone.goto(f"{archive}{page}&lang={language}")
        assert phone.evaluate("document.documentElement.scrollWidth") == 390, page
    expect(phone.locator(".segments a")).to_have_count(2)


def test_a_tap_on_a_chart_opens_that_day_and_leaves_no_tip(archive, phone):
    sign_in(phone, f"{archive}factor?monitor=loans&name=age")
    expect(phone.locator(".trend .plot .incident")).to_have_count(1)
    expect(phone.locator(".usual path.area")).to_have_count(1)
    phone.locator(".shares .plot").tap()
    expect(phone.locator("#tip")).to_be_hidden()
    phone.locator(".trend .plot").tap(position={"x": 2, "y": 50})
    expect(phone.locator("h1")).to_have_text("age 2026-02-01")
    phone.go_back()
    expect(phone.locator("h1")).to_have_text("age 2026-03-20")


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return Wait(self.driver, timeout=30, ignored_exceptions=Exception).until(
            lambda driver: driver.find_element(By.CSS_SELECTOR, selector)
        )

    def shows(self, selector, text):
        Wait(self.driver, timeout=30, ignored_exceptions=Exception).until(lambda _: text in self.find(selector).text)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or absent("Firefox is not installed")
    folder = tmp_path_factory.mktemp("firefox")
    # Mozilla's driver turns telemetry, updates and the like off.
    driver = Marionette(bin=program, headless=True, port=free_port(), workspace=str(folder), gecko_log=str(folder))
    driver.start_session()
    yield Firefox(driver)
    driver.quit(in_app=False, clean=True)
    driver.cleanup()


def test_firefox_follows_the_link_accepts_and_goes_back(drifting, firefox):
    firefox.driver.navigate(link_in_the_alert(drifting))
    firefox.find("[name=name]").send_keys("Li Na")
    firefox.find("[name=password]").send_keys(PASSWORD)
    firefox.find("button").click()
    firefox.find("[value=accepted]").click()
    firefox.shows("[role=status]", "Accepted until")
    firefox.find("#evidence a").click()
    firefox.shows(".trend", "Noise floor")
    assert firefox.driver.get_url() == f"{drifting.url}factor?lang=en&monitor=loans&name=age&date=2026-01-11"
    firefox.driver.go_back()
    firefox.shows("[role=status]", "Accepted until")
    assert_stays_quiet(drifting)


def test_firefox_follows_the_reports_links_and_goes_back(loans, firefox, tmp_path):
    address = loans.report(tmp_path / "report.html", monitor="loans").as_uri()
    firefox.driver.navigate(address)
    firefox.find(".problem a[href$='/age']").click()
    firefox.shows(".factor[open] .story", "age's drift")
    assert firefox.driver.get_url() == f"{address}#loans/age"
    assert firefox.driver.execute_script("return scrollY") > 0
    firefox.driver.go_back()
    Wait(firefox.driver, timeout=30).until(lambda d: not d.find_elements(By.CSS_SELECTOR, ".factor[open]"))
    assert (firefox.driver.get_url(), firefox.driver.execute_script("return scrollY")) == (address, 0)
