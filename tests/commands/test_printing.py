import time

from pipelines.commands.printing import printing
from pipelines.progress import say


def test_only_a_command_prints_and_it_shows_life_in_a_long_stage(capsys):
    say("unheard")
    with printing(silence_seconds=0.01):
        say("counting")
        seen = capsys.readouterr()
        out, err, deadline = seen.out, seen.err, time.monotonic() + 10
        while "still working" not in err and time.monotonic() < deadline:
            err += capsys.readouterr().err
    assert (out, "still working" in err) == ("  counting\n", True)
