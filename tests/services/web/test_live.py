import json

from playwright.sync_api import expect

from tests.footage import write_video
from tests.services.web.pages import button, downloaded, region, search

KEEP_SOCKET = (
    "() => { WebSocket = class extends WebSocket { constructor(url) { window.socket = super(url); } }; }"
)
# Holds the recording at its first warning, however slow the test is.
PAUSE_AT_WARNING = """() => new MutationObserver((_, observer) => {
    if (!document.querySelector(".warnings p")) return;
    document.querySelector("video").pause();
    observer.disconnect();
}).observe(document.body, { childList: true, subtree: true })"""


def test_the_camera_is_followed_also_on_another_page_and_after_a_lost_connection(page):
    page.evaluate(KEEP_SOCKET)
    page.get_by_role("link", name="Live").click()
    page.get_by_label("Task", exact=True).select_option(label="tea")
    button(page, "Camera").click()
    now = region(page, "Current step")
    expect(now).to_contain_text("boil the water")
    expect(now).to_contain_text("% sure")
    expect(button(region(page, "Next step").filter(has_text="add the tea leaves"), "Play")).to_be_visible()
    page.evaluate("() => socket.close()")
    page.wait_for_function("() => socket.readyState === WebSocket.OPEN")
    page.get_by_role("link", name="Search and ask").click()
    search(page, "milk")
    expect(page.locator(".now")).to_contain_text("add the tea leaves")
    page.get_by_role("link", name="Live").click()
    expect(region(page, "Checklist").get_by_role("listitem").last).to_have_text("pour the milkto do")
    page.get_by_label("Ask while you work").fill("What have I done so far?")
    button(page, "Ask").click()
    expect(region(page, "Questions")).to_contain_text("boil the water")
    page.locator("video").evaluate("video => { window.track = video.srcObject.getTracks()[0]; }")
    button(page, "Finish").click()
    expect(page.get_by_role("list", name="Steps")).to_contain_text("boil the water")
    assert page.evaluate("() => track.readyState") == "ended"
    assert not page.app.runs.live()


def test_a_file_that_skips_a_step_is_warned_of_and_ends_in_a_report(page, tmp_path):
    rushed = write_video(tmp_path / "rushed.mp4", [("black", 2), ("red", 6), ("blue", 20)])
    page.goto("/#/live")
    page.evaluate(PAUSE_AT_WARNING)
    page.get_by_label("File to follow").set_input_files(rushed)
    page.get_by_label("Speed").select_option("4")
    expect(page.get_by_label("Warnings")).to_contain_text('"add the tea leaves" was skipped')
    expect(region(page, "Checklist").locator(".time")).to_have_text(["done", "skipped", "now"])
    button(page, "Go on").click()
    expect(region(page, "Deviations")).to_contain_text('"add the tea leaves" was skipped')
    report = json.load(downloaded(page, "Download")[1])
    assert [step["step"] for step in report["steps"]] == ["boil the water", "pour the milk"]
    page.get_by_role("link", name="New run").click()
    expect(region(page, "Reports").get_by_role("link")).to_contain_text("tea")


def test_a_run_ends_when_screen_sharing_does_and_a_bad_file_starts_none(page, tmp_path):
    page.goto("/#/live")
    page.get_by_label("File to follow").set_input_files(
        write_video(tmp_path / "a.avi", [("red", 1)], "mpeg4")
    )
    expect(page.get_by_role("alert")).to_contain_text("This browser can't play a.avi")
    assert not page.app.runs.live()
    button(page, "Share a screen").click()
    expect(region(page, "Current step")).not_to_contain_text("Getting ready")
    page.locator("video").evaluate(
        "video => video.srcObject.getTracks()[0].dispatchEvent(new Event('ended'))"
    )
    expect(region(page, "Deviations")).to_be_visible()
