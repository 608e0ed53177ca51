"""What holds on every page."""

import re

import pytest
from playwright.sync_api import Error, expect

from services.api.access import Access
from tests.conftest import run_ingest
from tests.footage import write_video
from tests.services.web.pages import button, open_task, open_video, region, search, until_video

MARKUP = "<img src=x onerror=alert(1)><b id=made>&amp;${1+1}"
CONTROLS = {"button", "link", "textbox", "searchbox", "combobox", "checkbox", "progressbar", "dialog"}
WRITING = re.compile("Choose|Remove|Correct|Change task|Rename|Merge|Approve")


def every_page(page, task, video, document):
    """Yields at each page, once its last part is there."""
    page.goto("/#/")
    region(page, "Documents").wait_for()
    yield "library"
    search(page, f"What are the steps of {task}?")
    page.get_by_label("Citations").wait_for()
    region(page, "Moments").wait_for()
    yield "search"
    open_video(page, video)
    region(page, "Attention").get_by_role("list").wait_for()
    until_video(page, "video.readyState")
    yield "video"
    open_task(page, task)
    page.locator(".node").first.click()
    page.get_by_role("blockquote").wait_for()
    yield "task"
    page.goto(f"/#/documents/{page.app.stores.find_document(document).id}")
    page.get_by_role("list", name="Instructions").wait_for()
    yield "document"
    page.goto(f"/#/live?task={page.app.stores.find_task(task).id}")
    button(page, f"Follow {video}").click()
    region(page, "Checklist").wait_for()
    expect(region(page, "Current step")).not_to_contain_text("Getting ready")
    yield "live"
    button(page, "Finish").click()
    region(page, "Deviations").wait_for()
    yield "report"


def test_markup_in_names_stays_text_and_every_control_has_a_name_and_fits_a_phone(visit, tmp_path):
    page = visit(empty=True, viewport={"width": 360, "height": 740}, color_scheme="dark")
    name, folder = MARKUP + "W" * 60, tmp_path / "files" / f"task {MARKUP}"
    write_video(folder / f"{name}.mp4", [("red", 30), ("green", 30)], rate=1)
    (folder / f"{name}.srt").write_text("1\n00:00:01,000 --> 00:00:05,000\nSay &lt;b id=made&gt; now\n")
    (folder / "guide.txt").write_text(f"Guide {MARKUP}\n\n1. Open {name}\n2. Shut {name}\n")
    rows = [f"{name},{folder.name},Open {name},0,30", f"{name},{folder.name},Shut {name},30,60"]
    (folder / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))
    run_ingest(page.app, folder.parent)
    page.reload()
    accessibility = page.context.new_cdp_session(page)
    for shown in every_page(page, folder.name, name, "guide"):
        assert MARKUP in page.locator("main").inner_text(), shown
        assert page.locator("#made, img[src=x]").count() == 0, shown
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, shown
        nodes = accessibility.send("Accessibility.getFullAXTree")["nodes"]
        controls = [node for node in nodes if node.get("role", {}).get("value") in CONTROLS]
        assert [node["role"] for node in controls if not node["name"]["value"].strip()] == [], shown
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 22, 21)")


def test_a_read_only_key_sees_every_page_and_no_way_to_write(visit):
    page = visit(access=Access(key="writing", read_key="reading"))
    page.refusals.add(401)

    def sign_in(key):
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")

    sign_in("wrong")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's keys")
    sign_in("reading")
    expect(page.get_by_text("Read only")).to_be_visible()
    page.refusals.clear()
    for shown in every_page(page, "tea", "tea2", "guide"):
        assert button(page, WRITING).count() == 0, shown
    page.get_by_role("link", name="Library").click()
    region(page, "Documents").wait_for()
    page.refusals.add(401)
    button(page, "Sign out").click()
    sign_in("writing")
    expect(button(page, "Choose files")).to_be_visible()
    page.context.clear_cookies()
    page.evaluate("() => location.assign('#/live')")
    expect(page.get_by_label("Key")).to_be_visible()


def test_the_keyboard_alone_leads_from_the_library_to_a_clip(page):
    def tab_to(target):
        target.wait_for()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {target}")

    tab_to(page.get_by_role("link", name="toast 2 steps"))
    tab_to(button(region(page, "Step graph"), "spread the butter"))
    expect(page.get_by_role("complementary")).to_be_focused()
    tab_to(button(page, "Play").filter(has_text="toast3"))
    until_video(page, "video.played.length && video.played.start(0) >= 8")


def test_the_browser_is_told_to_take_no_markup_and_nothing_from_elsewhere(visit):
    page = visit(empty=True)
    for path in ("/", "/docs"):
        policy = page.request.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:", policy)
    # In a page of its own, since the refusal is a console error.
    other = page.context.new_page()
    other.goto("/")
    with pytest.raises(Error, match="TrustedHTML"):
        other.evaluate("() => { document.body.innerHTML = '<b>made</b>'; }")


def test_the_api_reference_works_with_nothing_from_another_host(visit):
    page = visit(empty=True)
    page.goto("/docs")
    page.get_by_text("/v1/tasks", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"total": 0')
