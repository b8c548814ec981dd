import os
import shutil
import stat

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


def test_the_report_in_a_browser(store, tmp_path, browser):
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
    assert stat.S_IMODE(page.stat().st_mode) == 0o600

    def find(selector):
        return browser.find_element("css selector", selector)

    def shown(text):
        return eventually(lambda: text in find("#project").text and find("#project").text)

    browser.get(page.as_uri())
    assert "the losing focus" in shown(HOSTILE) and "conflict" in find("#projects a").text
    assert browser.title == "gitstate" and not browser.find_elements("css selector", "img")
    assert browser.find_elements("css selector", ".chart div:not(.idle)")

    find("body").send_keys("/")
    browser.switch_to.active_element.send_keys("销售", Keys.ENTER)
    assert find("#count").text == "1 of 3 projects"
    assert all(text in shown("清洗") for text in ("action done", "laptop", "not pushed"))
    find("#filter").send_keys(Keys.BACKSPACE * 2)
    for _ in range(3):
        browser.switch_to.active_element.send_keys(Keys.DOWN)
    shown("מסך חיפוש")
    assert find("p.focus").value_of_css_property("direction") == "rtl"

    light = find("body").value_of_css_property("background-color")
    find("#theme").send_keys(Keys.ENTER)
    assert find("body").value_of_css_property("background-color") != light
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    )
    find("#projects a").click()
    shown(HOSTILE)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not browser.get_log("browser")


def test_the_page_says_what_was_left_out(store, tmp_path, browser, monkeypatch):
    monkeypatch.setattr(overview, "MOST_VERSIONS", 5)
    for step in range(9):
        store.save("p", current_focus=str(step))
    (page := tmp_path / "report.html").write_text(store.report(), "utf-8")
    browser.get(page.as_uri())
    assert "4 older versions" in browser.find_element("id", "left-out").text
