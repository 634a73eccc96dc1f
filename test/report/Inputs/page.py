"""Makes reports of the model in the first argument, and uses them in Chromium.

With a second argument, it also leaves pictures of them in that folder.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from browser import Browser

RESIDUAL = Path(sys.argv[1])
MARKUP = "<!--<script><img src=x onerror=alert(1)>&amp;@@style@@"
CLOSING = f"</script>{MARKUP}"


def ingot(*arguments):
    subprocess.run(["ingot", *arguments], check=True)


def visit(browser, name, **view):
    browser.open(f"{name}.html", **view)
    check_sound(browser)


def check_sound(browser):
    assert not browser.faults, browser.faults
    assert len(browser.fetched) == 1, browser.fetched
    assert not browser.each(".warning")
    assert browser.run("document.documentElement.scrollWidth <= innerWidth")
    assert not browser.run(r"/\b(NaN|undefined|Infinity)\b/.test(document.body.innerText)")
    assert all(browser.each(".chart", "e.querySelectorAll('svg text').length > 2"))


def click(browser, selector, text):
    chosen = f"e.textContent.startsWith({json.dumps(text)}) && !e.click()"
    assert any(browser.each(selector, chosen)), text


def drawn_edges(browser):
    names = browser.each(".row b", "e.title")
    pairs = browser.each(".edge", "[+e.dataset.from, +e.dataset.to]")
    return {f"{names[source]}>{names[target]}" for source, target in pairs}


def check_model(browser):
    ingot("report", RESIDUAL, "-D", "depth=12", "-D", "recompute=full", "-o", "model.html")
    visit(browser, "model")
    assert browser.each("h2") == ["Layers", "Memory", "Passes", "Source"]

    # Of equal blocks only the first is open.
    assert {"stem>h.0.up", "stem>+", "+>h.1", "h.1>h.2"} <= drawn_edges(browser)
    click(browser, ".row button", "h.2")
    assert {"h.1>h.2.up", "h.1>+", "+>h.3"} <= drawn_edges(browser)
    click(browser, "button", "Close all")
    assert "stem>h.0" in drawn_edges(browser) and "stem>+" not in drawn_edges(browser)

    assert {"label>cross_entropy", "cross_entropy>loss"} <= drawn_edges(browser)

    assert browser.each(".band.hatched", "e.getBBox().height > 10") == [True]
    assert browser.each(".live h3")[0].startswith("At the peak")
    browser.each("#memory svg", "e.dispatchEvent(new PointerEvent('pointermove', {clientX: 0}))")
    assert browser.each(".live h3")[0].startswith("At kernel 1:")

    click(browser, ".passes summary", "autodiff")
    assert any("nn.grad" in line for line in browser.each(".passes .removed"))
    assert any("nn.backward_start" in line for line in browser.each(".passes .added"))
    click(browser, ".row a", "residual.ingot:18")
    assert browser.each(".chosen") == ['  x = linear(point, 32, name = "stem")\n']
    check_sound(browser)

    # A click on a line shows its IR after each pass that changes it.
    browser.each(".chosen", "e.click()")
    passes = browser.each(".stages summary b")
    assert {"frontend", "autodiff", "fuse", "plan-memory"} <= set(passes) and "shard" not in passes
    browser.each(".stages details", "e.open = true")
    shown = browser.each(".stages .code")[0]
    assert "nn.matmul" in shown and "tensor<1024x5xf32>" in shown and "nn.tanh" not in shown, shown
    check_sound(browser)
    for folder in sys.argv[2:]:
        browser.photograph(Path(folder, "line.png"))
    browser.each(".chosen", "e.click()")
    assert not browser.each(".stages")


def write_log(run, steps):
    """A long run, with one spike, a stretch that is not finite, and a torn last line."""
    with Path(run, "metrics.jsonl").open("w") as log:
        for step in range(1, steps + 1):
            failed = 9000 < step <= 9500
            loss = None if failed else 1e30 if step == 777 else 1 + 100 / step
            line = {"step": step, "loss": loss, "rate": 0.1, CLOSING: 0, "constructor": None}
            print(
                json.dumps(line | {"loss_scale": 2 ** (step // 4000), "skipped": failed}), file=log
            )
        print(json.dumps({"step": steps, "validation": {"loss": None, CLOSING: 1}}), file=log)
        log.write('not JSON\n{"step": 99999, "lo')


def write_profile(run, place):
    times = {"data_ms": 1, "compute_ms": 8, "communication_ms": 0.5}
    row = {"layer": CLOSING, "location": place, "phase": CLOSING, "gflops": 50, "gb_per_s": 0}
    profile = times | {
        "steps": 10,
        "step_ms": 9.5,
        "verdict": {"kind": CLOSING, "text": CLOSING},
        "ceiling": {"gflops": 100, "gb_per_s": 20},
        "replicas": [times | {"rank": 0}, times | {"rank": 1}],
        "slowest_replica": 1,
        "rows": [row | {"ms": ms / 20} for ms in range(20)],
    }
    Path(run, "profile.json").write_text(json.dumps(profile))


def check_run(browser):
    """Every text that a user chooses is markup here."""
    path, run = Path(f"{MARKUP}.ingot"), f"run{MARKUP}"
    source = RESIDUAL.read_text().replace('"stem"', "stem").replace("h.{i}", CLOSING + ".{i}")
    path.write_text(f'{source}const stem = "{CLOSING}"\n')
    ingot("train", path, "-D", f"stem=in{CLOSING}", "-D", "batch=8", "--out", run)
    ingot("report", run, "-o", "short.html")
    visit(browser, "short")
    assert browser.each("figure h3")[:3] == ["Loss", "Learning rate", "Gradient norm"]
    assert browser.each("figure .line", "e.getAttribute('d').split('L').length")[0] == 3

    write_log(run, 20000)
    write_profile(run, f"{path}:18")
    ingot("report", run, "-o", "long.html")
    for width, scheme in (1200, "light"), (360, "dark"):
        visit(browser, "long", width=width, scheme=scheme)
        for folder in sys.argv[2:]:
            browser.photograph(Path(folder, f"{scheme}-{width}.png"))
    click(browser, "#profile button", "Show all")
    browser.each("details", "e.open = true")
    check_sound(browser)
    assert len(browser.each("script")) == 2 and not browser.each("img")
    assert browser.run("document.title").startswith(MARKUP)
    for selector in [".settings span", ".row b", "figure h3", ".verdict", "#profile td"]:
        assert any(CLOSING in text for text in browser.each(selector)), selector
    for selector in ["h1 small", ".row a", "#source summary", ".passes .code", "#memory .live"]:
        assert any(MARKUP in text for text in browser.each(selector)), selector
    assert f'  x = block(x, name = "{CLOSING}.{{i}}")' in browser.each("#source .code")[0]
    assert len(browser.each("#profile a")) == 20

    loss = "figure:first-child"
    assert browser.each(".figures dd")[:3] == ["20,000", "1.005", "not finite"]
    assert "501 not finite" in browser.each(f"{loss} .readout")[0]
    lengths = browser.each(f"{loss} .line", "e.getAttribute('d').split('L').length")
    assert len(lengths) == 2 and 500 <= sum(lengths) <= 1000, lengths
    # The spike reaches the top of the chart, whose axis has become logarithmic.
    assert browser.each(f"{loss} input", "e.checked") == [True]
    assert browser.each(f"{loss} .range", "e.getBBox().y")[0] < 20
    assert "skipped steps" in browser.each("#training")[0]
    assert "1 line of the log could not be read" in browser.each("#training")[0]

    # A profile of the wrong shape costs only its own section.
    shutil.move(run, "odd")
    Path("odd/metrics.jsonl").write_text("")
    Path("odd/profile.json").write_text('{"rows": 3}')
    ingot("report", "odd", "-o", "odd.html")
    browser.open("odd.html")
    assert browser.each(".warning", "e.parentNode.id") == ["profile"] and browser.each(".edge")


with Browser() as tab:
    check_model(tab)
    check_run(tab)
