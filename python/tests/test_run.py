import gc
import html
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal


def command(*words):
    return subprocess.run([Path(sys.executable).with_name("causal"), *words], capture_output=True, text=True)


def test_a_frame_gives_the_bytes_that_the_command_gives_for_its_file(frame):
    result = causal.run(frame, treatment="a", outcome="y", covariates=["x", "z", "region"], learners="ridge")
    frame.to_parquet("data.parquet")
    command(*"run data.parquet --treatment a --outcome y --covariates x,z,region --learners ridge".split())
    assert (result.path / "results.json").read_bytes() == Path("causal-out/results.json").read_bytes()
    assert result.estimates.ci_low[0] < 2 < result.estimates.ci_high[0]
    assert result.checks.set_index("name").status["overlap"] == "pass"
    assert list(result.table("placebos").kind) == ["permutation"]


def test_the_difference_is_that_of_the_means_in_each_group(run, frame):
    found = run(frame, estimators=["difference"], by="region").estimates.dropna(subset="by_region")
    means = frame.groupby(["region", "a"]).y.mean().unstack()
    assert found.set_index("by_region").estimate.to_dict() == pytest.approx((means[1] - means[0]).to_dict())


@pytest.mark.parametrize("name", ["person", "row"])
def test_rows_carry_the_frames_labels_past_a_filter(run, frame, name):
    frame = frame.set_axis([f"p{i}" for i in range(len(frame))]).sample(frac=1, random_state=1)
    frame[name] = frame.index
    rows = run(frame, where="x > -1", id=name).rows
    assert list(rows.index) == list(frame.index[frame.x > -1]) == list(rows[name])


def test_keys_add_to_a_study_file_and_a_frame_replaces_its_data(frame):
    study = {"data": "gone.csv", "treatment": "a", "outcome": "y", "covariates": "x", "cluster": "region"}
    Path("study.json").write_text(json.dumps(study | {"crossfit": {"folds": 3}, "learners": "linear"}))
    used = causal.run("study.json", data=frame, crossfit={"repeats": 2}, seed=7, cluster=None).results["study"]
    assert "crossfit: {folds: 3, repeats: 2, seed: 7}" in used and "cluster" not in used


def test_a_json_table_is_not_taken_for_a_study(run, frame):
    frame.to_json("data.json", orient="records")
    assert run("data.json").results["data"]["rows_used"] == len(frame)


def test_values_may_be_numpys_and_pandas(run, frame):
    result = run(frame, covariates=frame.columns[:3], treated=np.int64(1), folds=np.int8(3), level=np.float32(0.9))
    assert result.estimates.equals(run(frame, folds=3, level=0.9).estimates)


def test_text_stays_text(run, frame):
    odd, title = 'net, "pay": #1 é😀', "<script>alert(1)</script> --out=x \\n"
    result = run(frame.rename(columns={"y": odd, "x": "-x"}), outcome=odd, covariates=["-x"], title=title)
    assert (result.estimates.outcome[0], result.results["title"]) == (odd, title)
    page = result._repr_html_()
    assert "<script" not in page
    shown = html.unescape(re.search(r'srcdoc="([^"]*)"', page)[1])
    assert '<a href="#' not in shown and 'href="about:srcdoc#' in shown
    assert shown.replace("about:srcdoc", "") == (result.path / "report.html").read_text()


def test_a_run_leaves_nothing_behind(run, frame, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    result = run(frame)
    with pytest.raises(causal.InputError):
        run(frame, outcome="nothing")
    assert len(list(scratch.iterdir())) == 1
    del result
    gc.collect()
    assert list(scratch.iterdir()) == os.listdir() == []


def test_a_saved_run_opens_again_and_its_study_runs_again(run, frame):
    result = run(frame)
    result.save("kept")
    Path("kept/notes.txt").write_text("mine")
    result.save("kept")
    opened = causal.load("kept")
    assert opened.estimates.equals(result.estimates) and np.array_equal(opened.rows, result.rows)
    assert "Effect on y: +" in repr(opened) and Path("kept/notes.txt").read_text() == "mine"
    assert causal.run("kept/study.yaml", data=frame).results == result.results
    assert command("report", "kept").returncode == 0


def test_saving_can_draw_the_figures_for_a_paper(run, frame):
    result = run(frame)
    result.save("kept", figures="pdf")
    assert list(Path("kept").rglob("*.pdf")) and not list(result.path.rglob("*.pdf"))
    assert result.table("tables/estimates").Estimate[0] == pytest.approx(result.estimates.estimate[0])


def test_a_copy_of_a_run_still_finds_its_data(run, frame):
    frame.to_csv("data.csv", index=False)
    command(*"run data.csv --treatment a --outcome y --covariates x --learners linear --out first".split())
    causal.load("first").save("far/away")
    assert causal.run("far/away/study.yaml").results == causal.load("first").results


def test_a_result_never_reads_a_later_runs_files(run, frame):
    first = run(frame, out="out")
    opened = causal.load("out")
    run(frame.head(300), out="out")
    assert len(first.rows) == len(frame)
    with pytest.raises(causal.InputError, match="no longer holds this run"):
        _ = opened.rows


def test_a_pickle_outlives_the_folder(run, frame):
    stored = pickle.dumps(run(frame.set_axis(frame.index + 100)))
    gc.collect()
    assert pickle.loads(stored).rows.index[0] == 100


def test_load_refuses_what_is_not_a_run():
    with pytest.raises(causal.InputError, match="no results.json"):
        causal.load(".")
    Path("results.json").write_text('{"format": 99}')
    with pytest.raises(causal.InputError, match="a newer causal"):
        causal.load(".")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"covariats": ["x"]}, 'unknown key "covariats"\nhint: did you mean "covariates"'),
        ({"outcome": "yy"}, '"yy"'),
        ({"crossfit": {"folds": 0}}, "`crossfit.folds` must be from 1"),
        ({"level": float("nan")}, "`level` must be a number"),
        ({"threads": "many"}, "threads"),
    ],
)
def test_wrong_keys_raise_the_programs_message(run, frame, wrong, message):
    with pytest.raises(causal.InputError, match=re.escape(message)) as caught:
        run(frame, **wrong)
    assert caught.value.exit_code == 2 and "--set" not in str(caught.value) and ".arrow" not in str(caught.value)


def test_a_missing_key_is_asked_for_as_a_key(frame):
    with pytest.raises(causal.InputError, match="`outcome` is missing"):
        causal.run(frame, treatment="a")


def test_other_objects_are_refused(run, frame):
    with pytest.raises(TypeError, match="not a ndarray"):
        run(frame.to_numpy())
    with pytest.raises(TypeError, match="`where` cannot hold a function"):
        run(frame, where=lambda row: True)
    with pytest.raises(causal.InputError, match="name of a column"):
        run(frame, weights=frame.w)


def test_a_failed_check_warns_or_raises_with_the_result(run, frame):
    frame["a"] = (frame.x + 0.1 * frame.z.sample(frac=1, random_state=1).to_numpy() > 0).astype(int)
    with pytest.warns(causal.StudyWarning) as warned:
        run(frame)
    assert any("overlap (fail)" in str(w.message) and w.filename == __file__ for w in warned)
    with pytest.raises(causal.CheckError, match="overlap") as caught:
        run(frame, fail_on="overlap", out="out")
    assert caught.value.exit_code == 3 and caught.value.result.results == causal.load("out").results


def test_progress_shows_unless_quiet(run, frame, capsys):
    run(frame)
    assert capsys.readouterr() == ("", "")
    run(frame, quiet=False)
    assert "estimating" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_program_ends_with_python(frame, stop, tmp_path):
    frame.to_parquet("data.parquet")
    endless = "causal.run('data.parquet', treatment='a', outcome='y', covariates='x', bootstrap=100000)"
    script = f"import causal, signal; signal.signal(signal.SIGINT, signal.default_int_handler); {endless}"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, env=env) as python:
        next(line for line in python.stderr if "estimating" in line)
        child = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().strip()
        python.send_signal(stop)
        assert ("KeyboardInterrupt" in python.stderr.read()) == (stop == signal.SIGINT)
    for _ in range(600):
        if not Path(f"/proc/{child}/exe").exists():
            return
        time.sleep(0.05)
    os.kill(int(child), signal.SIGKILL)
    pytest.fail("the program still runs")


def test_plan_counts_the_fits(frame, keys):
    del keys["quiet"]
    outline = causal.plan(frame, **keys)
    assert (outline["fits"], outline["data"]["rows_used"]) == (15, len(frame))


def test_compare_names_runs_by_their_folder_or_place(run, frame):
    said = repr(causal.compare(run(frame, out="before"), run(frame, estimand="att")))
    assert "before" in said and "run 2" in said and "estimand" in said


def test_variants_and_compared_runs_are_a_frame_of_their_estimates(run, frame):
    plain, alone = run(frame, variants={"west": {"where": "region == 'west'"}}), run(frame, where="region == 'west'")
    pd.testing.assert_frame_equal(plain.variants.drop(columns="variant"), alone.estimates)
    assert set(plain.variants.variant) == {"west"} and alone.variants.empty
    assert list(causal.compare(plain, alone).variants.estimate) == [r.estimates.estimate[0] for r in (plain, alone)]


def test_rows_to_label_come_under_their_labels(frame):
    frame = frame.set_axis(frame.index[::-1] * 2)
    frame.loc[frame.index[100:], "y"] = np.nan
    chosen = causal.decide.label(frame, outcome="y", covariates=["x", "z"], batch=5).rows
    assert len(chosen) == 5 and frame.y[chosen.index].isna().all()
    assert list(frame.x[chosen.index]) == pytest.approx(list(chosen.x))


def test_identify_reads_a_graph_and_tests_it_on_a_frame(frame):
    answer = causal.identify("a <- x -> y; a -> y; z -> y", treatment="a", outcome="y", data=frame)
    assert answer["adjustment_sets"] == [["x"]] and answer["independences"]


def test_every_decision_is_a_function():
    listed = re.findall(r"^  ([a-z-]+) +[A-Z]", command("decide", "--help").stdout, re.MULTILINE)
    assert len(listed) >= 9 and dir(causal.decide) == sorted(name.replace("-", "_") for name in listed)
    assert "prior_sd" in causal.decide.test_and_roll.__doc__
    assert not hasattr(causal.decide, "nothing")


def test_test_and_roll_has_its_closed_form():
    ratio = 30**2 / 1.5**2
    size = causal.decide.test_and_roll(population=50_000, mean=42, prior_sd=1.5, noise_sd=30).results["size_per_arm"]
    assert abs(size - (np.sqrt(50_000 / 4 * ratio + (0.75 * ratio) ** 2) - 0.75 * ratio)) <= 1


def test_evaluate_weighs_the_rewards(frame):
    log = frame.assign(p=0.5, p0=0.2, p1=0.8)
    result = causal.decide.evaluate(log, action="a", reward="y", logged_prob="p", target_probs={0: "p0", 1: "p1"})
    want = (log.y * np.where(log.a, 0.8, 0.2) / 0.5).mean()
    assert result.estimates.query("estimator == 'is'").estimate.iloc[0] == pytest.approx(want)


def test_a_rule_is_applied_to_a_new_frame(frame, keys):
    frame["y"] += 6 * frame.a * np.sign(frame.z)
    rule = causal.decide.policy(frame, treatment="a", outcome="y", covariates=["x", "z"], learners="linear", depth=1)
    new = pd.DataFrame({"x": [0.0, 0.0], "z": [-2.0, 2.0], "who": ["007", "=1"]}, index=["low", "high"])
    rows = causal.decide.apply(rule, new, id="who").rows
    assert rows.treat.to_dict() == {"low": 0, "high": 1} and list(rows.who) == ["007", "=1"]
    assert list(causal.decide.apply(rule, new.head(1), id="who").rows.who) == ["007"]


def test_a_policy_is_learned_from_a_frame_and_applied_to_another(frame):
    log = frame.assign(gain=(frame.a == (frame.z > 0)) + 0.1 * frame.x, visit=frame.index, day=0)
    policy = causal.decide.learn(log, state=["z"], action="a", reward="gain", episode="visit", step="day")
    new = pd.DataFrame({"z": [-1.5, 1.5]}, index=["low", "high"])
    assert causal.decide.apply(policy, new).rows.recommended.to_dict() == {"low": 0, "high": 1}
