"""The HTML report of dverg profile, in headless Chromium, against the folded stacks of one run."""

import json
import os
import re
from collections import Counter

import pytest
from selenium.webdriver import Keys

from bench import browser as chromium
from support.command import dverg, json_lines
from support.page import Folded, Page, nanoseconds
from support.workshop import Workshop

pytestmark = pytest.mark.xdist_group("browser")

RECORD = ("perf record -q --no-bpf-event -N --switch-events -e cpu-clock:u -c 1000000 "
          "--call-graph dwarf,2048 -o")
SOURCE = "<img src=x onerror=alert(1)>.cc"
WORKER = "</script><b>\\xff"
WALK, DESCEND, STIR, CHURN = "long walk<long>(link_t*)", "descend(int)", "stir()", "churn()"


def about(weight):
    """The page shows three digits."""
    return pytest.approx(weight, rel=0.006)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A recording with its report, and a longer one of the program under another name."""
    run = Workshop(tmp_path_factory.mktemp("page") / "work")
    text = (run / "reported.cc").read_bytes().replace(b"BAD_BYTE", b"\xff\xc3")
    (run / SOURCE).write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    for name, arguments in (("program", ""), ("earlier", "300")):
        run.run("g++ -O2 -g -pthread", SOURCE, "-o", name)
        run.run(f"{RECORD} {name}.data ./{name} {arguments}")
    dverg("profile", "program.data", "-o", "report.html", cwd=run.folder)
    return run


def folded(run, name="program", thread=None):
    return Folded(dverg("stacks", "--format", "folded", run / f"{name}.data").stdout, thread)


def line_of(run, words):
    return 1 + [words in line for line in (run / "reported.cc").read_text().split("\n")].index(True)


@pytest.fixture(scope="module")
def browser():
    with chromium.start() as browser:
        yield browser


@pytest.fixture
def page(browser, run):
    page = Page(browser).open(run / "report.html")
    yield page
    assert page.complaints() == []


def open_function(page, name):
    page.click("#tab-functions")
    page.click("#functions a[title]", name)
    assert page.text("h2") == name


def assert_table_is(page, truth):
    rows = page.table("#functions")
    assert {row[4] for row in rows} == {name for frames in truth.stacks for name in frames}
    for own, _, total, share, name, _ in rows:
        if [row[4] for row in rows].count(name) == 1:  # folded stacks do not tell modules apart
            assert nanoseconds(own) == about(truth.own(name)), name
            assert nanoseconds(total) == about(truth.total(name)), name
            assert float(share[:-1]) == pytest.approx(100 * truth.total(name) / truth.weight(),
                                                      abs=0.051)


def test_the_table_has_every_function_and_counts_recursion_once(page, run):
    truth = folded(run)
    assert truth.calls(DESCEND, DESCEND) > 0
    page.click("#tab-functions")
    assert_table_is(page, truth)


def test_the_table_sorts_and_searches(page):
    def column(index, read=nanoseconds):
        return [read(row[index]) for row in page.table("#functions")]

    page.click("#tab-functions")
    assert column(0) == sorted(column(0), reverse=True)
    page.click("#sort-total")
    assert column(2) == sorted(column(2), reverse=True)
    page.click("#sort-total")
    assert column(2) == sorted(column(2))
    page.click("#sort-name")
    assert column(4, str) == sorted(column(4, str))
    page.press("/", "WALK<L")
    assert column(4, str) == [WALK]
    page.click("#functions a[title]")
    page.back()
    assert column(4, str) == [WALK]


def test_callers_and_callees(page, run):
    truth = folded(run)
    open_function(page, DESCEND)
    callers = {row[2]: nanoseconds(row[0]) for row in page.table("#callers")}
    assert callers == {name: about(truth.calls(name, DESCEND))
                       for name in (DESCEND, "worker(void*)")}
    callees = {row[2]: (nanoseconds(row[0]), row[3]) for row in page.table("#callees")}
    assert callees == {DESCEND: (about(truth.calls(DESCEND, DESCEND)), ""),
                       STIR: (about(truth.total(STIR)), "inlined")}
    page.click("#callees a", STIR)
    assert page.text("h2") == STIR
    assert f"Instructions as inlined in {DESCEND}" in page.texts("h3")


def test_the_keys_walk_and_zoom_the_flame_graph(page, run):
    truth = folded(run)
    hottest = truth.stacks.most_common(1)[0][0]
    assert page.focus() == "flame"
    for depth in range(1, len(hottest) + 1):
        page.press(Keys.DOWN)
        name, figures = page.frame()
        assert (name, nanoseconds(figures)) == (hottest[depth - 1],
                                                about(truth.under(hottest[:depth])))
    page.press(Keys.ENTER, Keys.RIGHT)
    assert page.frame()[0] == WALK
    assert page.color(0.98, len(hottest)) == page.color(0.02, len(hottest))
    page.press(Keys.ESCAPE)
    assert page.color(0.98, len(hottest)) != page.color(0.02, len(hottest))
    page.back()
    page.press("f")
    assert page.text("h2") == WALK
    page.back()
    page.press(Keys.UP)
    assert page.frame()[0] == "main"


def test_the_inverted_graph_and_the_mouse(page, run):
    truth = folded(run)
    page.click("#invert")
    middle_of_second = (truth.own(WALK) + truth.own(STIR) / 2) / truth.weight()
    page.point(middle_of_second, 1).perform()
    name, figures = page.frame()
    assert (name, nanoseconds(figures)) == (STIR, about(truth.own(STIR)))
    assert figures.endswith("program · inlined")
    page.point(middle_of_second, 1).click().perform()
    page.settle()
    page.point(0.01, 2).perform()
    assert page.frame()[0] == DESCEND and "inlined" not in page.frame()[1]
    page.click("#reset")
    page.point(0.01, 1).perform()
    assert page.frame()[0] == WALK


def test_a_search_marks_frames_and_counts_each_stack_once(page, run):
    page.click("#invert")
    plain = page.color(0.01, 1)
    page.press("/", "descend")
    assert nanoseconds(page.text("#found")) == about(folded(run).total(DESCEND))
    missed = page.color(0.01, 1)
    page.press(Keys.BACKSPACE * 7, "walk")
    assert len({tuple(plain), tuple(missed), tuple(page.color(0.01, 1))}) == 3


def test_filters_by_thread_and_process(page, run):
    page.click("#tab-functions")
    page.click("#tid option", WORKER)
    assert_table_is(page, folded(run, thread=WORKER))
    page.click("#unfilter")
    page.click("#pid option:last-child")
    names = {row[4] for row in page.table("#functions")}
    assert CHURN in names and not names & {WALK, DESCEND}
    page.click("#tab-lines")
    assert WALK not in {row[4] for row in page.table("#lines")}
    for _ in range(2):
        page.back()
    assert_table_is(page, folded(run))


def test_samples_of_lines_and_instructions(page, run):
    leaves = [stack["frames"][0] for stack in json_lines(dverg("stacks", "--json",
                                                               run / "program.data"))]
    leaves = [frame for frame in leaves if frame["function"] == WALK]
    open_function(page, WALK)
    lines = {int(row[3]): int(row[0]) for row in page.table(".source") if row[0]}
    assert lines == Counter(frame["line"] for frame in leaves)
    listing = [row for row in page.table(".instructions") if len(row) == 6]
    assert {row[3]: int(row[0]) for row in listing if row[0]} == Counter(
        frame["file_address"] for frame in leaves)
    for offset, field in ((" 0x80(", "link_t.weight"), (" 0x8(", "link_t.next")):
        assert {row[5] for row in listing if offset in row[4]} == {field}
    page.click("#tab-lines")
    hottest = next(row for row in page.table("#lines") if row[4] == WALK)
    assert int(hottest[0]) == lines[int(hottest[3].split(":")[-1])] == max(lines.values())


def test_a_type_is_drawn_and_a_field_leads_to_its_lines_and_back(page, run):
    truth = {row["field"]: row for row in json_lines(
        dverg("fields", "--json", "--type", "link_t", run / "program.data"))}
    page.click("#tab-types")
    page.click("#types a", "struct link_t")
    assert {row[6]: int(row[0]) for row in page.table("#fields")} == {
        name: row["samples"] for name, row in truth.items()}

    def bytes_of(selector):
        row = page.find("#layout .bytes").rect
        box = page.find(f"#layout {selector}").rect
        return [round(64 * length / row["width"]) for length in (box["x"] - row["x"], box["width"])]

    assert len(page.texts("#layout .bytes:not(.ruler)")) == 3
    assert bytes_of(".hole") == [1, 7]
    assert bytes_of(".hot[title^=next]") == [8, 8]
    assert sorted(page.texts("#suggested .bytes:nth-child(4) .hot")) == ["next", "weight"]
    assert "long int weight;  // hot" in page.text("#order")

    page.click("#layout .hot", "weight")
    page.click("#uses a")
    assert page.text("h2") == WALK
    assert page.rows(".source .chosen")[0][3] == str(line_of(run, "@weight"))
    page.click(".source .chosen a")
    assert page.rows("#fields .chosen")[0][6] == "weight"


def test_threads_and_notes(page, run):
    (summary,) = json_lines(dverg("profile", "--json", "program.data", "-o", "again.html",
                                  "--threads", "1", cwd=run.folder))
    assert (run / "again.html").read_bytes() == (run / "report.html").read_bytes()
    page.click("#tab-notes")
    assert page.texts("#notes li") == summary["notes"]
    page.click("#tab-threads")
    shown = {int(row[2]): [nanoseconds(cell) for cell in row[4:7]]
             for row in page.table("#threads")}
    assert len(shown) == 3
    assert shown == {thread["tid"]: [about(thread[key]) for key in ("wall", "cpu", "blocked")]
                     for thread in summary["threads"]}
    page.click("#threads a", WORKER)
    page.point(0.5, 0).perform()
    assert nanoseconds(page.frame()[1]) == about(folded(run, thread=WORKER).weight())


def test_a_baseline_is_compared_by_absolute_time(page, run):
    now, before = folded(run), folded(run, "earlier")
    dverg("stacks", "--format", "pprof", "earlier.data", "-o", "earlier.pprof", cwd=run.folder)
    dverg("profile", "program.data", "--baseline", "earlier.pprof", "-o", "change.html",
          cwd=run.folder)
    page.open(run / "change.html").click("#invert")
    page.click("#compare option[value=before]")
    left = before.own(WALK) if before.own(WALK) > before.own(CHURN) else 0
    share = (left + before.own(CHURN) / 2) / before.weight()
    page.point(share, 1).perform()
    name, figures = page.frame()
    assert name == CHURN
    assert [nanoseconds(part) for part in re.split("·|from", figures)[:4]] == [
        about(now.own(CHURN)), 0, about(now.own(CHURN) - before.own(CHURN)),
        about(before.own(CHURN))]
    red, _, blue = page.color(share, 1)
    assert blue > red + 40
    page.click("#tab-functions")
    changes = {row[6]: nanoseconds(row[5]) for row in page.table("#functions")}
    for name in (WALK, DESCEND, CHURN, "main"):
        assert changes[name] == about(now.total(name) - before.total(name))


def test_every_view_is_reached_by_keyboard_in_both_themes(page):
    def brightness():
        color = page.find("body").value_of_css_property("background-color")
        return int(re.findall(r"\d+", color)[0])

    assert brightness() > 200
    light = page.color(0.5, 0)
    page.find("#theme").send_keys(Keys.SPACE)
    assert brightness() < 50 and sum(page.color(0.5, 0)) < sum(light) / 2
    views = ["flame", "functions", "lines", "types", "threads", "notes"]
    for view in views:
        page.press(Keys.TAB, Keys.ENTER)
        assert page.focus() == page.find("[aria-current]").get_attribute("id") == f"tab-{view}"
    for view in reversed(views[:-1]):
        page.back()
        assert page.find("[aria-current]").get_attribute("id") == f"tab-{view}"


def test_an_address_of_another_report_shows_something(page, run):
    for address in ("zoom=999999.x", "view=function&id=999999", "view=types&type=999&field=-1",
                    "view=constructor&tid=1", "view=function&id=0&file=999999&line=3"):
        page.browser.get(f"{(run / 'report.html').as_uri()}#{address}")
        page.settle()
        assert page.text("main") != ""


def test_names_paths_and_source_stay_text(page, run):
    open_function(page, WALK)
    assert f"Source {SOURCE}" in page.texts("h3")
    number = line_of(run, "BAD_BYTE")
    line = (run / "reported.cc").read_text().split("\n")[number - 1]
    assert [row[4] for row in page.table(".source") if row[3:4] == [str(number)]] == [
        line.replace("BAD_BYTE", "\ufffd\ufffd")]
    assert page.browser.title == "program.data · dverg profile"
    assert len(page.texts("script")) == 2 and page.texts("img, option b") == []


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


def data_of(report):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', report.read_text())[1])


def embedded(run, folder, *flags):
    """Writes a report from the folder. Returns its lines of source by number, and the summary."""
    result = dverg("profile", run / "program.data", "-o", "page.html", *flags, cwd=folder)
    files = data_of(folder / "page.html")["files"]
    return dict(line for file in files for line in file.get("lines", [])), result.stdout


def test_only_lines_near_samples_are_embedded(run, elsewhere):
    lines, summary = embedded(run, elsewhere, "--source-dir", run.folder)
    assert lines[line_of(run, "@next")].endswith("// @next")
    assert min(lines) > line_of(run, "struct alignas")
    assert f"{len(lines)} lines" in summary
    assert embedded(run, elsewhere, "--source-dir", run.folder, "--no-source")[0] == {}


@pytest.mark.parametrize("kind", ["absent", "link", "pipe", "device", "folder", "sibling"])
def test_no_source_comes_from_outside_or_from_a_special_file(run, elsewhere, kind):
    path = elsewhere / SOURCE
    sibling = elsewhere.with_name("here-too")
    sibling.mkdir()
    (sibling / SOURCE).write_text("private\n" * 100)
    {"absent": lambda: None, "link": lambda: path.symlink_to(run / SOURCE),
     "pipe": lambda: os.mkfifo(path), "device": lambda: path.symlink_to("/dev/zero"),
     "folder": path.mkdir, "sibling": lambda: path.symlink_to(sibling / SOURCE)}[kind]()
    assert embedded(run, elsewhere, "--source-dir", ".")[0] == {}


def test_source_newer_than_the_binary_is_marked(page, run, elsewhere):
    open_function(page, WALK)
    assert page.texts(".warning") == []
    (elsewhere / SOURCE).write_bytes((run / SOURCE).read_bytes())
    assert embedded(run, elsewhere, "--source-dir", ".")[0] != {}
    open_function(page.open(elsewhere / "page.html"), WALK)
    assert "newer than the binary" in page.text(".warning")


def test_source_is_marked_if_the_binary_was_rebuilt_during_the_run(page, workshop):
    workshop.compile("g++ -O2 -g -pthread reported.cc")
    workshop.compile("g++ -O1 -g -pthread reported.cc", "rebuilt")
    dverg("profile", "-o", "page.html", "--", "sh", "-c", "./program && mv rebuilt program",
          cwd=workshop.folder)
    open_function(page.open(workshop / "page.html"), WALK)
    assert "binary was replaced" in page.text(".warning")


@pytest.fixture
def namesakes(tmp_path):
    """Two files util.c, each with a static function `work`. Returns the build's folder."""
    build = Workshop(tmp_path / "build")
    for name, blank_lines in (("app", 0), ("library", 1)):
        (build / name).mkdir()
        (build / name / "util.c").write_text("\n" * blank_lines + f"""\
            static void work(void) {{ for (volatile int i = 0; i < 100000; i++) {{}} }} // in {name}
            void {name}(void) {{ work(); }}""")
    (build / "app/main.c").write_text("""#include <time.h>
        void app(void), library(void);
        int main(void) { while (clock() < CLOCKS_PER_SEC / 5) app(), library(); }""")
    build.run("gcc -g app/main.c app/util.c library/util.c -o program")
    build.run(f"{RECORD} program.data ./program")
    return build


def test_functions_of_one_name_have_a_row_each(page, namesakes):
    (summary,) = json_lines(dverg("profile", "--json", "program.data", "-o", "page.html",
                                  cwd=namesakes.folder))
    truth = folded(namesakes)
    expected = {"work (util.c:1)": truth.calls("app", "work"),
                "work (util.c:2)": truth.calls("library", "work")}
    assert {row["function"]: row["total"] for row in summary["functions"][:2]} == expected
    page.open(namesakes / "page.html").click("#tab-functions")
    assert {row[4]: nanoseconds(row[2]) for row in page.table("#functions")[:2]} == {
        name: about(weight) for name, weight in expected.items()}


def test_a_file_of_the_same_name_is_not_taken_for_the_source(namesakes, elsewhere):
    def files_with_text():
        embedded(namesakes, elsewhere, "--source-dir", ".")
        return sorted(file["path"].removeprefix(f"{namesakes.folder}/")
                      for file in data_of(elsewhere / "page.html")["files"] if "lines" in file)

    (namesakes / "app/util.c").rename(elsewhere / "util.c")
    assert files_with_text() == []
    (namesakes / "app/main.c").rename(elsewhere / "main.c")
    assert files_with_text() == ["app/main.c", "app/util.c"]


def test_arguments_stay_out_of_the_report_unless_they_name_a_file(tmp_path):
    (tmp_path / "my script").write_text("exit 0\n")
    result = dverg("profile", "-o", "page.html", "--", "sh", "my script", "--password", "hunter2",
                   cwd=tmp_path)
    assert "hunter2" in result.stderr and "hunter2" not in (tmp_path / "page.html").read_text()
    assert data_of(tmp_path / "page.html")["title"] == "sh 'my script' …"
