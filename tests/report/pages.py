"""Reading the page as a user sees it."""

import base64
from xml.etree import ElementTree

DASH = "–"

_ROWS = """table => [...table.rows].map(row => [...row.cells]
    .filter(cell => !cell.matches('.bar, .scale'))
    .map(cell => cell.innerText.replace(/\\s+/g, ' ').trim()))"""


def choose(page, section, *titles):
    for title in titles:
        page.locator(f"{section} .tab-bar").get_by_role("button", name=title, exact=True).click()


def rows(page, section, nth=0):
    """The text of the cells of a visible table, headings first."""
    return page.locator(f"{section} table:visible").nth(nth).evaluate(_ROWS)


def values(page, section):
    """Each row's figures by heading, without their intervals."""
    (_, *headings), *body = rows(page, section)
    return {
        name: dict(zip(headings, (cell.split(" [")[0] for cell in cells), strict=False))
        for name, *cells in body
    }


def svg_of(image):
    return ElementTree.fromstring(base64.b64decode(image.get_attribute("src").partition(",")[2]))


def plotted(image, colour):
    """The (x, y) of the markers of one colour, read off the chart's own axes."""
    svg = svg_of(image)

    def reader(axis):
        ticks = [
            (float(group.find(".//{*}use").get(axis)), float(group.find(".//{*}text").text))
            for group in svg.iterfind(".//{*}g")
            if group.get("id", "").startswith(f"{axis}tick")
        ]
        (start, low), (end, high) = ticks[0], ticks[-1]
        return lambda at: round(low + (float(at) - start) / (end - start) * (high - low), 2)

    x, y = reader("x"), reader("y")
    markers = [each for each in svg.iterfind(".//{*}use") if colour in each.get("style", "")]
    return [(x(each.get("x")), y(each.get("y"))) for each in markers]
