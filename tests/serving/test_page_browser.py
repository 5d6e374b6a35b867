"""The page at /app, in Chromium, against the real service with a key."""

import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import prognosig
from prognosig_serving.background import running
from simulation import DRIVERS, patients

pytestmark = pytest.mark.slow
NEW, CLINICAL = patients(5, seed=1)
KEY = "lab:clé-secrète"
CURVES = ".survival > svg polyline"
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    '=HYPERLINK("x")',
    "__proto__",
    "\u202eZoë</td><script>alert(1)</script>",
    "W" * 250,
]


@pytest.fixture(scope="module")
def browser_and_url(registered):
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    environment = os.environ | {"PROGNOSIG_HOME": str(registered.home), "PROGNOSIG_API_KEYS": KEY}
    with running(["prognosig", "serve"], environment) as url, sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=path), url


@pytest.fixture
def locked(browser_and_url):
    """The page before a key is given. A script error, a breach of the policy or a foreign request fails the test."""
    browser, url = browser_and_url
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    page.goto(f"{url}/app")
    yield page
    page.close()
    assert not faults


def enter_key(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


@pytest.fixture
def page(locked):
    enter_key(locked, KEY)
    expect(locked.locator("#evidence")).to_contain_text("Beats chance")
    return locked


def choose(page, *names):
    for box in page.locator("#models label").all():
        box.locator("input").set_checked(box.inner_text() in names)


def upload(page, field, table, name="table.csv"):
    page.set_input_files(f"#{field}", {"name": name, "mimeType": "text/csv", "buffer": table.to_csv().encode()})


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return Path(download.value.path())


def test_the_key_is_asked_for_and_not_kept(locked):
    enter_key(locked, "wrong")
    expect(locked.get_by_text("That key was not accepted")).to_be_visible()
    enter_key(locked, KEY)
    expect(locked.locator("#models")).to_contain_text("grade")
    assert locked.context.storage_state() == {"cookies": [], "origins": []}
    assert locked.evaluate("() => sessionStorage.length") == 0
    locked.reload()
    expect(locked.get_by_role("dialog")).to_be_visible()


def test_a_patient_is_shown_and_printed_as_python_scores_them(page):
    choose(page, "risk", "grade")
    upload(page, "samples", NEW)
    expect(page.locator("#patient .problem")).to_contain_text("add them as the clinical table")
    upload(page, "clinical", CLINICAL)
    expect(page.locator("#patient .survival")).to_be_visible()
    page.get_by_role("button", name=NEW.index[0]).focus()
    page.keyboard.press("ArrowDown")
    risk, grade = (prognosig.load(name).respond(NEW, clinical=CLINICAL, explain=True) for name in ("risk", "grade"))
    risk, grade = risk["predictions"][1], grade["predictions"][1]
    expect(page.locator("#patient h2")).to_have_text(risk["id"])
    expect(page.locator("#patient .badge")).to_have_text(
        [f"{risk['risk_group'].title()} risk", f"Grade {grade['label']}"]
    )
    expect(page.locator(".horizons strong")).to_have_text([f"{one['probability']:.0%}" for one in risk["survival"]])
    expect(page.locator(".risk .drivers tbody th")).to_have_text([one["gene"] for one in risk["drivers"]])
    expect(page.locator(".chances .bar")).to_have_count(3)

    ends = [float(one.get_attribute("points").split()[-1].split(",")[0]) for one in page.locator(CURVES).all()]
    assert len(ends) == 3
    assert max(ends) == ends[-1] == float(page.locator(".survival circle").last.get_attribute("cx"))

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    margin = "Borderline" if risk["borderline"] else "Not borderline"
    for words in ("For research only", "risk, version 1", "Probabilities are overall survival", margin, "Beats chance"):
        assert words in printed
    assert {id for id in NEW.index if id in printed} == {risk["id"]}
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_hostile_names_stay_text_on_a_phone_and_in_the_csv(page):
    page.set_viewport_size({"width": 360, "height": 700})
    choose(page, "grade")
    upload(page, "samples", NEW.set_axis(pd.Index(HOSTILE, name="sample")), name=f"{HOSTILE[0]}.csv")
    expect(page.locator("#list tbody th")).to_have_text(HOSTILE)
    for row, name in enumerate(HOSTILE):
        page.locator("#list tbody button").nth(row).click()
        expect(page.locator("#patient h2")).to_have_text(name)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    expect(page.locator("main img, main script")).to_have_count(0)
    ids = pd.read_csv(downloaded(page, "Download CSV"))["id"]
    assert list(ids) == [f"'{name}" if name.startswith("=") else name for name in HOSTILE]


def test_the_example_shows_cells_and_a_refusal_and_a_bad_file_clears_it(page):
    choose(page, "cell")
    page.get_by_role("button", name="Load the example").click()
    expect(page.locator(".composition tbody th")).to_have_text(["tumour-1", "tumour-2", "tumour-3"])
    assert pd.read_csv(downloaded(page, "Download composition"))["refused"].tolist() == [1, 0, 0]
    page.get_by_role("button", name="Refused: 1").click()
    expect(page.locator("#patient")).to_contain_text("No answer was given")
    assert len(pd.read_csv(downloaded(page, "Download an example file"))) == 60
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["x"], "cells.h5ad"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("to_parquet")
    expect(page.locator("#results")).to_be_empty()


def test_thousands_of_samples_are_paged_sorted_and_searched(page):
    expression, clinical = patients(5000, seed=3)
    table = expression[DRIVERS].join(clinical)
    upload(page, "samples", table)
    expect(page.locator("#list .pager")).to_contain_text("of 5,000")
    assert page.locator("*").count() < 1000
    page.locator("#list").get_by_role("button", name="risk", exact=True).click()
    scores = prognosig.load("risk").predict(table).set_index("id")["risk_score"]
    expect(page.locator("#list tbody th")).to_have_text(list(scores.nlargest(15).index))
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#list tbody th").first).to_have_text(scores.nlargest(16).index[-1])
    page.get_by_label("Find by id").fill("4321")
    expect(page.locator("#patient h2")).to_have_text("patient-3-4321")
