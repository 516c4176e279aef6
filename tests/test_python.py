"""`wolfrabbit.simulate` and `wolfrabbit.sweep`."""

import csv
import json
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from PIL import Image

import wolfrabbit
from wolfrabbit.errors import BadInput
from wolfrabbit.intervals import wilson_interval
from wolfrabbit.strategies.strategy import Intent, Strategy

# The wolf faces the rabbit from nearby, so that a few seconds show a difference.
CLOSE = {"wolf.start": [4.6, 1.5, 3.14], "rabbit.start": [3.7, 1.5, 3.14], "rules.round_duration": 6}
FLAGS = [word for key, value in CLOSE.items() for word in ("--set", f"{key}={value}")]


class Still(Strategy):
    def decide(self, view):
        return Intent("still")


def python(*arguments, cwd, typed=None):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_importing_the_package_imports_nothing_else(tmp_path):
    script = "import sys; had = {*sys.modules}; import wolfrabbit; print(*{*sys.modules} - had)"
    loaded = python("-c", script, cwd=tmp_path).stdout.split()
    assert [name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names] == [
        "wolfrabbit"
    ]


def test_a_script_with_no_guard_gets_the_command_lines_rounds_from_a_pool(cli, tmp_path):
    (tmp_path / "study.py").write_text(
        "import json, wolfrabbit\n"
        f"table = wolfrabbit.simulate(seeds=[4, 3], set={CLOSE}, camera='ideal', jobs=2)\n"
        "print(json.dumps(table.to_pylist()))"
    )
    done = python("study.py", cwd=tmp_path)
    rounds = cli("simulate", *FLAGS, "--camera", "ideal", "--seed", 3, "--rounds", 2, "--json").json["rounds"]
    assert json.loads(done.stdout) == [each | {"contacts": 0} for each in reversed(rounds)]
    assert done.stderr == ""


def test_classes_that_are_typed_at_the_prompt_play_and_forfeit_by_name(tmp_path):
    (tmp_path / "beside.py").write_text("STATE = 'still'")
    (tmp_path / "limit.txt").write_text("1")
    typed = f"""
        import json, beside, wolfrabbit
        from wolfrabbit.strategies.strategy import Intent, Strategy
        class Tired(Strategy):
            def decide(self, view):
                assert view.now < float(open("limit.txt").read()), "worn out"
                return Intent(beside.STATE)

        table = wolfrabbit.simulate(seeds=2, set={CLOSE} | {{"rabbit.strategy": Tired}}, camera="ideal", jobs=2)
        print(json.dumps(table.to_pylist()))
        """
    rounds = json.loads(python("-i", cwd=tmp_path, typed=textwrap.dedent(typed)).stdout)
    assert [(each["forfeit"], round(each["duration"])) for each in rounds] == [("rabbit", 1)] * 2
    assert rounds[0]["stop_cause"] == "rabbit forfeits: Tired: AssertionError: worn out"


def test_a_dask_cluster_gives_the_same_rounds(write_game, tmp_path):
    from distributed import LocalCluster

    path, changes = write_game(), CLOSE | {"rabbit.strategy": Still, "wolf.speed": np.float32(0.25)}
    here = wolfrabbit.simulate(path, np.array([7]), changes, "ideal")
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    ) as cluster:
        assert wolfrabbit.simulate(path, [7], changes, "ideal", dask=cluster.scheduler_address) == here
    assert here["outcome"].to_pylist() == ["captured"]
    assert str(here.schema.field("stop_cause").type) == "string"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"game": "absent.yml"}, "absent.yml: No such file"),
        ({"game": {"arena": {}}}, "game: a dict will not do"),
        ({"seeds": []}, "seeds: give at least one"),
        ({"seeds": [-1]}, "seeds: give at least one, each from 0"),
        ({"seeds": [0.5]}, "Give whole numbers"),
        ({"seeds": range(10**15)}, "at most 200,000"),
        ({"set": ["wolf.speed=0.2"]}, "set: give a dict"),
        ({"set": {"wolf.sped": 0.2}}, "Did you mean 'speed'"),
        ({"set": {"wolf.speed": {0.2}}}, "wolf.speed: a set will not do"),
        ({"set": {"wolf.strategy": Still(None)}}, "wolf.strategy: .* is not a strategy"),
        (
            {"set": {"wolf.strategy": type("Lazy", (Strategy,), {})}},
            "wolf.strategy: Lazy: .*no method decide",
        ),
        ({"camera": "perfect"}, "Choose from yolo, ideal"),
        ({"duration": 0}, "duration: 0 will not do"),
        ({"faults": ["wolf.nose:drop@1"]}, "wolf.nose"),
        ({"jobs": 0}, "jobs: 0 will not do"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_played(arguments, words):
    with pytest.raises(BadInput, match=words):
        wolfrabbit.simulate(**arguments)


def test_a_sweep_plays_the_same_seeds_for_every_combination():
    over = {"rules.round_duration": np.array([0.5, 5]), "rabbit.strategy": [Still, "classic"]}
    found = wolfrabbit.sweep("default", over, [5, 6], CLOSE, jobs=1)
    rows = found.table.to_pylist()
    assert [tuple(row.values())[:3] for row in rows] == [
        (seconds, name, 2) for seconds in (0.5, 5) for name in ("Still", "classic")
    ]
    assert [row["capture_rate"] for row in rows[:3]] == [0, 0, 1]
    assert rows[2]["capture_rate_low"] == round(wilson_interval(2, 2)[0], 4)
    assert found.rounds["seed"].to_pylist() == [5, 6] * 4
    assert found.rounds["rabbit.strategy"].to_pylist()[:4] == ["Still", "Still", "classic", "classic"]
    assert "100% (34-100%)" in str(found)
    assert [text.get_text() for text in found.plot().legends[0].texts] == ["Still", "classic"]


def test_the_sweep_command_writes_tables_and_a_plot_and_replaces_none(cli, tmp_path):
    command = "sweep", "--over", "simulator.network.delay=0,0.05", "--rounds", 1, "--duration", 1, "--jobs", 1
    assert [row["simulator.network.delay"] for row in cli(*command, "--json").json["table"]] == [0, 0.05]
    with (tmp_path / "sweep" / "rounds.csv").open(encoding="utf-8-sig") as file:
        assert [row["duration"] for row in csv.DictReader(file)] == ["1.0", "1.0"]
    assert Image.open(tmp_path / "sweep" / "sweep.png").width > 1000
    again = cli(*command)
    assert (again.returncode, "add --overwrite" in again.stderr) == (2, True)


@pytest.mark.parametrize(
    ("over", "words"),
    [
        ({}, "over: give the keys"),
        ({"wolf.strategy": "hunter"}, "wolf.strategy: has no list of values"),
        ({"wolf.speed": range(10**12)}, "Sweep at most 1,000 combinations"),
        ({"wolf.speed": [0.2, 9]}, "wolf.speed: .* at 9 m/s"),
    ],
)
def test_a_wrong_sweep_is_refused_before_anything_is_played(over, words):
    with pytest.raises(BadInput, match=words):
        wolfrabbit.sweep(over=over)
