import json

import pytest
from selenium.webdriver.support.wait import WebDriverWait
from support.scored import HOSTILE, Scored, events

from sedflow.datasets.manifest import Manifest

SYSTEM = "</pre><script>alert(1)</script>"
REFERENCE = events((1, 4, HOSTILE), (5, 7, "dog"))


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    study = Scored(tmp_path_factory.mktemp("study"))
    names = ["test/<i>a.wav", "test/b.wav"]
    study.dataset("<u>home", dict.fromkeys(names, REFERENCE), notes=[HOSTILE])
    study.run("deaf", "<u>home", {name: [] for name in names})
    study.run(SYSTEM, "<u>home", dict(zip(names, [REFERENCE, events((1, 4, "dog"))], strict=True)))
    table = {"title": HOSTILE, "columns": [HOSTILE], "rows": [{"system": "deaf", "labels": ["x"]}]}
    path = study.report(one=table)
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(path.as_uri())
    return browser


def texts(page, selector):
    elements = page.find_elements("css selector", selector)
    return [element.get_property("textContent").strip() for element in elements]


def test_the_page_loads_without_errors_or_requests(page):
    assert page.get_log("browser") == []
    logged = (json.loads(entry["message"])["message"] for entry in page.get_log("performance"))
    sent = (each["params"] for each in logged if each["method"] == "Network.requestWillBeSent")
    urls = {each["request"]["url"] for each in sent}
    assert {url for url in urls if not url.startswith("data:")} == {page.current_url}


def test_every_link_has_its_section(page):
    sections = [each.get_property("id") for each in page.find_elements("tag name", "section")]
    assert [title.lower() for title in texts(page, "nav a")] == sections
    assert len(sections) == 7


def test_pictures_and_audio_load(page):
    def loaded(tag, size):
        return [each.get_property(size) for each in page.find_elements("tag name", tag)]

    WebDriverWait(page, 30).until(lambda _: all(loaded("audio", "readyState")))
    assert loaded("audio", "duration") == pytest.approx([10, 10], abs=0.3)
    assert loaded("img", "naturalWidth") == [800, 800]


def test_events_lie_under_their_place_in_the_spectrogram(page):
    picture = page.find_element("css selector", ".excerpt img").rect
    bar = page.find_element("css selector", ".excerpt .reference").rect
    assert (bar["x"] - picture["x"]) / picture["width"] == pytest.approx(0.1, abs=0.01)
    assert bar["width"] / picture["width"] == pytest.approx(0.3, abs=0.01)


def test_a_users_text_stays_text(page):
    for place in ("#classes td", ".label", ".plot figcaption", ".confusions th", ".caution li"):
        assert HOSTILE in texts(page, place)
    assert texts(page, "#ranking td:nth-child(2)") == [SYSTEM, "deaf"]
    assert not texts(page, "script, u, td.text *, figcaption i, li *, pre *")


def test_the_leaders_scores_head_the_page_and_a_note_is_not_repeated(page):
    assert texts(page, ".card b") == [SYSTEM]
    assert texts(page, ".card strong") == ["58.3", "55.6", "0.50"]
    notes = texts(page, "header li, #ranking li, #classes li")
    assert len(notes) == len(set(notes)) > 2


def test_confusions_have_the_reference_in_rows(page):
    cells = texts(page, ".confusions:first-child tr:not(:first-child) td")
    assert cells == ["3", "3", "", "", "2", "2", "", "", ""]


def test_provenance(page):
    assert texts(page, "dd")[:2] == ["0", "1.2.3"]
    assert texts(page, "#provenance tbody tr:last-child td")[-6:-1] == [
        "train",
        "2",
        "4.0",
        "6.0",
        "100",
    ]


def test_nothing_overflows_on_a_phone(page):
    page.set_window_size(420, 800)
    width = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
    assert page.execute_script(width) == 0


def test_audio_that_has_gone_is_named(tmp_path):
    study = Scored(tmp_path)
    study.dataset("home", {"test/a": REFERENCE})
    study.run("net", "home", {"test/a": REFERENCE})
    (tmp_path / "0.wav").unlink()
    assert "0.wav could not be read" in study.report().read_text(encoding="utf-8")


def test_a_page_needs_neither_events_nor_runs(tmp_path):
    study = Scored(tmp_path)
    study.dataset("home", {"strong/a": REFERENCE, "test/a": []})
    assert "dog" in study.report(one={"kind": "counts"}).read_text(encoding="utf-8")
    study.run("net", "home", {"test/a": []})
    text = study.report().read_text(encoding="utf-8")
    assert 'id="ranking"' in text
    assert ":nan" not in text


def test_many_classes_and_systems_give_a_small_page(tmp_path):
    study = Scored(tmp_path)
    reference = {"test/a": events(*((i % 20, i % 20 + 1, f"class {i}") for i in range(130)))}
    study.dataset("home", reference, duration_s=20, rate=96_000)
    study.run("first", "home", reference)
    [outcome] = study.outcomes
    for index in range(16):
        run = outcome.run.model_copy(update={"system": f"net {index}"})
        study.outcomes.append(outcome.model_copy(update={"run": run}))
    path = study.report()
    assert path.stat().st_size < 1e6
    assert "All of it is in tables/classes.tsv" in path.read_text(encoding="utf-8")


def test_an_excerpt_of_a_long_file_shows_its_times_in_that_file(tmp_path):
    study = Scored(tmp_path)
    study.dataset("home", {"test/a.wav": REFERENCE}, duration_s=30)
    manifest = Manifest.load(study.manifests["home"])
    checked = manifest.recordings[0]._replace(start_s=20, duration_s=10)
    manifest.recordings, manifest.events = [checked], {checked.name: REFERENCE}
    manifest.save(study.manifests["home"])
    study.run("default", "home", {checked.name: REFERENCE})
    text = study.report().read_text("utf-8")
    assert "<span>20.0 s</span>" in text and 'title="21.00 to 24.00 s"' in text
