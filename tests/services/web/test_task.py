import random
from itertools import combinations, pairwise

from playwright.sync_api import expect

from tests.conftest import run_ingest
from tests.services.web.pages import button, open_task, region

BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
# How many arrows pass through a step's box.
CROSSINGS = """graph => {
    const origin = graph.getBoundingClientRect();
    const boxes = [...graph.querySelectorAll(".node")].map(node => node.getBoundingClientRect());
    const inside = ({ x, y }) => boxes.some(box =>
        box.left + 2 < origin.x + x && origin.x + x < box.right - 2 &&
        box.top + 2 < origin.y + y && origin.y + y < box.bottom - 2);
    const points = path => Array.from({ length: path.getTotalLength() / 10 }, (_, n) => path.getPointAtLength(10 * n));
    return [...graph.querySelectorAll(".shaft")].filter(path => points(path).some(inside)).length;
}"""


def teach(page, folder, task, orders):
    rows = (
        f"v{video},{task},{step},{10 * at},{10 * at + 9}"
        for video, order in enumerate(orders)
        for at, step in enumerate(order)
    )
    (folder / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))
    run_ingest(page.app, folder / "steps.csv")
    open_task(page, task)


def test_a_step_shows_its_clips_and_instructions_and_is_renamed(page):
    region(page, "Tasks").get_by_role("link", name="tea 3 steps").click()
    button(region(page, "Step graph"), "add the tea leaves").press("Enter")
    panel = page.get_by_role("complementary", name="Step")
    expect(panel).to_be_focused()
    expect(button(panel, "Play")).to_contain_text(["tea2", "tea3", "tea4"])
    expect(panel.get_by_role("blockquote")).to_contain_text("guide, instruction 2")
    expect(panel.get_by_label("Needs first")).to_contain_text("boil the water")
    button(panel, "Rename").click()
    page.get_by_label("Name", exact=True).fill("steep the leaves")
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_contain_text(["boil the water", "steep the leaves", "pour the milk"])


def test_arrows_are_as_wide_as_they_are_common_and_habits_look_unlike_prerequisites(visit, tmp_path):
    page = visit(empty=True)
    usual, other = ["wake", "shave", "dress", "leave"], ["wake", "dress", "shave", "leave"]
    teach(page, tmp_path, "morning", [usual] * 6 + [other] * 4)
    expect(page.locator(".graph .required text")).to_have_text(["6", "4", "4", "6"])
    expect(page.locator(".graph .habit text")).to_have_text(["6", "4"])
    common, rare = page.locator(".graph .habit .shaft").all()
    assert float(common.get_attribute("stroke-width")) > float(rare.get_attribute("stroke-width"))
    expect(rare).not_to_have_css("stroke-dasharray", "none")
    expect(page.locator(".graph .required .shaft").first).to_have_css("stroke-dasharray", "none")
    button(page, "Prerequisites").click()
    expect(page.locator(".graph .arrow")).to_have_count(4)
    _, shave, dress, _ = page.locator(".node").evaluate_all(BOXES)
    assert shave["top"] == dress["top"]


def test_thirty_steps_read_from_top_to_bottom_and_fit_a_desktop_and_a_phone(visit, tmp_path):
    page, chance = visit(empty=True), random.Random(0)
    names = [f"Turn screw {n} until the bracket that it holds no longer moves" for n in range(30)]
    orders = [sorted(names, key=lambda name: names.index(name) + chance.gauss(0, 1.5)) for _ in range(12)]
    teach(page, tmp_path, "build", orders)
    usual = [step["name"] for step in page.request.get("/v1/tasks/build/graph").json()["steps"]]
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        page.reload()
        expect(page.locator(".node").last).to_be_visible()
        expect(page.locator(".node")).to_contain_text(usual)
        boxes = page.locator(".node").evaluate_all(BOXES)
        assert all(upper["bottom"] < lower["top"] for upper, lower in pairwise(boxes))
        drawing = page.locator(".graph").bounding_box()
        assert 0 < drawing["x"] < drawing["x"] + drawing["width"] < width
        assert page.locator(".graph").evaluate(CROSSINGS) == 0
        assert 29 <= page.locator(".graph .arrow").count() <= 60
        button(page, "Prerequisites").click()
        expect(page.locator(".graph text")).to_have_count(0)
        for a, b in combinations(page.locator(".node").evaluate_all(BOXES), 2):
            assert (
                max(a["top"] - b["bottom"], b["top"] - a["bottom"], a["x"] - b["right"], b["x"] - a["right"])
                > 0
            )


def test_hundreds_of_steps_are_drawn_a_page_at_a_time(visit, tmp_path):
    page = visit(empty=True)
    teach(page, tmp_path, "cook", [[f"cook {v} does {n}" for n in range(10)] for v in range(20)])
    expect(page.locator(".node:visible")).to_have_count(40)
    last = page.request.get("/v1/tasks/cook/graph").json()["steps"][-1]
    page.goto(f"{page.url}?step={last['id']}")
    expect(page.locator(".node[aria-pressed=true]:visible")).to_contain_text(f"200{last['name']}")
