import os
import shutil
import stat
from functools import partial

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from gitstate.projects import overview
from tests.support import bare, cli, eventually

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!-- $data"


@pytest.fixture
def browser(tmp_path):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("Chromium is not installed (Debian: chromium, chromium-driver)")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    for flag in ("--headless", "--disable-gpu", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND", *quiet):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def report(store, tmp_path):
    store.configure("autoSync", "false")
    store.configure("machine", "laptop")
    store.save("מתכונים", current_focus="מסך חיפוש")
    store.save("数据", current_focus="清洗销售数据", next_actions=["Write tests"])
    store.set_remote(str(bare(tmp_path / "origin.git")))
    store.save("数据", completed_actions=["tests"])
    store.save("other", current_focus="the losing focus")
    store.save(HOSTILE, current_focus=HOSTILE, technical_decisions=[HOSTILE + "x" * 300])
    store.merge("other", HOSTILE)
    cli("report", "-o", page := tmp_path / "report.html")
    return page


@pytest.fixture
def find(browser, report):
    browser.get(report.as_uri())
    yield partial(browser.find_element, "css selector")
    assert not browser.get_log("browser")


def shown(find, text):
    return eventually(lambda: text in find("#project").text and find("#project").text)


def test_the_report_is_one_private_file_in_which_saved_text_stays_text(report, browser, find):
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    assert "the losing focus" in shown(find, HOSTILE) and "conflict" in find("#projects a").text
    assert browser.title == "gitstate" and not browser.find_elements("css selector", "img")
    assert browser.find_elements("css selector", ".chart div:not(.idle)")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_report_by_keyboard(browser, find):
    find("body").send_keys("/")
    browser.switch_to.active_element.send_keys("销售", Keys.ENTER)
    assert find("#count").text == "1 of 3 projects"
    assert all(text in shown(find, "清洗") for text in ("action done", "laptop", "not pushed"))
    find("#filter").send_keys(Keys.BACKSPACE * 2)
    for _ in range(3):
        browser.switch_to.active_element.send_keys(Keys.DOWN)
    shown(find, "מסך חיפוש")
    assert find("p.focus").value_of_css_property("direction") == "rtl"


def test_the_report_in_the_other_theme_at_a_phones_width(browser, find):
    light = find("body").value_of_css_property("background-color")
    find("#theme").send_keys(Keys.ENTER)
    assert find("body").value_of_css_property("background-color") != light
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    shown(find, HOSTILE)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_the_page_says_what_was_left_out(store, tmp_path, browser, monkeypatch):
    monkeypatch.setattr(overview, "MOST_VERSIONS", 5)
    for step in range(9):
        store.save("p", current_focus=str(step))
    (page := tmp_path / "report.html").write_text(store.report(), "utf-8")
    browser.get(page.as_uri())
    assert "4 older versions" in browser.find_element("id", "left-out").text
