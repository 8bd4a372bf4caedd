"""Pages of the tiny book, run and not rendered."""

import signal
import tempfile
from pathlib import Path

import psutil
import pytest

from ids_book import notebooks, publish
from ids_book.running import execute, unchanged
from ids_book.running.launch import Task
from ids_lib import cache, settings

PAGE, SECOND = "selection/01_first", "balancing/01_second"
SOURCE, PAPER = f"notebooks/{PAGE}.py", "notebooks/selection/paper.toml"
START_WORKER = "import subprocess; w = subprocess.Popen(['sleep', '300'])"


def task(page=PAGE, **values):
    return Task(page, notebooks.read_source(Path(f"notebooks/{page}.py")), values)


def run_all(*tasks, force=False):
    named = {str(place): each for place, each in enumerate(tasks)}
    return list(execute.execute(named, force=force).values())


def run(force=False, **values):
    return run_all(task(**values), force=force)[0].notebook


@pytest.fixture
def own(here, monkeypatch):
    """The tiny book as the one that came with the library, with its pages published as they now are."""
    monkeypatch.setattr(settings, "installed_book", lambda: here.root)

    def publish_code():
        for page in PAGE, SECOND:
            notebooks.write(task(page).source, here.root / f"book/{page}.ipynb")

    publish_code()
    return publish_code


def printed(page):
    """What the code in `then` printed."""
    assert not notebooks.failure(page)
    return "".join(output.text for output in notebooks.code_cells(page)[3].outputs)


def key(**values):
    return unchanged.key_of(task(**values))


def test_the_key_follows_all_but_the_prose(here, own, monkeypatch):
    def key_after_writing(name, text, **values):
        here.write(name, text)
        return key(**values)

    monkeypatch.setattr(unchanged, "LIBRARY", here.root / "library")
    monkeypatch.setattr(unchanged, "PACKAGES", [here.root / "site"])
    keys = [key(), key(seeds=[1])]
    here.edit(SOURCE, "aardvark", "zebra")
    assert key() == keys[0]
    here.edit(SOURCE, "40 + 2", "40 + 3")
    own()
    keys.append(key())
    for text in "a", "bb":
        keys += [
            key_after_writing("library/model.py", text),
            key_after_writing("mine.py", text),
            key_after_writing("data/toy/flows.csv", text),
            key_after_writing("own/flows.csv", text, dataset="own"),
            key_after_writing("site/from_a_folder-1.0.dist-info/RECORD", text),
        ]
    assert len(set(keys) - {None}) == len(keys)


@pytest.mark.parametrize(
    ("old", "new", "decides_outputs"),
    [
        ("A|90.0", "A|50.0", False),
        ("is <b>best</b>", "wins", False),
        ("value > 0", "value > 1", False),
        ("value = 3", "value = 4", True),
        ('["A", "B"]', '["A"]', True),
    ],
)
def test_a_claim_reruns_only_a_page_that_reads_the_paper(here, own, old, new, decides_outputs):
    here.edit(f"notebooks/{SECOND}.py", "40 + 2", "run.paper.table('table5')")
    own()
    before = key(), key(page=SECOND)
    here.edit(PAPER, old, new)
    here.edit("notebooks/balancing/paper.toml", old, new)
    assert (key() != before[0], key(page=SECOND) != before[1]) == (decides_outputs, True)


def test_the_books_own_page_is_skipped_until_forced(here, own):
    first, again = run_all(task(seeds=[1])), run_all(task(seeds=[1]))
    assert (len(here.runs()), again[0].notebook.cells) == (1, first[0].notebook.cells)
    assert again[0].rows.equals(first[0].rows)
    run(seeds=[1], force=True)
    assert len(here.runs()) == 2


def test_a_page_whose_download_failed_runs_again(here, own, monkeypatch):
    here.edit(SOURCE, 'coverage = "full"', 'coverage = "simulated"')
    own()
    monkeypatch.setenv("IDS_OFFLINE", "0")  # the tiny page downloads nothing, and only says what it used
    run(), run()
    assert len(here.runs()) == 2


def test_an_edited_page_and_one_that_saves_files_always_run(here, own):
    here.edit(SOURCE, "40 + 2", "40 + 3")
    here.edit(f"notebooks/{SECOND}.py", "seeds = [0]", 'save_to = ""  # a file\nseeds = [0]')
    assert key() is None
    own()
    assert (bool(key()), key(page=SECOND)) == (True, None)


def test_a_readers_module_and_the_file_that_it_looks_for_are_never_stale(here, own):
    here.write("mine.py", "def answer():\n    from parts import deep\n    return deep.ANSWER\n")
    here.write("parts/deep.py", "import os\nANSWER = os.path.exists('best.json')\n")
    then = "import mine; print(mine.answer())"
    assert printed(run(then=then)) == "False\n"
    here.write("best.json", "{}")
    assert printed(run(then=then)) == "True\n"


def test_a_file_that_a_page_writes_is_that_of_its_last_run(here, own):
    for day in "monday", "tuesday", "monday":
        run(
            then=f"Path('partial').write_text({day!r}); os.replace('partial', 'alarms.csv')"
        )  # as the detector does
        assert here.read("alarms.csv") == day


def test_a_stray_file_neither_shadows_nor_runs_and_a_readers_function_reaches_a_worker(here):
    for name in "joblib", "lz4", "colorsys":  # installed, tried by joblib if it is there, and standard
        here.write(f"{name}.py", "open('ran', 'w')")
    here.write("mine.py", "def double(x):\n    return 2 * x\n")
    then = "import colorsys, joblib, pkgutil; double = joblib.delayed(pkgutil.resolve_name('mine:double'))"
    assert printed(run(then=f"{then}; print(joblib.Parallel(2)(map(double, [1, 2])))")) == "[2, 4]\n"
    assert not (here.root / "ran").exists()


def test_a_page_is_the_same_alone_and_after_one_that_meddles(here):
    then = "import math; print(math.pi)"
    alone = run(then=then)
    _, after = run_all(task(SECOND, then="import math; math.pi = 3"), task(then=then), force=True)
    assert after.notebook.cells == alone.cells
    assert printed(after.notebook).startswith("3.14")


class Trap:
    def __reduce__(self):
        return open, ("ran", "w")


def test_a_cache_that_came_with_a_folder_is_never_read_and_the_users_own_is_private(here, own, monkeypatch):
    cache.store(key(), Trap(), here.root / ".ids-cache")
    monkeypatch.delenv("IDS_CACHE")
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(here.root / ".home"))
    assert printed(run()) == ""
    assert not (here.root / "ran").exists()
    assert settings.cache_folder().is_relative_to(here.root / ".home")
    assert settings.cache_folder().stat().st_mode & 0o777 == 0o700
    assert (settings.cache_folder() / f"{key()}.entry").exists()


def test_a_long_tmpdir_any_text_and_no_progress_bar(here, monkeypatch):
    (folder := here.root / ("t" * 92)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    text = "0\"; print('\\n{x}') # é $HOME\n```"
    page = run(normal=text, then="from tqdm import tqdm; list(tqdm([1], 'Fits', 1))")
    assert f"{text!r} [0]\n" in [output.get("text") for output in notebooks.code_cells(page)[2].outputs]
    assert printed(page) == ""
    assert list(folder.iterdir()) == []


def test_what_the_data_lacks_ends_the_page_and_is_no_failure(here):
    [ran] = run_all(task(profile="paper", then="import ids_lib; raise ids_lib.DataLacks('No <ports>.')"))
    page = ran.notebook
    [shown], *later = (cell.outputs for cell in notebooks.code_cells(page)[3:])
    assert shown.data["text/html"] == '<p class="ids-lacks">No &lt;ports&gt;.</p>'
    assert (later, notebooks.failure(page)) == ([[], []], "")
    assert list(ran.rows["page"]) == [PAGE, PAGE]
    assert notebooks.records(page, "results") == []
    assert list(publish.faults(PAGE, page)) == [f"{PAGE} ended early: No <ports>."]


def test_an_input_error_is_a_plain_message(here):
    page = run(then="from ids_lib.errors import InputError; raise InputError('Too few rows.')")
    assert notebooks.failure(page) == "cell 5 (exec(then)):\nToo few rows."


@pytest.mark.parametrize(("profile", "expected"), [("quick", (2, 1)), ("paper", (1, 2))])
def test_only_light_pages_run_side_by_side(here, monkeypatch, profile, expected):
    monkeypatch.setenv("IDS_JOBS", "2")
    assert execute.kernels_and_jobs([task(profile=profile), task(SECOND, profile=profile)]) == expected


def test_a_free_core_takes_the_longest_part_that_is_not_running():
    queue = {page: Task(page, None, {}) for page in ("a/1", "b/1", "b/2", "b/3", "c/1", "c/2")}
    assert execute.next_page(queue, []) == "a/1"
    assert execute.next_page(queue, [Task("a/0", None, {})]) == "b/1"
    assert execute.next_page(queue, [Task("b/0", None, {})]) == "c/1"
    assert execute.next_page({"b/3": queue["b/3"]}, [Task("b/0", None, {})]) == "b/3"


def test_the_time_left_follows_the_cost_of_the_pages(here):
    tasks = {"cheap": task(), "dear": task(SECOND)}
    tasks["dear"].cost = 9
    assert "left" not in execute.status(tasks, [], 60)
    assert execute.status(tasks, ["cheap"], 60).endswith("about 9 min left")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_dead_kernel_is_reported_and_its_worker_ended(here, until):
    page = run(then=f"{START_WORKER}; Path('pid').write_text(str(w.pid)); os._exit(1)")
    assert "Its process died" in notebooks.failure(page)
    until(lambda: has_ended(int(here.read("pid"))))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_build_leaves_no_process(here, tmp_path_factory, until, how):
    here.edit(f"notebooks/{SECOND}.py", "40 + 2", f"{START_WORKER}; Path('on').touch(); w.wait()")
    build = here.start("build", TMPDIR=str(tmp_path_factory.mktemp("tmp")))
    until((here.root / "on").exists)
    kernel_and_worker = psutil.Process(build.pid).children(recursive=True)
    assert len(kernel_and_worker) >= 2
    build.send_signal(how)
    assert "Traceback" not in build.communicate(timeout=120)[0]
    until(lambda: all(has_ended(process.pid) for process in kernel_and_worker))
    assert not (here.root / "_build/book/html").exists()
