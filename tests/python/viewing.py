"""Works the viewer's page as a user does."""


def spot(page, size, pixel, line):
    """Where a pixel's centre is on the screen, while the first pane shows all of the scan."""
    box = page.locator(".picture").first.bounding_box()
    scale = min(box["width"] / size[0], box["height"] / size[1])
    return (
        box["x"] + box["width"] / 2 + scale * (pixel + 0.5 - size[0] / 2),
        box["y"] + box["height"] / 2 + scale * (line + 0.5 - size[1] / 2),
    )


def click(page, size, pixel, line):
    page.mouse.click(*spot(page, size, pixel, line))


def drag(page, size, first, *others):
    page.mouse.move(*spot(page, size, *first))
    page.mouse.down()
    for place in others:
        page.mouse.move(*spot(page, size, *place), steps=4)
    page.mouse.up()


def colour(page, column, row, pane=0):
    script = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
    return page.locator("canvas.raster").nth(pane).evaluate(script, [column, row])


def series(page, section):
    script = "canvas => Chart.getChart(canvas).data.datasets.map(each => each.data)"
    return page.locator(f"{section} canvas").evaluate(script)


def cells(page, region=0):
    return page.locator("#region-table tbody").nth(region).locator("td.figure:visible")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()
