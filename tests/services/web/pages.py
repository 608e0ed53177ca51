"""Finds things on a page as a person does: by their role and their name."""

import io

from PIL import Image

from tests.footage import colour_of


def button(place, name):
    return place.get_by_role("button", name=name)


def region(place, name):
    return place.get_by_role("region", name=name, exact=True)


def open_video(page, name):
    page.goto(f"/#/videos/{page.app.stores.find_video(name).id}")


def open_task(page, name):
    page.goto(f"/#/tasks/{page.app.stores.find_task(name).id}")


def search(page, words):
    page.get_by_label("Search or ask").fill(words)
    page.get_by_label("Search or ask").press("Enter")


def until_video(page, condition):
    """`condition` is JavaScript about `video`, the last one on the page."""
    page.wait_for_function(
        f"() => {{ const video = [...document.querySelectorAll('video')].at(-1); return video && ({condition}); }}"
    )


def colour_shown(page):
    until_video(page, "!video.seeking && video.readyState >= 2")
    pixels = page.locator("video").last.evaluate(
        """video => {
            const context = new OffscreenCanvas(1, 1).getContext("2d");
            context.drawImage(video, 0, 0, 1, 1);
            return [...context.getImageData(0, 0, 1, 1).data];
        }"""
    )
    return colour_of(Image.new("RGB", (1, 1), tuple(pixels[:3])))


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, io.BytesIO(download.value.path().read_bytes())
