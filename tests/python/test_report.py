"""Opens reports in headless Chromium and measures the positions of their text."""

import html
import json
import re
import subprocess

import numpy as np
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "apps" / "examples"

MEASURING_SCRIPT = """<script>
const problems = [];
const plots = [...document.querySelectorAll("figure > svg")];
for (const plot of plots) {
  const frame = plot.getBoundingClientRect();
  const texts = [...plot.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
  if (texts.length < 6) problems.push(`few labels in ${plot.ariaLabel}`);
  texts.forEach(([text, a], i) => {
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
      problems.push(`${text} is cut off in ${plot.ariaLabel}`);
    for (const [other, b] of texts.slice(0, i))
      if (a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2)
        problems.push(`${text} overlaps ${other} in ${plot.ariaLabel}`);
  });
}
document.body.textContent = JSON.stringify({
  problems, plots: plots.map(p => p.ariaLabel), text: document.body.innerText,
  tags: [...new Set([...document.body.querySelectorAll("*")].map(e => e.localName))],
});
</script>"""


def open_in_chromium(page):
    text = page.read_text()
    assert not re.search(r"<script|href=|src=|url\(|\b(nan|inf)\b", text)
    # The page's content security policy would block the measuring script.
    measured = page.with_suffix(".measured.html")
    measured.write_text(re.sub("<meta http-equiv.*", "", text).replace("</body>", MEASURING_SCRIPT + "</body>"))
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    window = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,900"]
    command = ["chromium", *window, *offline, f"--user-data-dir={page.parent}/profile", "--dump-dom", measured.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*})\s*</body>", dom, re.DOTALL)[1]))


def test_a_comparison_has_every_figure_and_escapes_names(lockstep):
    markup_name = "<b>&amp;'\".h5"
    for model, output in (("background", "background.h5"), ("peak", markup_name)):
        lockstep(
            "sample", EXAMPLES / f"{model}.stan", "--data", EXAMPLES / "spectrum_peak.csv", "--seed", 1, "-o", output
        )
    lockstep("report", "background.h5", markup_name, "--x", "energy", "-o", "report.html")
    page = open_in_chromium(lockstep.directory / "report.html")
    assert page["problems"] == []
    assert page["plots"].count("counts against energy, with the fit") == 3
    for figure in ("Marginal distribution", "Traces", "Ranks", "Autocorrelation"):
        assert f"{figure} of mass" in page["plots"]
    assert {"Corner plot", "β through warm-up", "acceptance through warm-up"} <= set(page["plots"])
    assert f"{markup_name} is very strongly preferred" in page["text"]
    assert "real<lower=0, upper=300> signal" in page["text"]
    assert "b" not in page["tags"]

    assert "--force" in lockstep("report", "background.h5", "-o", "report.html", status=1).stderr
    lockstep("report", "background.h5", "-o", "background.h5", "--force", status=1)
    assert "try energy" in lockstep("report", "background.h5", "--x", "mass", "-o", "x.html", status=2).stderr


def test_extreme_scales_and_many_parameters_stay_readable_and_small(lockstep):
    (lockstep.directory / "scales.stan").write_text("""
        parameters { real tiny; real huge; real offset_; real heavy;
                     real<lower=0> a_rather_long_name_for_a_scale_parameter; vector[1000] z; }
        model { tiny ~ normal(0, 1e-12); huge ~ normal(-3e12, 1e12); offset_ ~ normal(1e8, 0.1);
                heavy ~ student_t(4, 0, 1);
                a_rather_long_name_for_a_scale_parameter ~ exponential(5000); z ~ std_normal(); }
        generated quantities { int count = poisson_rng(3); real fixed = 1; real sign = z[1] > 0; }""")
    lockstep("sample", "scales.stan", "--draws", 200, "--seed", 1, "-o", "run.h5", status=(0, 3))
    lockstep("report", "run.h5", "-o", "report.html", status=(0, 3))
    assert (lockstep.directory / "report.html").stat().st_size < 1e6
    assert open_in_chromium(lockstep.directory / "report.html")["problems"] == []


def test_the_prior_is_drawn_at_its_true_height(lockstep):
    (lockstep.directory / "prior.stan").write_text("parameters { real<lower=0> x; } model { x ~ normal(0, 2); }")
    lockstep("sample", "prior.stan", "--seed", 1, "-o", "run.h5")
    lockstep("report", "run.h5", "-o", "report.html")
    page = (lockstep.directory / "report.html").read_text()

    def read_curve(colour):
        path = re.search(rf'stroke="{colour}"[^>]*stroke-linejoin="round" d="M([^"]*)"', page)[1]
        return np.array(path.split(), float).reshape(-1, 2).T

    # With no data the posterior is the prior, so the two curves agree to a few of their 150 pixels.
    pixels = np.arange(30, 290)
    assert np.interp(pixels, *read_curve("#d55e00")) - np.interp(pixels, *read_curve("#0072b2")) == pytest.approx(
        0, abs=8
    )
