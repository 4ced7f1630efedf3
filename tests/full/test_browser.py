"""The docs page in headless Chromium."""

import shutil

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def test_trying_an_op_out(server, tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(server.url)
        page.locator("#operations-tag-elementwise").click()
        operation = page.locator("#operations-elementwise-ClipByValue")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_role("button", name="Execute").click()
        reply = operation.locator(".live-responses-table .response .highlight-code")
        expect(reply).to_contain_text('"data": [ 0, 0.25, 1 ]')
        page.screenshot(
            path=tmp_path / "docs.png", full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": 2000}
        )
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)
