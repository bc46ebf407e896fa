"""report.html in headless Chromium, which is given no network."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support.fleets import HOSTILE, large_report

# Runs in a page of the test's own, which frames the report.
PROBE = """
<iframe src="report.html" style="width: {width}px; height: 800px; border: 0" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const fill = query => this.contentWindow.getComputedStyle(page.querySelector(query)).fill;
  document.querySelector('pre').textContent = JSON.stringify({{
    headings: all('h2').map(node => node.textContent),
    severities: all('.finding').map(node => node.classList[1]),
    text: page.body.textContent,
    age: page.querySelector('time').textContent,
    foreign: all('img, iframe, link, [src], [onerror], a:not([href^=\\'#\\'])').length,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    height: page.documentElement.scrollHeight,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: all('.picture text').filter(
      node => node.getBBox().x + node.getBBox().width > node.ownerSVGElement.viewBox.baseVal.width
    ).length,
    fits: all('#flavors .fits tbody tr').map(row => [...row.cells].map(
      cell => [...cell.childNodes].map(node => node.textContent).join('|')
    )),
    fills: ['host', 'shared', 'dedicated'].map(use => fill('.picture .' + use)),
  }})"></iframe><pre></pre>
"""


def chromium(folder, page, *options):
    command = [
        shutil.which("chromium") or shutil.which("chromium-browser"),
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder}/profile",
        *["--no-sandbox"] * (os.geteuid() == 0),
        *options,
        page.as_uri(),
    ]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "report.html").write_text(large_report(1000))
    return folder


@pytest.fixture(scope="module", params=[1280, 420])
def seen(folder, request):
    (folder / "probe.html").write_text(PROBE.format(width=request.param))
    dom = chromium(folder, folder / "probe.html", "--allow-file-access-from-files", "--dump-dom")
    found = json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom, re.DOTALL)[1]))
    return found | {"width": request.param}


def test_findings_come_first_and_the_worst_of_them_first(seen):
    assert seen["headings"] == ["Findings", "Kinds of host", "Impact", "Live migration", "Flavors"]
    assert list(dict.fromkeys(seen["severities"])) == ["error", "warning", "note"]
    assert seen["severities"] == sorted(seen["severities"], key=["error", "warning", "note"].index)


def test_a_thousand_hosts_make_a_short_page_that_names_them_all(seen):
    assert seen["height"] < (8000 if seen["width"] > 1000 else 14000)
    assert (seen["overflow"], seen["clipped"]) == (0, 0)
    assert len(set(re.findall(r"cmp\d{4}", seen["text"]))) == 1000


def test_text_from_outside_stays_text_and_nothing_is_fetched(seen):
    for place in ("guest", "model", "host"):
        assert f"{place}{HOSTILE}" in seen["text"]
    assert (seen["foreign"], seen["fetched"]) == (0, 0)


def test_the_age_of_the_guests_list_is_shown(seen):
    assert re.fullmatch(r"[\d,]+ days ago", seen["age"])


def test_each_flavor_has_its_count_or_why_none_fits(seen):
    shared, paged, _ = seen["fits"][:3]
    assert shared[0] == "shared|4 vCPUs, 8 GiB"
    assert shared[1].startswith("27|limited by memory|now: ")
    assert any("no dedicated CPUs; set novatune_dedicated_percent|now: " in cell for cell in paged)
    assert any(cell.startswith("none|needs 96 pages on one node, the best has") for cell in paged)
    assert "Not counted, being refused or unreadable: cmp0009" in seen["text"]


def test_uses_differ_without_colour(seen):
    host, *plain = seen["fills"]
    light, dark = (sum(map(int, re.findall(r"\d+", fill))) / 3 for fill in plain)
    assert "#stripes" in host
    assert light - dark > 128
