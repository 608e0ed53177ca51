import av
import pytest
from playwright.sync_api import expect

from tests.services.web.pages import button, colour_shown, downloaded, open_video, region, until_video

HOTTEST_BETWEEN = """([canvas, from, to]) => {
    const alphas = canvas.getContext("2d").getImageData(0, 0, canvas.width, 1).data.filter((_, n) => n % 4 === 3);
    const hottest = (alphas.indexOf(Math.max(...alphas)) + 0.5) / canvas.width;
    return from <= hottest && hottest <= to;
}"""


def test_the_timeline_transcript_and_heat_map_follow_and_move_the_player(page):
    open_video(page, "tea2")
    until_video(page, "video.readyState && video.currentSrc.endsWith('/media')")
    page.locator("video").evaluate("video => video.playbackRate = 0")
    button(page.get_by_label("Timeline"), "add the tea leaves, 0:07").click()
    assert colour_shown(page) == "green"
    expect(region(page, "Transcript").locator("[aria-current=true]")).to_contain_text(
        "Now add the tea leaves"
    )
    button(region(page, "Transcript"), "pour the milk").click()
    assert colour_shown(page) == "blue"
    expect(region(page, "Steps in this video").locator("[aria-current=true]")).to_contain_text(
        "pour the milk"
    )
    rows = region(page, "Attention").get_by_role("listitem")
    expect(rows).to_contain_text(["Boil the water", "Add the tea leaves", "Pour the milk"])
    page.wait_for_function(
        HOTTEST_BETWEEN, arg=[rows.nth(1).locator("canvas").element_handle(), 7 / 17, 12 / 17]
    )
    rows.first.locator("canvas").click()
    until_video(page, "Math.abs(video.currentTime - 8.5) < 0.2")


def test_only_the_steps_are_played_and_downloaded(page):
    open_video(page, "tea4")
    until_video(page, "video.readyState")
    page.get_by_label("Length of the summary").select_option("A quarter")
    button(page, "Play only the steps").click()
    until_video(page, "video.paused && video.currentTime > 14")
    played = page.locator("video").evaluate("({ played }) => Array.from(played, (_, n) => played.start(n))")
    assert played[0] >= 4
    assert len(played) > 1
    name, film = downloaded(page, "Download Cut video")
    with av.open(film) as container:
        assert (name, container.duration / av.time_base) == (
            "tea4-summary.mp4",
            pytest.approx(19 / 4, abs=0.4),
        )
    assert b". pour the milk" in downloaded(page, "Download Guide")[1].read()
    assert downloaded(page, "Download Chapters")[1].read().startswith(b"WEBVTT")


def test_a_format_that_browsers_lack_plays_and_seeks(page):
    open_video(page, "old")
    until_video(page, "video.readyState && Math.abs(video.duration - 24) < 0.2")
    page.locator("video").evaluate("video => video.playbackRate = 0")
    button(page.get_by_label("Timeline"), "spread the butter").click()
    assert colour_shown(page) == "yellow"
    page.locator("video").evaluate("video => { video.currentTime = 11.7; }")
    assert colour_shown(page) == "white"
    page.locator("video").evaluate("video => video.playbackRate = 4")
    until_video(page, "video.currentTime > 15")


def test_a_steps_name_and_times_are_corrected_and_that_is_undone(page):
    open_video(page, "toast2")
    steps = region(page, "Steps in this video")
    button(steps, "Correct").click()
    page.get_by_label("Step 2 name").fill("spread the jam")
    page.get_by_label("Step 2 start", exact=True).fill("soon")
    button(steps, "Save").click()
    expect(steps.get_by_role("alert")).to_contain_text("Step 2: write times as")
    page.get_by_label("Step 2 start", exact=True).fill("0:08,5")
    button(steps, "Save").click()
    expect(steps).to_contain_text("Corrected by a person")
    saved = page.request.get("/v1/videos/toast2").json()["segments"]
    assert [(s["step"], s["start"], s["end"]) for s in saved] == [
        ("toast the bread", 2, 7),
        ("spread the jam", 8.5, 12),
    ]
    button(steps, "Correct").click()
    button(steps, "Undo all corrections").click()
    button(page.get_by_role("dialog"), "Undo").click()
    expect(steps).to_contain_text("From an annotation")
    expect(steps).to_contain_text("spread the butter")
