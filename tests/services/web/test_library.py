import threading

from playwright.sync_api import expect

from tests.conftest import run_ingest
from tests.footage import write_video
from tests.services.web.pages import button, region

DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_an_empty_library_says_what_to_do_and_takes_a_dropped_document(visit):
    page = visit(empty=True)
    expect(page.get_by_role("heading", level=1)).to_have_text("Your library is empty")
    expect(page.get_by_text("Add a few videos of one task")).to_be_visible()
    page.get_by_label("Task of the new files").fill("brew")
    region(page, "Add to the library").evaluate(DROP, ["tea.md", "# Tea\n\n1. Boil it.\n2. Pour it.\n"])
    expect(page.get_by_text("Finished: 1 added")).to_be_visible()
    expect(region(page, "Tasks").get_by_role("heading", level=3)).to_have_text("brew")
    region(page, "Documents").get_by_role("link").click()
    expect(page.get_by_label("Instructions").get_by_role("listitem")).to_have_text(["1Boil it.", "2Pour it."])
    button(page, "Approve as the procedure").click()
    expect(button(page, "Withdraw approval")).to_be_visible()
    assert page.app.stores.find_document("tea").approved


def test_a_folder_shows_its_progress_names_its_tasks_and_says_why_a_file_failed(visit, tmp_path, monkeypatch):
    write_video(tmp_path / "mine" / "fold a shirt" / "day 2" / "monday.mp4", [("red", 3)])
    (tmp_path / "mine" / "fold a shirt" / "day 2" / "broken.mp4").write_text("no video")
    page = visit(empty=True)
    go, encode = threading.Event(), page.app.models.encoder.encode_images
    monkeypatch.setattr(page.app.models.encoder, "encode_images", lambda i: go.wait(60) and encode(i))
    page.get_by_label("Folder to add").set_input_files(tmp_path / "mine")
    expect(page.get_by_role("progressbar", name="Progress of the ingest")).to_be_visible()
    go.set()
    fault = page.get_by_text("broken.mp4: This is not a video")
    expect(fault).to_be_visible()
    expect(region(page, "Videos").get_by_role("link")).to_have_text("0:03mondayfold a shirt")
    page.reload()
    expect(fault).to_be_visible()
    button(page, "Dismiss").click()
    expect(fault).to_be_hidden()


def test_many_videos_are_narrowed_by_name_from_any_page(visit, tmp_path):
    page = visit(empty=True)
    rows = "".join(f"take {number},tea,boil,0,1\n" for number in range(10, 35))
    (tmp_path / "steps.csv").write_text(f"video,task,step,start,end\n{rows}")
    run_ingest(page.app, tmp_path / "steps.csv")
    page.reload()
    shelf = region(page, "Videos")
    button(shelf, "Next").click()
    expect(shelf.get_by_role("link")).to_have_count(5)
    box = shelf.get_by_label("Find videos by name")
    box.press_sequentially("33 TAKE")
    expect(shelf.get_by_role("link")).to_have_text(["0:01take 33tea"])
    box.fill("roof")
    expect(shelf.get_by_text("None has that in its name.")).to_be_visible()
    box.clear()
    expect(shelf.get_by_role("link")).to_have_count(20)
    expect(box).to_be_focused()


def test_a_video_is_removed_only_after_a_question(page):
    videos = region(page, "Videos").get_by_role("link")
    expect(videos).to_have_count(6)
    button(page, "Remove toast2").click()
    button(page, "Cancel").click()
    assert page.app.stores.find_video("toast2")
    button(page, "Remove toast2").click()
    button(page.get_by_role("dialog"), "Remove").click()
    expect(videos).to_have_count(5)
    assert not page.app.stores.videos_named(["toast2"])
