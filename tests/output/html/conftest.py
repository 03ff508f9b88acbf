import shutil

import pytest
from playwright.sync_api import sync_playwright

from ctg_tasks.results import report
from tests.conftest import unavailable
from tests.output.html.models import obeys_template_2, patchy
from tests.scripted import save_run

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Not for the session: Playwright keeps an event loop running, which would break asyncio.run.
@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        unavailable("chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def watched_tab(browser):
    """One tab for many tests, since a new one costs a process, and what went wrong in it."""
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)

    def on_request(request):
        is_the_page = request.is_navigation_request() and "/report.html" in request.url
        if not (is_the_page or request.url.startswith("data:")):
            trouble.append(request.url)

    page.on("request", on_request)
    return page, trouble


@pytest.fixture
def visit(watched_tab):
    """Opens a page. The test fails if the page logs anything, throws or makes a request."""
    page, trouble = watched_tab
    page.set_viewport_size({"width": 1400, "height": 900})
    page.emulate_media(color_scheme="light")
    trouble.clear()

    def visit(path, fragment=""):
        page.goto("about:blank")
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    assert trouble == []


@pytest.fixture
def show(visit, tmp_path):
    """Writes and opens the report of the runs in `tmp_path`."""

    def show(**options):
        report(tmp_path, tmp_path / "report.html", **options)
        return visit(tmp_path / "report.html")

    return show


@pytest.fixture(scope="session")
def two_models(tmp_path_factory):
    """The report of two scripted models on every built-in kind of task but relations."""
    folder = tmp_path_factory.mktemp("two_models")
    for script in (patchy, obeys_template_2):
        tasks = "ctg_quick_insen,ctg_quick_len,ctg_quick_ordered,ordered_commongen_long"
        save_run(folder, script, tasks, model=script.__name__)
    report(folder, folder / "report.html")
    return folder / "report.html"
