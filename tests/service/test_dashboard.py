"""The dashboard, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from indexer.model.queries import WATCHABLE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def page(browser):
    """Whatever a test does, no script may fail and nothing may be loaded from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 1000}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit(page, running, query=""):
    page.goto(running.link.replace("#", f"?{query}#"))
    return page.locator("#rows tbody tr")


def test_rows_follow_the_stream_and_new_ones_are_marked(page, shared_service):
    stream = shared_service.client.stream("dash-live", "words")
    stream.add(["Disk FULL on one", "disk full, again"])
    rows = visit(page, shared_service, "stream=dash-live")
    expect(rows.locator("bdi")).to_have_text(["disk full"])
    expect(page.locator("tr.new")).to_have_count(0)
    expect(page.locator("nav [aria-current=page]")).to_contain_text("2 items")
    expect(page.get_by_role("tab")).to_have_text(["Phrases", "Gap patterns", "Top-K"])
    assert "token" not in page.url

    stream.add(["link down", "link down"])
    expect(page.locator("tr.new bdi")).to_have_text(["link down"])
    rows.first.click()
    expect(page.locator("#matches mark")).to_have_text(["Disk FULL", "disk full"])
    expect(page.locator("#timeline")).to_have_attribute("aria-label", re.compile("^2 occurrences"))
    expect(page.locator("#lengths")).to_have_attribute("aria-label", re.compile("^2 phrases"))
    expect(page.locator("#thresholds")).to_have_attribute("aria-label", "2 maximal phrases in at least 2 records")


def test_the_keyboard_drives_a_query_that_lives_in_the_url(page, shared_service):
    shared_service.client.stream("dash-keys", "events").add(["a b", "a b", "a c", "a c", "a d"])
    rows = visit(page, shared_service, "stream=dash-keys")
    expect(rows).to_have_count(2)
    page.keyboard.type("/5\n")
    expect(rows.locator("bdi")).to_have_text(["a"])
    assert "min_docs=5" in page.url
    page.go_back()
    expect(page.get_by_label("Min records")).to_have_value("2")
    expect(rows).to_have_count(2)

    rows.first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#matches mark")).to_have_text(["a c", "a c"])
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()

    expect(page.locator("#thresholds circle")).to_have_count(4)
    page.locator("#thresholds").press("End")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Min records")).to_have_value("5")

    page.get_by_role("tab", name="Phrases").press("End")
    page.get_by_role("combobox", name="Window").select_option("custom")
    page.get_by_label("Latest items", exact=True).fill("1")
    page.keyboard.press("Enter")
    expect(rows.locator("td:first-child")).to_have_text(["ad", "a", "d"])
    assert "view=top" in page.url
    assert "last=1" in page.url


def test_stream_content_is_only_text(page, shared_service):
    markup = "<img/src=x/onerror=alert(1)>"
    shared_service.client.stream("dash-markup", "events").add([f"😀😀 {markup}", markup], ids=["<b>id</b>", None])
    rows = visit(page, shared_service, "stream=dash-markup")
    expect(rows.locator("bdi")).to_have_text([markup])
    rows.first.click()
    expect(page.locator("#matches mark")).to_have_text([markup, markup])
    expect(page.locator("#matches")).to_contain_text("<b>id</b>")
    assert page.locator("main img, main b").count() == 0


def test_a_long_negative_id_is_shown_in_full(page, shared_service):
    shared_service.client.stream("dash-ids", "words").add(["x", "x"], ids=[-1234567890123456789, 1])
    visit(page, shared_service, "stream=dash-ids").first.click()
    expect(page.locator("#matches")).to_contain_text("Record -1234567890123456789")


def test_one_record_of_log_events_opens_on_rows(page, shared_service):
    shared_service.client.stream("dash-flow", "log-events").add(["open 1", "close 1"] * 3, keys=["file"] * 6)
    expect(visit(page, shared_service, "stream=dash-flow").locator("bdi")).to_have_text(["close <*>", "open <*>"])
    page.get_by_role("tab", name="Phrases").click()
    expect(page.locator("#answer-state em")).to_have_text(["Gap patterns", "Gap 0,0"])


def test_a_log_opens_on_templates_and_a_row_shows_its_values_and_lines(page, shared_service):
    stream = shared_service.client.stream("dash-log", "log")
    stream.add([f"2027-01-02T10:00:0{n}Z INFO sent <b> mail to 10.0.0.{n // 2} try={n}" for n in range(3)])
    stream.add(["2027-01-02T10:00:09Z ERROR disk full"])
    rows = visit(page, shared_service, "stream=dash-log")
    expect(rows.first.locator("td")).to_have_text(["sent <b> mail to <*> try=<*>", "3", "75.0%", "info", ""])
    expect(rows.last.locator("svg")).to_have_attribute("aria-label", "0, " * 19 + "1")
    rows.first.click()
    page.reload()
    expect(page.locator("#values li").first.locator(".symbol")).to_have_text(["10.0.0.0 ×2", "10.0.0.1 ×1"])
    expect(page.locator("#matches li")).to_have_count(3)
    assert page.locator("main b").count() == 0

    page.get_by_label("Where", exact=True).fill("try>=1")
    page.keyboard.press("Enter")
    page.get_by_label("And Where").fill("try<2")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#matches li")).to_have_text([re.compile("try=1")])
    page.get_by_role("tab", name="Top-K").click()
    expect(page.locator("#totals")).to_contain_text("in 1 record")

    for selection, template in (("level=warn", "disk full"), ("grep=10.0.0.1", re.compile("^sent"))):
        expect(visit(page, shared_service, f"stream=dash-log&{selection}").locator("bdi")).to_have_text([template])
    visit(page, shared_service, "stream=dash-log&limit=1")
    expect(page.locator("#notes")).to_have_text("The other rows hold 1 entry, some of level error.")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_the_form_is_the_declared_one_and_errors_use_its_labels(page, shared_service):
    shared_service.client.stream("dash-form", "words").add(["a b", "a b"])
    for query in WATCHABLE.values():
        visit(page, shared_service, f"stream=dash-form&view={query.name}")
        labelled = {name: option for name, option in query.offered().items() if option.label}
        expect(page.locator("#controls label[title]")).to_have_count(len(labelled))
        for name, option in labelled.items():
            label = page.locator(f"#controls label:has([name={name}])")
            expect(label).to_contain_text(option.label)
            expect(label).to_have_attribute("title", option.help)
    page.get_by_label("Max length").fill("`k=1`")
    page.keyboard.press("Enter")
    expect(page.locator("#answer-state")).to_contain_text("Max length is '`k=1`'. Give a whole number")


def test_the_plot_shows_the_best_of_a_beam(page, shared_service):
    shared_service.client.stream("dash-beam", "events").add(["a"] * 5 + ["b c"] * 3 + ["a d"])
    visit(page, shared_service, "stream=dash-beam&view=top&gap=0,0&k=2&max_length=2&beam=1")
    expect(page.locator("#lengths .bar")).to_have_count(2)
    page.locator("#lengths").press("End")
    expect(page.locator("#lengths .readout")).to_have_text("Support 3 at length 2")


def test_supports_keep_every_digit(page, shared_service):
    stream = shared_service.client.stream("dash-run", "dna")
    stream.add(["A" * 211])
    support = stream.patterns((0, 8), 0.5, 25)[0].support
    assert int(float(support)) != support
    rows = visit(page, shared_service, "stream=dash-run&view=patterns&gap=0,8&min_ratio=0.5&max_length=25")
    expect(rows.first.locator(".support")).to_have_text(f"{support:,}")
    rows.first.click()
    expect(page.locator("#timeline")).to_have_attribute("aria-label", re.compile(f"^{support:,} occurrences"))


def test_sign_in_and_the_empty_and_error_states(page, own_service):
    running = own_service("--workers", "1")
    address, _, token = running.link.partition("#token=")
    page.goto(address)
    for attempt, outcome in (("wrong", "That token is not right."), (token, "No streams yet")):
        page.get_by_label("Token").fill(attempt)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()

    running.client.stream("first", "words")
    state = page.locator("#answer-state")
    expect(state).to_contain_text("There are no items.")
    page.keyboard.type("/many\n")
    expect(state).to_contain_text("Give a whole number")
    visit(page, running, "stream=absent")
    expect(state).to_contain_text("There is no stream 'absent'")
    running.stop()
    expect(page.locator("#banner")).to_contain_text("The server does not answer")


def test_light_dark_and_narrow(page, shared_service):
    shared_service.client.stream("dash-look", "words").add(["x" * 300] * 2)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(visit(page, shared_service, "stream=dash-look")).to_have_count(1)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 24)")
    page.get_by_role("button", name="Light").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 249)")
