"""The review page, opened from disk in a real browser."""

from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support.detectors import write_detector

from sedflow.cli import main
from sedflow.labels.answers import Answers
from sedflow.labels.read import read_labels

HOSTILE = "=</script><b>"


@pytest.fixture
def page(browser, archive):
    write_detector(Path("odd"), classes=["high", HOSTILE])
    assert main(["review", "odd", "audio/x", "-q", "-o", "round"]) == 0
    downloads = {"behavior": "allow", "downloadPath": str(Path("saved").resolve())}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    browser.set_window_size(1200, 900)
    browser.get(Path("round/review.html").resolve().as_uri())
    yield browser
    assert browser.get_log("browser") == []


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def text(page, name):
    return page.find_element("id", name).text


def saved(page):
    press(page, "s")
    WebDriverWait(page, 20, 0.05).until(lambda _: Path("saved/verdicts.tsv").exists())
    return Path("saved/verdicts.tsv")


def rows(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines()[1:]]


def test_an_untouched_page_saves_the_table_that_came_with_it(page):
    assert saved(page).read_text() == Path("round/verdicts.tsv").read_text()


def test_an_item_shows_its_spectrogram_and_plays_at_a_key_press(page):
    assert page.find_element("id", "spectrogram").get_property("naturalWidth") > 0
    assert "kHz" in text(page, "hertz")
    assert text(page, "label") == f"Is this {HOSTILE}?"
    press(page, " ")
    WebDriverWait(page, 20, 0.05).until(lambda _: page.execute_script("return sound.currentTime"))


def test_verdicts_survive_the_tab_and_are_read_as_labels(page):
    press(page, "y", "y", "z", "n", "u")
    url = page.current_url
    page.get("about:blank")
    page.get(url)
    assert text(page, "progress") == "3 of 4 judged"
    press(page, "c", "+new bird", Keys.ENTER)
    table = rows(saved(page))
    assert [row[5] for row in table] == ["yes", "no", "unsure", "no", "yes"]
    assert table[4][:5] == [*table[3][:3], "'+new bird", ""]
    labels = read_labels(Path("saved/verdicts.tsv"), answers=Answers(use="training")).checked()
    assert [event.label for event in labels.picked["a.wav"]] == [HOSTILE, "+new bird"]
    assert len(labels.absent["a.wav"]) == 2


def test_an_edge_can_be_dragged_and_a_missed_event_added(page):
    picture, edge = page.find_element("id", "picture"), page.find_element("class name", "offset")
    start, length = page.execute_script("return [items[0].start, items[0].length]")
    width = picture.size["width"]

    def drag(*begin, to):
        chain = ActionChains(page, 0).move_to_element_with_offset(*begin, 0).click_and_hold()
        chain.move_to_element_with_offset(picture, round((to - 0.5) * width), 0).release().perform()

    drag(edge, 0, to=0.75)
    drag(picture, round(-0.45 * width), to=0.2)
    press(page, "1", "y")
    moved, added = rows(saved(page))[:2]
    times = [float(cell) for cell in (moved[2], *added[1:3])]
    assert times == pytest.approx([start + each * length for each in (0.75, 0.05, 0.2)], abs=0.01)
    assert moved[5] == "yes"
    assert added[3:] == ["high", "", "yes"]
