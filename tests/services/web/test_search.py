import threading

from playwright.sync_api import expect

from core.errors import UnavailableError
from services.api import ask
from tests.services.web.pages import button, colour_shown, region, search, until_video


def test_a_result_is_a_thumbnail_that_plays_from_its_moment(page):
    search(page, "pour the milk")
    result = button(region(page, "Moments"), "Play").filter(has_text="tea3").first
    expect(result.locator("img")).to_have_js_property("naturalWidth", 64)
    expect(region(page, "Answer")).to_be_hidden()
    result.click()
    until_video(page, "video.played.length && video.played.start(0) >= 12")
    page.keyboard.press("Escape")
    expect(result).to_be_focused()
    region(page, "Steps").get_by_role("link", name="pour the milk").click()
    expect(page.get_by_role("complementary").get_by_role("heading", level=2)).to_have_text("pour the milk")


def test_each_citation_plays_its_clip_or_shows_its_instruction(page):
    search(page, "What comes after boiling the water?")
    expect(region(page, "Answer")).to_contain_text('comes "add the tea leaves"')
    button(page, "Citation 1").click()
    until_video(page, "video.played.length && video.currentTime > video.played.start(0)")
    page.locator("video").evaluate(
        "video => { video.pause(); video.currentTime = video.played.start(0) + 1; }"
    )
    assert colour_shown(page) == "green"
    page.locator("video").evaluate("video => { video.currentTime += 3.5; video.play(); }")
    until_video(page, "video.paused && !video.ended")
    button(page, "Close").click()
    button(page.get_by_label("Citations"), "instruction 2").click()
    expect(page.get_by_role("dialog").locator("[aria-current=true]")).to_contain_text("Add the tea leaves")


def test_an_answer_shows_as_it_comes_and_says_when_it_breaks_off(page, monkeypatch):
    seen = threading.Event()

    def pieces(*_):
        yield "The first words"
        assert seen.wait(60)
        raise UnavailableError("The language model is down.")

    monkeypatch.setattr(ask, "_pieces", pieces)
    search(page, "why?")
    expect(region(page, "Answer")).to_have_text("The first words")
    seen.set()
    expect(page.get_by_role("alert")).to_have_text("The language model is down.")
