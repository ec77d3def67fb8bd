"""Helpers for tests and benchmarks that use the designer in a browser."""

from pathlib import Path

from playwright.sync_api import expect

AXE = Path(__file__).parents[1] / "web/node_modules/axe-core/axe.min.js"


def launch_chromium(playwright, program):
    """A browser that reaches nothing but this machine."""
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    return playwright.chromium.launch(executable_path=program, args=flags)


def accessibility_faults(page, within=None):
    """What axe finds serious or critical on the page as it is, or within a CSS selector."""
    page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
    # Colours are judged once they have stopped fading.
    page.wait_for_function(
        "() => document.getAnimations().every("
        "a => a.playState !== 'running' || a.effect.getTiming().iterations === Infinity)"
    )
    found = page.evaluate("s => axe.run(s ?? document, {resultTypes: ['violations']})", within)[
        "violations"
    ]
    return [
        f"{fault['id']}: {node['html'][:200]} {node['failureSummary']}"
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]


class Designer:
    """The page, on the flow of a test's folder."""

    def __init__(self, page, server, folder):
        self.page, self.server, self.folder = page, server, folder

    @property
    def path(self):
        return self.server.studio.project.shown(self.folder.path / "flow.yaml")

    def open(self, flow, **csv_files):
        """Write the flow and its files, as `Folder.flow` does, and open it."""
        self.folder.flow(flow, **csv_files)
        self.page.goto(self.server.address(self.path))
        expect(self.page.get_by_role("region", name="Canvas")).to_be_visible()
        return self

    def card(self, node):
        return self.page.locator(f'[data-card="{node}"]')

    def select(self, node):
        self.card(node).click()

    def drop(self, name, content, at):
        """Drop a file at a point of the canvas."""
        self.page.get_by_role("region", name="Canvas").evaluate(
            """(canvas, [name, content, [x, y]]) => {
              const dataTransfer = new DataTransfer(), box = canvas.getBoundingClientRect();
              dataTransfer.items.add(new File([content], name));
              const place = {clientX: box.x + x, clientY: box.y + y};
              canvas.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, ...place}));
            }""",
            [name, content, at],
        )

    def saved(self):
        """The file's contents, once every edit made so far is in it."""
        self.page.keyboard.press("Control+s")
        expect(self.page.get_by_test_id("saving")).to_have_text("Saved")
        return self.folder.load().data
