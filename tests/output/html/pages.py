"""Reading the page as a user sees it."""

DASH = "–"

_ROWS = """table => [...table.rows].map(row => [...row.cells]
    .map(cell => [...(cell.querySelector('button') ?? cell).childNodes]
        .filter(node => !node.matches?.('small, .badge'))
        .map(node => node.textContent).join('').trim()))"""
# Each mark's place in the units of the chart's own axes, worked out from its pixels.
_MARKS = """(box, name) => {
    const { view } = charts.get(box), [x, y] = ['x', 'y'].map(axis => view.scale(axis));
    return [...box.querySelectorAll(`.${name}_marks path`)].map(path => {
        const { e, f } = path.transform.baseVal.consolidate().matrix;
        return [x.invert(e), y.invert(f), path.getAttribute('fill')] }) }"""


def choose(page, section, *titles):
    for title in titles:
        page.locator(f"{section} .tab-bar").get_by_role("button", name=title, exact=True).click()


def rows(page, section, nth=0):
    """The cells of a visible table, headings first, without their small print."""
    return page.locator(f"{section} table:visible").nth(nth).evaluate(_ROWS)


def values(page, section, transposed=False):
    """Each row's figures by heading."""
    table = rows(page, section)
    (_, *headings), *body = zip(*table, strict=True) if transposed else table
    return {name: dict(zip(headings, cells, strict=False)) for name, *cells in body}


def chart(page, section):
    box = page.locator(f"{section} .chart:visible").first
    box.locator("svg .role-mark").first.wait_for(state="attached")
    return box


def colour_of(page, model):
    row = page.locator("#leaderboard tr", has=page.get_by_text(model, exact=True))
    return row.locator(".swatch circle").get_attribute("fill")


def plotted(page, section, name="values", colour=None):
    marks = chart(page, section).evaluate(_MARKS, name)
    return [(round(x), round(y, 2)) for x, y, fill in marks if colour in (None, fill)]


def highlighted(page):
    """The matches of the searched text that are marked and in view."""
    return page.evaluate(
        """[...CSS.highlights.get("found")]
            .filter(range => range.getBoundingClientRect().width).map(String)"""
    )
