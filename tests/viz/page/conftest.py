import pytest
from browsers import INSTALLED, chromium, firefox

from minitf.viz.page.explorer import to_page


@pytest.fixture(scope="session", params=[chromium, firefox], ids=["chromium", "firefox"])
def launch(request):
    if not INSTALLED[request.param.__name__]:
        pytest.skip("the page's tests need chromium with chromium-driver, and firefox-esr")
    return request.param


@pytest.fixture(scope="session")
def browser(launch):
    with launch() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from disk, and afterwards checks that it logged and asked for nothing."""
    path = tmp_path / "page.html"

    def open_page(content, fragment="", size=(1280, 800)):
        if isinstance(content, str):
            path.write_text(to_page("A page", content), encoding="utf-8")
        else:
            content.save(path)
        browser.open(path.as_uri() + fragment, size)
        return browser

    yield open_page
    browser.ask("0")
    assert browser.logged == []
    assert [url for url in browser.requested if not url.startswith(("data:", path.as_uri()))] == []
