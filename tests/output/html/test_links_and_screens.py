"""Links, Back and reload; dark mode; and the page at the widths of a phone and a laptop."""

import pytest

from tests.output.html.pages import chart, choose, rows
from tests.scripted import obeys_sometimes, save_run

pytestmark = pytest.mark.without_soundness

# The least contrast of any visible text against what lies behind it, as WCAG defines it.
_LEAST_CONTRAST = """() => {
    const parts = colour => colour.match(/[\\d.]+/g).map(Number);
    const behind = node => {
        if (!node) return [255, 255, 255];
        const [r, g, b, alpha = 1] = parts(getComputedStyle(node).backgroundColor);
        const below = alpha < 1 ? behind(node.parentElement) : [0, 0, 0];
        return [r, g, b].map((each, at) => each * alpha + below[at] * (1 - alpha)) };
    const light = rgb => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
        const c = rgb[at] / 255;
        return sum + weight * (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4) }, 0.05);
    return Math.min(...[...document.body.querySelectorAll('*')]
        .filter(node => [...node.childNodes].some(c => c.nodeType == 3 && c.data.trim()))
        .filter(node => node.checkVisibility())
        .map(node => {
            const { fill, color } = getComputedStyle(node);
            const ink = node.ownerSVGElement && fill != 'currentcolor' ? fill : color;
            const a = light(parts(ink)), b = light(behind(node));
            return Math.max(a, b) / Math.min(a, b) })) }"""


def state_of(page):
    filters = [page.input_value(f"#answer-{name}") for name in ("model", "task", "text")]
    cards = page.locator(".card").evaluate_all("all => all.map(card => card.innerText)")
    tab = page.locator("#position [data-name=Measure] [aria-pressed=true]").inner_text()
    return filters, cards, tab, rows(page, "#leaderboard"), page.inner_text("#answer-count")


def test_every_choice_survives_a_link_back_forward_and_a_reload(visit, two_models):
    page = visit(two_models)
    states = [state_of(page)]
    for act in (
        lambda: page.locator("#leaderboard").get_by_role("button", name="Model").click(),
        lambda: choose(page, "#position", "Within 2 sentences"),
        lambda: page.select_option("#answer-model", "patchy"),
        lambda: page.select_option("#answer-task", "ctg_quick_insen"),
        lambda: page.locator("#answer-text").press_sequentially("5, not"),
    ):
        act()
        states.append(state_of(page))
        assert states[-1] != states[-2]
    for earlier in reversed(states[:-1]):
        page.go_back()
        assert state_of(page) == earlier
    for _ in states[1:]:
        page.go_forward()
    page.locator("nav").get_by_text("Length").click()
    assert state_of(page) == states[-1]
    assert abs(page.locator("#length").bounding_box()["y"]) < 100
    page.reload()
    assert state_of(page) == states[-1]
    assert state_of(visit(two_models, "#" + page.url.partition("#")[2])) == states[-1]


def test_a_prompt_has_an_address_and_back_keeps_the_focus_and_the_place(visit, two_models):
    page = visit(two_models)
    page.click("#answer-more")
    link = page.locator(".card").nth(27).get_by_role("link")
    prompt = page.locator(".card .prompt").nth(27).inner_text()
    link.focus()
    place = link.bounding_box()
    link.press("Enter")
    assert page.locator(".card .prompt").all_inner_texts() == [prompt]
    assert page.locator(".card .model").all_inner_texts() == ["patchy", "obeys_template_2"]
    fragment = "#" + page.url.partition("#")[2]
    page.go_back()
    assert link.evaluate("link => link === document.activeElement")
    assert link.bounding_box() == place

    page = visit(two_models, fragment)
    assert 0 < page.locator(".card").bounding_box()["y"] < 500
    page.click("#answer-clear")
    assert page.locator(".card").count() == 20
    page = visit(two_models, "#answers?prompt=gone&position.metric=gone")
    assert page.inner_text("#answer-count") == "That prompt is not in this page."
    assert page.locator("#position table:visible").count() == 1


def test_sorting_by_keyboard_keeps_the_focus_and_the_place(visit, two_models):
    page = visit(two_models)
    button = page.locator("#metrics").get_by_role("button", name="No answer")
    button.focus()
    top = button.bounding_box()["y"]
    for order in ("ascending", "descending"):
        page.keyboard.press("Enter")
        assert page.locator("#metrics [aria-sort]:visible").get_attribute("aria-sort") == order
        assert button.evaluate("button => button === document.activeElement")
        assert button.bounding_box()["y"] == pytest.approx(top, abs=25)


@pytest.mark.parametrize(("scheme", "paper"), [("light", "255"), ("dark", "20")])
def test_all_text_can_be_read(visit, two_models, scheme, paper):
    page = visit(two_models)
    page.emulate_media(color_scheme=scheme)
    chart(page, "#position")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].startswith(paper)
    assert page.evaluate(_LEAST_CONTRAST) >= 4.5


def test_a_laptop_shows_the_whole_leaderboard_and_a_phone_every_link(show, tmp_path):
    tasks = "ctg_quick,ordered_commongen_builtin,ordered_commongen_control_builtin"
    for name in "ab":
        save_run(
            tmp_path, obeys_sometimes(0.5, name), tasks, f"{'a-long-name-' * 6}{name}", limit=48
        )
    page = show()
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.locator("#reference .scroll").count()
    for box in page.locator("#leaderboard .scroll").all():
        assert box.evaluate("box => 0 < box.scrollWidth && box.scrollWidth <= box.clientWidth")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("#metrics").scroll_into_view_if_needed()
    page.get_by_role("button", name="Sections").click()
    for link in page.locator("nav a").all():
        box = link.bounding_box()
        assert (box["x"] + box["width"] <= 390, 0 < box["y"] < 800) == (True, True)
    page.locator("nav").get_by_text("Position").click()
    assert page.locator("nav").bounding_box()["height"] < 60
    assert page.locator("#leaderboard tbody .name").first.bounding_box()["width"] < 390 / 3
    page.locator("#position .chart svg[width='366']").wait_for()


def test_every_heading_has_a_link_that_gives_it_the_focus(visit, two_models):
    page = visit(two_models)
    headings = page.locator("h1:visible, h2:visible, h3:visible")
    addresses = headings.locator("a").evaluate_all("all => all.map(link => link.hash)")
    assert len(set(addresses)) == headings.count() > 15
    page = visit(two_models, "#template")
    page.keyboard.press("Tab")
    link = page.locator("#template h3 a")
    assert link.evaluate("link => link === document.activeElement")
    assert 40 < link.bounding_box()["y"] < 120


def test_a_reload_keeps_the_place_and_the_focus(visit, two_models):
    page = visit(two_models, "#findings")
    link = page.locator("#sentence td a:visible").nth(3)
    link.focus()
    place = link.bounding_box()
    page.reload()
    assert link.evaluate("link => link === document.activeElement")
    assert link.bounding_box()["y"] == pytest.approx(place["y"], abs=25)


def test_a_leaderboard_of_many_tasks_fits_a_wide_window(show, tmp_path):
    tasks = "ctg_quick,ctg_checkpoint,ctg_structural,ordered_commongen_long,ctg_lexical_builtin"
    save_run(tmp_path, obeys_sometimes(0.5), tasks, limit=2)
    page = show()
    page.set_viewport_size({"width": 1920, "height": 1000})
    assert len(rows(page, "#group1", 1)) == 1 + 15
    for box in page.locator("#leaderboard .scroll").all():
        assert box.evaluate("box => 0 < box.scrollWidth && box.scrollWidth <= box.clientWidth")
