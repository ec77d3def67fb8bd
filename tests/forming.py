"""Helpers for the tests of forms."""

import time

from playwright.sync_api import expect

ORDERS = (
    "id,region,Unit Price,day,paid\n"
    "1,North,2.50,2025-01-05,true\n"
    "2,South,10.00,2025-02-11,false\n"
    "3,North,7.25,2025-03-20,true\n"
    "4,East,1.00,2025-03-21,false\n"
)


def open_form(designer, settings, more="", **csv_files):
    """A flow in which the node `it`, with these settings, is selected."""
    nodes = f"nodes:\n  orders: {{type: source, path: orders.csv}}\n  it: {settings}\n"
    designer.open(nodes + more, **{"orders": ORDERS, **csv_files})
    return form_of(designer, "it")


def form_of(designer, node):
    designer.select(node)
    form = designer.page.get_by_role("region", name=f"Settings of {node}", exact=True)
    expect(form).to_be_visible()
    return form


def field(within, label):
    return within.get_by_label(label, exact=True).and_(
        within.locator("input:not([type=radio]), textarea, select, [contenteditable]")
    )


def choose(within, label, option):
    box = field(within, label)
    box.click()
    box.page.get_by_role("option", name=option, exact=True).click()


def group(within, name):
    return within.get_by_role("group", name=name, exact=True)


def press(within, name):
    within.get_by_role("button", name=name).click()


def segment(within, text):
    within.locator("label").get_by_text(text, exact=True).click()


def expect_saved(designer, path, wanted):
    """Waits until the file holds this at a path such as `nodes/it/rows`. None is for nothing."""
    deadline = time.monotonic() + 20
    while True:
        found = designer.saved()
        for key in path.split("/"):
            found = (found or {}).get(key)
        if found == wanted or time.monotonic() > deadline:
            break
        designer.page.wait_for_timeout(100)
    assert found == wanted, f"{path} is {found}"
    return found
