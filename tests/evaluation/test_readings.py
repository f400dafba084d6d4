"""What a command prints, as a value."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basinwise as bw
from basinwise.evaluation.command import Command
from basinwise.evaluation.command.reading.metrics import Metric
from basinwise.evaluation.command.reading.numbers import Unreadable


def tuned(outputs, metric="last"):
    space = {"text": bw.Choice(outputs)}
    starts = [{"text": text} for text in outputs]
    return bw.minimize(Command(["echo", "took {text}"], metric), space, start=starts, noisy=False)


@pytest.mark.parametrize("metric", ["last", "regex:took (.*)"])
@pytest.mark.parametrize(
    ("outputs", "values", "unit"),
    [
        (["950ms", "1.2s"], [950, 1200], "ms"),
        (["1.2 s", "950 ms", "2 min"], [1.2, 0.95, 120], "s"),
        (["900K", "1.1M", "512"], [900, 1100, 0.512], "K"),
        (["0m58.9s", "1m2.5s", "1h 2min 3s"], [58.9, 62.5, 3723], "s"),
        (["59.10", "1:02.30", "1:00:01"], [59.1, 62.3, 3601], ""),
        (["1:02.30", "59.10"], [62.3, 59.1], "clock seconds"),
        (["900 KiB/s", "1 MiB/s", "0"], [900, 1024, 0], "KiB/s"),
        (["58.9 Seconds", "1.1\tMinutes", "1 min, 2 s", "950  (ms)"], [58.9, 66, 62, 0.95], "Seconds"),
        (["23:59:59", "1-00:00:05", "2 days, 0:00:05"], [86399, 86405, 172805], "clock seconds"),
        (["1.5 GFlops", "900 MFlops"], [1.5, 0.9], "GFlops"),
        (["900 kilobytes", "1.1 MB"], [900, 1100], "kilobytes"),
        (["900 thousand", "1.1 million"], [900, 1100], "thousand"),
        (["1 error", "5 errors"], [1, 5], ""),
    ],
)
def test_units_are_converted_to_that_of_the_first_reading(outputs, values, unit, metric):
    result = tuned(outputs, metric)
    assert [trial.value for trial in result.trials] == values
    assert result.units.get("value", "") == unit


def test_a_unit_counts_even_outside_the_group():
    assert tuned(["1.2 s", "950ms"], r"regex:took ([\d.]+)").fun == 0.95


@pytest.mark.parametrize(
    ("first", "second"), [("300s", "5m"), ("9MB", "2s"), ("3it/s", "2s/it"), ("900M", "1.2B")]
)
def test_units_that_cannot_be_compared_stop_the_run(first, second):
    with pytest.raises(bw.ObjectiveError) as caught:
        tuned([first, second, "1"])
    assert all(repr(text.lstrip("0123456789.")) in str(caught.value) for text in (first, second))
    assert caught.value.result.nfev == 2


@pytest.mark.parametrize(
    ("output", "how", "value"),
    [
        ("size 1 234 567 B", "regex:size (.*)", 1234567),
        ("epoch 3 100", "last", 100),
        ("1\u202f234\u202f567", "last", 1234567),
        ("1'234'567.5", "last", 1234567.5),
        ("energy = 0.1234-103", "last", 0.1234e-103),
        ("energy = -0.1234567+103", r"regex:= (\S+)", -0.1234567e103),
        ("energy = -0.5+105", "last", -0.5e105),
        ("1.2×10^-3", "last", 1.2e-3),
        ("t=1m2.5s", r"regex:t=([\d.]+)", 62.5),
        ("real 1m2.5s", r"regex:([\d.]+)s", 62.5),
        ("t=1.5e-3", r"regex:t=([\d.]+)", 1.5e-3),
        ("gain -1.5 dB", r"regex:(\d+) dB", 1.5),
        ("at 12:30", r"regex:(\d+):\d+", 12),
        ("x,y\n1,2\n#DIV/0!,5\n# 3,4\n", "column:y", 5),
        ("pages 10-103", "last", 103),
        ("3.14159265358979", "last", 3.14159265358979),
        ("energy = 1.5\n********************\n", "last", 1.5),
        ("energy = 1.5 ********", "last", 1.5),
        ("*** best 1.5 ***\n  ***** done *****", "last", 1.5),
        ("step 11 energy = ******** error 0.5", "last", 0.5),
        ('{"t": "1m2s"}', "json:t", 62),
        ("epoch 1/3 gpu = N/A loss = 0.5", "last", 0.5),
        ("loss = 0.5\nWarnings: None\nsaved to: n/about.txt\nDone:\n", "last", 0.5),
        ('{"loss": 0.5, "error": null, "mode": "fast"}', "last", 0.5),
        ("loss = 0.5\nflags: -v\nadvice: None of these matter", "last", 0.5),
        ("min/avg/max = 1.5/2.5/3.5 ms", "last", 3.5),
        ("passed 45/50", r"regex:(\d+)/", 45),
        ("loss: 0.5, gpu: N/A", r"regex:loss: ([\d.]+)", 0.5),
        ("12,34,56", "last", 56),
    ],
)
def test_how_numbers_are_printed(output, how, value):
    assert Metric(how).read(output) == value


@pytest.mark.parametrize("output", ["step 12 energy = ********", "  12  ********\n", "step 12\nE=***\n"])
def test_a_field_of_asterisks_is_no_value(output):
    with pytest.raises(Unreadable, match="asterisks"):
        Metric("last").read(output)


@pytest.mark.parametrize(
    ("output", "how"),
    [
        ("E = 1.5\nE =*****\n", r"regex:E = ([\d.]+)"),
        ("loss: 0.3\nloss: nan\n", r"regex:loss: ([\d.]+)"),
        ("step 3 loss -1.#IND", "last"),
        ("x,y\n1,2\n2,#DIV/0!\n", "column:y"),
    ],
)
def test_an_earlier_number_does_not_stand_in_for_a_spoilt_one(output, how):
    with pytest.raises(Unreadable, match=r"asterisks|NaN"):
        Metric(how).read(output)


@pytest.mark.parametrize(
    ("output", "how", "cause"),
    [
        ("epoch 3 loss = N/A", "last", "'N/A' after its last number"),
        ("epoch 3 loss n/a\ndone", "last", "'n/a' after its last number"),
        ("epoch=3\nloss = None\n", "last", "'loss = None' after"),
        ('{"epoch": 3, "loss": null}', "last", "null' after"),
        ("epoch=3 loss=\n", "last", "'loss=' after"),
        ("loss: 0.3\nloss: diverged", "last", "'loss: diverged' after"),
        ("loss: 0.3\nloss: N/A", r"regex:loss: ([\d.]+)", "'loss: N/A' after"),
        ("1/3", "last", "'1/3', which may be one number or two"),
        ("passed 45 / 50 tests", "last", "'45 / 50'"),
        ("share 1/3", r"regex:share (\S+)", "'1/3'"),
        ("step 10^-3", "last", "one number or two"),
        ("12,34,567", "last", "'12,34,567', whose commas"),
        ("cost -1,23,456.50", "last", "'1,23,456.50', whose commas"),
        ("1.234,56 EUR", "last", "'1.234,56', whose commas"),
        ("1.234.567,5", "last", "'1.234.567,5', whose commas"),
    ],
)
def test_a_value_that_is_missing_or_ambiguous_fails_the_trial(output, how, cause):
    assert cause in Command(["echo", "{text}"], how)({"text": output}).error


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(allow_nan=False), st.sampled_from(["{!r}", "{:.17g}", "{:+.17E}", "{:.20f}"]))
def test_any_float_comes_back(number, form):
    text = form.format(number)
    assert Metric("last").read(f"step 3: loss={text}.\n") == float(text)


@pytest.mark.parametrize(
    "table",
    [
        "t,v\n0,1.5\n1,4\n2,0.5\n",
        'Run 7\n\n"t"; "V"\ns;V\n0;1,5\n1;4\n2;0,5\ndone\n',
        "# t  v\n 0 1.5\n 1 4.0E+00\n 2 .5\n",
        "t   v\n-----\n0\t1.5\t\n1\t4\t\n\ft   v\n-----\n2\t0.5\t\n",
        "| t | v |\n|---|---|\n| 0 | 1.5 |\n| 1 | 4 |\n| 2 | 0.5 |\n",
    ],
)
def test_a_column_of_a_table(table):
    hows = ["column:v", "column:v:first", "column:v:max", "column:v:mean", "column:2:min"]
    assert [Metric(how).read(table) for how in hows] == [0.5, 1.5, 4, 2, 0.5]
    with pytest.raises(Unreadable, match="no column 'volts'"):
        Metric("column:volts").read(table)


def test_grouped_digits_in_a_table_are_one_number_or_a_failure():
    assert Metric("column:v:sum").read("t;v\n0;1.250,25\n1;1 000,5\n") == 2250.75
    with pytest.raises(Unreadable, match="not one number"):
        Metric("column:v").read("t\tv\n0\t1.250,25\n")


SCRIPTS = [
    "# it's a comment {v}\nprintf '%s\\n' {v}",
    'true # say "hello\nprintf "%s\\n" "{v}"',
    "cat <<EOF\n{v}\nEOF",
    "cat <<'EOF'\n{v}\nEOF",
    "cat <<-END | tail -n +2\n\tit's\n\t{v}\n\tEND",
    "cat >/dev/null <<A; cat <<\\B\nit's\nA\n{v}\nB",
    "cat >/dev/null <<EOF\n\"\nEOF\nprintf '%s\\n' {v}",
    "cat <<EOF\n$(printf %s {v}. | tr -d .)\nEOF\n",
    ": $((1 << 2)) a#'b'; printf '%s\\n' {v}",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_value_stays_text_after_comments_and_in_here_documents(script):
    for value in ("a  b", 'it\'s "$(echo x)" `ls` \\ *'):
        line = Command(["sh", "-c", script]).line({"v": value})
        assert subprocess.check_output(line, shell=True, text=True) == value + "\n"


def test_a_value_cannot_end_its_here_document():
    assert "would end" in Command(["sh", "-c", "cat <<'E'\n{v}\nE"])({"v": "1\nE\necho 2"}).error


def test_a_value_stays_text_in_a_case_within_a_substitution():
    script = 'echo "$(case a in a) printf %s {text};; esac)" "{text}" | wc -c'
    assert Command(["sh", "-c", script])({"text": "a  *"}).metrics["value"] == len("a  * a  *\n")
