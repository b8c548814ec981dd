import os
import shutil
import stat
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from gitstate.projects import overview
from tests.support import cli, converge, eventually

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!-- $data '; touch run; \\' $(touch run)"


@pytest.fixture
def browser():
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
def look(browser, tmp_path):
    """Write the report, open it, and return a way to find its elements."""

    def write_and_open():
        cli("report", "-o", page := tmp_path / "report.html")
        assert os.name != "posix" or stat.S_IMODE(page.stat().st_mode) == 0o600
        browser.get("about:blank")
        browser.get(page.as_uri())
        return partial(browser.find_element, "css selector")

    yield write_and_open
    assert not browser.get_log("browser")


def shown(find, text):
    return eventually(lambda: text in find("#view").text and find("#view").text, 10)


def press(browser, *keys):
    for key in keys:
        browser.switch_to.active_element.send_keys(key)


def is_in_sight(browser, element):
    return 0 <= browser.execute_script("return arguments[0].getBoundingClientRect().top / innerHeight", element) < 1


def run_as_pasted(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command.get_attribute("textContent"), shell=True, check=True, env=os.environ | {"PATH": path})


def test_what_needs_attention_comes_first_with_its_commands(store, machine, origin, look, browser, home, monkeypatch):
    store.configure("autoSync", "false")
    store.configure("machine", "laptop")
    long_ago = time.time() - 30.5 * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: long_ago)
        store.save("old", next_actions=["Paint the shed"])
    store.save(f"-{HOSTILE}", current_focus="start")
    store.set_remote(str(origin))
    (desktop := machine("desktop", origin)).save(f"-{HOSTILE}", current_focus=HOSTILE)
    store.save(f"-{HOSTILE}", current_focus="מסך חיפוש")
    converge(desktop, store)
    origin.rename(origin.with_name("away.git"))
    cli("sync", code=1)
    cli("store", "add", "work")
    cli("save", "client@work", "--rule", "No Fridays")

    find = look()
    attention = find("#attention").text
    for text in ("Sync of the store default on laptop", str(origin), "gitstate sync --store default", "on desktop"):
        assert text in attention
    assert "planned 30 days ago" in attention and "client@work" in find("#changes").text
    assert find(".side .text").value_of_css_property("direction") == "rtl"
    assert not browser.find_elements("css selector", "img") and browser.title == "gitstate"
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    find(".chart a").click()
    eventually(lambda: "Paint the shed" in find("#changes").text and "client" not in find("#changes").text)

    run_as_pasted(find(".side:last-child code"))
    project = store.load(f"-{HOSTILE}")
    assert project.current_focus == HOSTILE and "conflicts" not in project.state and not (home / "run").exists()


def test_finding_why_a_decision_was_dropped(store, look, browser):
    store.save("api", technical_decisions=["Use JWT for the café"])
    store.save("api", retired_decisions=["JWT"], technical_decisions=["Sessions, because tokens cannot be revoked"])
    store.checkpoint("api", "milestone", "销售 works")
    for step in range(25):
        store.save("api", current_focus=f"step {step}")
    find = look()
    press(browser, "/", "jwt CAFE")
    assert "cannot be revoked" in shown(find, "decision retired") and "gitstate search 'jwt CAFE'" in find("#view").text
    press(browser, Keys.ENTER)
    shown(find, "TIMELINE")
    assert find(".chosen mark").text == "JWT" and is_in_sight(browser, find(".chosen mark"))
    browser.refresh()
    find(".chosen summary").send_keys(Keys.ENTER)
    shown(find, "Bring back the decision")
    run_as_pasted(find(".chosen .command:last-child code"))
    assert "Use JWT for the café" in store.load("api").technical_decisions
    browser.back()
    shown(find, "1 found")
    press(browser, "/", "销售")
    shown(find, "checkpoint")


def test_moving_between_projects(store, look, browser):
    store.save("side", facts=["from the side"])
    store.save("long", next_actions=["Write tests"], facts=[f"fact {number}" for number in range(80)])
    store.save("long", completed_actions=["tests"], files_modified=[f"file{number}.py" for number in range(25)])
    store.merge("side", "long")
    store.save("theme", facts=[f"colour {number}" for number in range(80)])
    store.tag("theme", "t" * 57)
    store.save("shelved", current_focus="f")
    store.archive("shelved")
    find = look()
    assert [each.text for each in browser.find_elements("css selector", "#projects b")] == [
        *("Overview", "theme", "long", "shelved")
    ]
    press(browser, "/", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    shown(find, "colour 79")
    assert browser.switch_to.active_element == find("#view")
    browser.execute_script("scrollTo(0, 900)")
    find("#projects li:nth-child(3) a").send_keys(Keys.ENTER)
    assert "action done" in shown(find, "from side, merged in later") and browser.execute_script("return scrollY") == 0
    assert "file24.py" not in find(".timeline").text
    browser.find_element("xpath", "//summary[text()='20 more changes']").click()
    eventually(lambda: "file24.py" in find(".timeline").text)
    browser.back()
    shown(find, "colour 79")
    assert browser.execute_script("return scrollY") == 900

    light = find("body").value_of_css_property("background-color")
    find("#theme").send_keys(Keys.ENTER)
    assert find("body").value_of_css_property("background-color") != light
    phone = {"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for text in ("t" * 57, "Overview"):
        shown(find, text)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
        browser.back()


def test_the_page_says_what_was_left_out(store, tmp_path, browser, monkeypatch):
    monkeypatch.setattr(overview, "MOST_VERSIONS", 5)
    for step in range(9):
        store.save("p", current_focus=str(step))
    (page := tmp_path / "report.html").write_text(store.report(), "utf-8")
    browser.get(page.as_uri())
    assert "4 older versions" in browser.find_element("id", "left-out").text
