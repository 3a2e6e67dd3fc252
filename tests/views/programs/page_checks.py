"""What a reader does with each page of page.rs, and what they should see."""

import re

from playwright.sync_api import Locator, Page, expect

SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}


def settle(page: Page) -> None:
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def sections(page: Page) -> list[str]:
    return [title for title in page.locator("h2").all_inner_texts() if title != "Warnings"]


def seconds(text: str) -> float:
    number, unit = text.split()[:2]
    return float(number) * SECONDS[unit]


def names(page: Page, table: str) -> list[str]:
    return page.locator(f"#{table} tbody bdi").all_text_contents()


def column(page: Page, table: str, title: str) -> list[str]:
    place = page.locator(f"#{table} thead th").all_text_contents().index(title)
    return page.locator(f"#{table} tbody tr > :nth-child({place + 1})").all_text_contents()


def press(target: Locator, *keys: str) -> None:
    # What scrolls under a pointer would show its own tip.
    target.page.mouse.move(0, 0)
    target.focus()
    for key in keys:
        target.page.keyboard.press(key)


def tip(page: Page) -> Locator:
    return page.locator("#tip")


def focused(page: Page) -> Locator:
    return page.locator("tr:focus bdi")


def picture(page: Page, section: str) -> str:
    settle(page)
    return page.locator(f"#{section} canvas").first.evaluate("(canvas) => canvas.toDataURL()")


def use_flame_graph(page: Page) -> None:
    graph, search = page.get_by_role("tree"), page.get_by_label("Search frames")
    hot = graph.get_by_role("treeitem", name="PairLJCut::compute").first

    def is_zoomed() -> bool:
        return hot.bounding_box()["width"] > graph.bounding_box()["width"] - 20

    assert not is_zoomed()
    hot.click()
    assert is_zoomed()
    press(graph, "Escape")
    assert not is_zoomed()
    press(graph, "ArrowDown", "Enter")
    expect(graph.locator(".above")).to_have_text(["all samples"])
    press(graph, "Escape")

    search.fill("pairljcut::compute")
    expect(hot).to_have_class(re.compile("match"))
    press(search, "Enter")
    assert is_zoomed()
    page.get_by_role("button", name="Inverted").click()
    expect(hot).to_have_attribute("aria-level", "2")
    page.get_by_role("button", name="Stacks").click()


def use_timeline(page: Page) -> None:
    lanes, shown = page.get_by_role("application", name="Timeline"), page.locator("#timeline .found")
    expect(lanes.locator(".labels")).to_contain_text(re.compile("CPU.*Memory.*rank 0.*rank 1.*rank 2.*rank 3"))
    whole, before = seconds(shown.inner_text()), picture(page, "timeline")
    lanes.scroll_into_view_if_needed()
    box = lanes.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 3 / 4, box["y"] + 30)
    page.mouse.up()
    assert abs(seconds(shown.inner_text()) / whole - 0.25) < 0.01 and picture(page, "timeline") != before
    press(lanes, "Escape", "+")
    assert abs(seconds(shown.inner_text()) / whole - 0.5) < 0.01
    press(lanes, "Escape", "ArrowRight")
    expect(tip(page)).to_contain_text(re.compile("MPI_Init.*rank 0"))
    length = seconds(tip(page).locator("span").first.inner_text())
    press(lanes, "Enter")
    assert abs(seconds(shown.inner_text()) / min(whole, 1.25 * length) - 1) < 0.02
    before = picture(page, "timeline")
    page.get_by_label("Highlight names").fill("MPI_Send")
    assert picture(page, "timeline") != before


def lammps(page: Page, report: dict) -> None:
    always = ["Flame graph", "Timeline", "Regions", "Balance", "Messages", "Functions", "Ranks", "Run"]
    assert [title for title in sections(page) if title != "Source"] == ["Findings"] * bool(report["findings"]) + always
    use_flame_graph(page)
    hot = next(it for it in report["functions"] if it["name"].endswith("PairLJCut::compute"))
    share = 100 * hot["total_s"] / report["run"]["sampling"]["sampled_s"]
    assert abs(float(page.locator("#flame .found").inner_text().split("%")[0]) - share) < 0.051
    use_timeline(page)

    calls = {region["path"][-1]: region["calls"] for region in report["regions"]}
    heading = page.locator("#regions").get_by_role("button", name="Calls")
    heading.click()
    assert column(page, "regions", "Calls")[:5] == [f"{it:,}" for it in sorted(calls.values(), reverse=True)[:5]]
    press(heading, "Enter")
    expect(page.locator("#regions [aria-sort=ascending]")).to_have_text("Calls")
    assert column(page, "regions", "Calls")[1] == f"{min(calls.values()):,}"
    page.get_by_label("Search regions").fill("mpi_send")
    assert sorted(names(page, "regions")) == ["MPI_Send", "MPI_Sendrecv"]

    pair = next(it for it in report["messages"] if (it["from"], it["to"]) == (0, 1))
    press(page.locator("#messages .cells"), "ArrowRight", "ArrowRight")
    expect(tip(page)).to_contain_text(re.compile(f"From rank 0 to rank 1.* in {pair['count']:,} messages"))

    light = picture(page, "balance")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    assert picture(page, "balance") != light
    page.get_by_role("button", name="Dark").click()
    assert picture(page, "balance") == light


def job(page: Page, report: dict) -> None:
    assert sections(page) == ["Findings", "Flame graph", "Regions", "Balance", "Messages", "Ranks", "Run"]
    finding = page.locator("#findings li", has_text="Rank 777 holds the others up")
    for _ in range(2):
        press(finding.get_by_role("link"), "Enter")
        expect(focused(page)).to_have_text("solve")
    assert column(page, "regions", "at rank")[names(page, "regions").index("solve")] == "777"
    page.keyboard.press("ArrowLeft")
    assert "MPI_Send" not in names(page, "regions")
    press(page.locator("tr:focus"), "ArrowRight", "ArrowRight")
    expect(focused(page)).to_have_text("MPI_Send")

    expect(page.locator("#balance .note")).to_contain_text("A column stands for 8 ranks")
    cells = page.locator("#balance .cells")
    cells.hover(position={"x": cells.bounding_box()["width"] * 780 / report["run"]["ranks"], "y": 10})
    expect(tip(page)).to_contain_text(re.compile("solve780 ms on rank 777.*ranks 776.783"))
    press(page.locator("#messages .cells"), "ArrowDown")
    expect(tip(page)).to_contain_text("150 KiB in 150 messages")
    assert names(page, "ranks")[0] == "rank 777"


def named(page: Page, report: dict) -> None:
    assert sections(page)[:2] == ["Flame graph", "Timeline"]
    spelled = {"\x1b": r"\u{1b}", "\u202e": r"\u{202e}", "\n": r"\n"}
    wanted = [word.translate(str.maketrans(spelled)) for word in report["run"]["command"][2:]]
    assert len(wanted) > 4 and set(wanted) <= set(names(page, "regions"))
    assert set(wanted) <= set(page.locator("#run dt").all_text_contents())
    for place in ["h1", "#warnings", ".flame"]:
        expect(page.locator(place)).to_contain_text(wanted[0])
    press(page.get_by_role("application", name="Timeline"), "ArrowDown", "ArrowDown")
    expect(tip(page).locator("strong")).to_have_text(wanted[0])
    assert page.locator("img, b, iframe").count() == 0 and page.locator("script").count() == 3
    assert not re.search("[\x1b\u202e]", page.locator("body").inner_text())


def killed(page: Page, report: dict) -> None:
    assert sections(page) == ["Flame graph", "Timeline", "Regions", "Run"]
    expect(page.locator(".alerts")).to_contain_text("killed by signal 9")
    expect(page.locator("#regions tbody th", has_text="open")).to_have_text(["mainopen", "doomedopen"])
    press(page.get_by_role("application", name="Timeline"), "ArrowDown", "ArrowDown", "ArrowRight")
    expect(tip(page)).to_contain_text(re.compile("doomed.*its end was not seen"))
    doomed = next(it for it in report["regions"] if it["path"] == ["main", "doomed"])
    assert abs(seconds(tip(page).locator("span").first.inner_text()) / doomed["inclusive_s"] - 1) < 0.01


def hot(page: Page, report: dict) -> None:
    line = page.locator("#source tr", has_text="sum += 1.0 / term; /* </script><!-- <b>hot</b> */")
    expect(line.locator("th")).to_have_text(str(report["functions"][0]["line"]))
    assert float(line.locator("td").first.inner_text().rstrip("%")) > 50
    expect(page.locator("#source summary").first).to_contain_text("changed since the run began")
    spin = next(it for it in report["regions"] if it["path"] == ["main", "spin"])
    assert column(page, "regions", "page-faults")[1] == f"{spin['counters']['page-faults']:,}"
    expect(page.locator("#timeline .labels")).to_contain_text("page-faults")
    page.locator("#functions tbody a").first.click()
    expect(focused(page)).to_have_text("spin")


def gpu(page: Page, report: dict) -> None:
    assert sections(page)[-6:] == ["Flame graph", "Timeline", "Regions", "Kernels", "GPUs", "Run"]
    work = [it for kind in ["kernels", "copies", "others"] for it in report["gpu"][kind]]
    assert dict(zip(names(page, "kernels"), column(page, "kernels", "Calls"), strict=True)) == {
        it["name"]: f"{it['count']:,}" for it in work
    }
    assert column(page, "kernels", "Time")[0] == "1.20 ms"
    assert sorted(names(page, "devices")) == ["0: Double A100", "1: Double B100"]
    press(page.locator("#kernels tbody tr").first, "Enter")
    expect(focused(page)).to_have_text("worker")
    assert column(page, "regions", "GPU")[names(page, "regions").index("worker")] == "1.20 ms"
    expect(page.locator("#timeline .labels > div", has_text="stream")).to_have_count(4)
    lanes = page.get_by_role("application", name="Timeline")
    for _ in range(50):
        press(lanes, "ArrowDown")
        if "GPU 0" in tip(page).inner_text():
            break
    assert tip(page).locator("strong").inner_text() in names(page, "kernels")


def crowded(page: Page, report: dict) -> None:
    notes = page.locator("#timeline .note")
    expect(notes).to_contain_text(["256 busiest of 301 threads", "Coarsened", "7 visits nested deeper"])
    expect(page.locator("#regions .note")).to_contain_text(f"largest of {len(report['regions']):,} regions")
    lanes = page.get_by_role("application", name="Timeline")
    press(lanes, "ArrowDown", "ArrowDown", *["ArrowRight"] * 3, "Enter")
    expect(page.locator("#timeline .slider")).to_be_visible()
    expect(page.locator(".flame .rest").first).to_be_visible()
    before = len(names(page, "regions"))
    page.locator("#regions .more button").click()
    assert len(names(page, "regions")) == before + 200


def empty(page: Page, _: dict) -> None:
    assert [title for title in sections(page) if title != "Timeline"] == ["Run"]
    expect(page.locator(".nothing")).to_have_text("The run was not sampled.")
