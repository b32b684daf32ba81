"""The HTML page, in Chromium."""
from pathlib import Path

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from harness.browser import prefer_scheme, start_browser
from harness.firmware import firmware, symbols
from harness.gmon import plain_firmware
from harness.ocdprof import run
from harness.profile_files import SECOND, Capture, Sample, flat

MARKUP = "</script><!--<img src=x onerror=document.title=1>&amp;@DATA@"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, capture, *flags):
        run("convert", capture.write(), "-o", "page.html", *flags)
        self.browser.get(Path("page.html").resolve().as_uri())

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector)

    def find(self, selector, text=None):
        index = 0 if text is None else self.texts(selector).index(text)
        return self.browser.find_elements(By.CSS_SELECTOR, selector)[index]

    def names(self):
        return self.texts("#ranking td.name")

    def width(self, name):
        return self.find(".frame", name).rect["width"] / self.find("#flame").rect["width"]


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []  # no exception, and nothing tried to load


@pytest.fixture
def mix(page):
    at = {name: extent.start for name, extent in symbols(plain_firmware()).items()}
    stacks = {("heavy", "main"): 400, ("light", "medium", "main"): 200, ("medium", "main"): 100}
    samples = [Sample([at[name] for name in stack], count, count * SECOND // 100,
                      groups=f"a{count // 2 + 5}b{count // 2 - 5}")
               for stack, count in stacks.items()]
    samples.append(Sample([], 300, 3 * SECOND, state="asleep", groups="a135b165"))
    page.open(Capture(samples, elapsed=10 * SECOND), "--elf", plain_firmware())
    return page


def test_summary_and_sorting(mix):
    assert mix.texts("#summary .figure") == ["70.0 %", "10.00 s", "1,000", "100 /s", "0.0 %"]
    assert mix.names() == ["heavy", "[asleep]", "light", "medium", "main"]
    mix.find("th.total button").click()
    assert mix.texts("td.total")[:2] == ["70.00 %", "40.00 %"]
    mix.find("th.name button").click()
    assert mix.names() == ["[asleep]", "heavy", "light", "main", "medium"]
    mix.find("th.name button").click()
    assert mix.names()[0] == "medium"
    mix.find("#views button", "line").click()
    assert any(name.startswith("mix.c:") for name in mix.names())


def test_zoom(mix):
    assert mix.width("light") == pytest.approx(0.2, abs=0.005)
    mix.find(".frame", "medium").click()
    assert mix.width("light") == pytest.approx(2 / 3, abs=0.005)
    assert "heavy" not in mix.texts(".frame")
    mix.find("#unzoom").click()
    assert mix.width("heavy") == pytest.approx(0.4, abs=0.005)


def test_search(mix):
    mix.find("body").send_keys("/")
    mix.browser.switch_to.active_element.send_keys("M")
    assert sorted(mix.texts(".frame.match")) == sorted(mix.names()) == ["main", "medium"]
    assert mix.texts("#flame-status") == ["Matches: 70.00 %, 7.00 s"]
    mix.find("#search").send_keys(Keys.BACKSPACE)
    assert len(mix.names()) == 5


def test_source_follows_the_chosen_row(mix):
    assert mix.texts("#source .hottest .percent") == ["40.00 %"]
    mix.find("#ranking td.name", "light").click()
    assert mix.texts("#source .hottest .percent") == ["20.00 %"]
    assert "DISTINCT void light(void)" in mix.texts("#source .code")


def test_light_and_dark(mix):
    def brightness():
        return int(mix.find("body").value_of_css_property("background-color")[5:].split(",")[0])

    prefer_scheme(mix.browser, "dark")
    mix.browser.refresh()
    assert brightness() < 50
    mix.find("#theme").click()
    assert brightness() > 200


def test_names_paths_and_source_stay_text(page):
    source = Path("<b>odd.c").resolve()
    source.write_bytes(b"int main(void) /* %s \xff */\r\n{ for (;;); }\r\n" % MARKUP.encode())
    elf = Path("<i>odd.elf")
    elf.write_bytes(firmware(source).read_bytes())
    page.open(Capture([Sample([symbols(elf)["main"].start], 1, SECOND, task=MARKUP.encode()),
                       Sample([0x1fff0000], 3, 3 * SECOND, task=b"__proto__")],
                      names={0x1fff0000: MARKUP.encode()}, method=MARKUP), "--elf", elf)
    assert page.names() == [MARKUP, "main"]
    assert MARKUP in page.texts(".frame")
    assert page.texts("#source .code")[0] == rf"int main(void) /* {MARKUP} \xff */"
    assert page.browser.title == "<i>odd.elf – ocdprof"
    assert page.texts("img, b, i") == []


def test_a_wrong_elf_is_said_at_the_top(page):
    page.open(flat({0x1000: 5}), "--elf", plain_firmware())
    assert "next to none of the samples" in page.find("#warnings").text


def test_many_addresses_without_names(page):
    page.open(flat({2 * n: 1 + n % 7 for n in range(6000)}))
    assert page.texts("#ranking-note") == ["500 of 6,000 rows"]
    assert not page.find("#source-panel").is_displayed()
