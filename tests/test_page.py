"""The HTML report in a real Chromium."""

import os
import shutil

import pytest
from made_up import EXAMPLES, LOCATOR
from playwright.sync_api import sync_playwright

import rumortrace as rt

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Opens results offline. Any script error, dialog or request for another file fails the test."""
    page, faults = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, faults.append)
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request))

    def show(results):
        results.write(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not faults


def painted(page, canvas):
    script = (
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((v, i) => i % 4 == 3 && v).length"
    )
    return page.locator(canvas).evaluate(script)


def names(page):
    return page.locator("#rows td:first-child").all_inner_texts()


def test_search_sort_and_detail(show):
    page = show(LOCATOR.locate(rt.read(EXAMPLES / "claims.jsonl"), group_by="claim"))
    assert "only the earliest" in page.inner_text("#verdict")
    assert "engineers found cracks" in page.inner_text("#candidates")
    assert "coast_news" in page.inner_text("#later")
    assert min(painted(page, "#graph"), painted(page, "#timeline")) > 500
    page.hover("#graph")
    assert "marlow_updates" in page.inner_text("#tip")
    page.click("th >> text=Posts")
    assert names(page) == ["claim:301", "claim:201", "claim:101"]
    page.fill("#search", "TAP water")
    assert names(page) == ["claim:201"]
    page.click("#rows tr")
    assert page.inner_text("#name") == "claim:201"


def test_posts_stay_text_and_absent_ones_are_marked(show):
    evil = "</script><img src=x onerror=alert(1)>{data}<!--"
    rows = [{"cascade": evil, "id": evil, "user": evil, "text": evil}, {"cascade": evil, "id": "b", "parent": "gone"}]
    page = show(LOCATOR.locate(rt.from_records(rows)))
    assert page.inner_text("#name") == evil
    assert page.inner_text("#candidates").count(evil) == 3
    assert "absent from the data" in page.inner_text("#candidates")
    assert page.locator("img").count() == 0


def test_many_cascades_and_a_huge_one(show):
    page = show(LOCATOR.locate(rt.simulate(1, 30_000, "si", seed=1) + rt.simulate(6000, 15)))
    assert (page.inner_text("#count"), len(names(page))) == ("6,001 of 6,001 cascades", 200)
    assert painted(page, "#graph") > 20_000
    page.fill("#search", "sim0-5999")
    assert names(page) == ["sim0-5999"]


def test_no_results(show):
    assert show(rt.Results()).inner_text("#count") == "0 of 0 cascades"


#: The left edge of each ASCII letter and digit in an element, in the order of the text.
EDGES = """element => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range(), edges = [];
  while (walker.nextNode()) for (const { index } of walker.currentNode.data.matchAll(/[a-z0-9]/gi)) {
    range.setStart(walker.currentNode, index);
    range.setEnd(walker.currentNode, index + 1);
    edges.push(range.getBoundingClientRect().left);
  }
  return edges;
}"""


@pytest.mark.parametrize("mark", ["\u202e", "\u2069\u2069\u202e", "\u202c\u2067", "\u200f", "שלום", "\u2029שלום"])
def test_names_and_text_cannot_reorder_the_report_or_a_notebook_table(show, mark):
    row = {"cascade": f"ab{mark}", "id": "17", "user": f"ann{mark}", "text": f"no{mark} dam", "time": 1600000000}
    results = LOCATOR.locate(rt.from_records([row]))
    if "ש" not in mark:
        results[0] = results[0].replace(reason=f"ann{mark} 12 posts came before bo")
    page = show(results)
    page.set_viewport_size({"width": 2400, "height": 800})

    def assert_in_order(*selectors):
        for selector in selectors:
            edges = page.locator(selector).evaluate(EDGES)
            assert edges
            assert edges == sorted(edges), selector

    assert_in_order("#name", "#reason", "#rows tr", "#candidates small", "#candidates div div")
    name, facts = (page.locator(f"#candidates div > {tag}").bounding_box() for tag in ("b", "small"))
    assert name["x"] + name["width"] <= facts["x"]
    page.evaluate("table => document.body.innerHTML = table", results._repr_html_())
    assert_in_order("tr:last-child:has(td)")
