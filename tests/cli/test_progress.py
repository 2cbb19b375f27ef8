import io

from studies import sleep_study

from mixladder.cli.progress import Progress
from mixladder.loader import study_from
from mixladder.pipeline.plan import Plan
from mixladder.pipeline.run import Run


def test_a_job_is_announced_once_and_a_long_one_shows_its_own_progress(tmp_path):
    run = Run(Plan(study_from(sleep_study(output=str(tmp_path)), tmp_path)))
    job, terminal = run.plan.job("", "fit_A"), io.StringIO()
    progress = Progress(run, 9, terminal, now=0)
    job.log.parent.mkdir()
    job.log.write_text("the command\n10 of 80 replicates\n")
    progress.look(1)
    job.log.write_text("the command\n10 of 80 replicates\n50 of 80 replicates\n")
    for now in (2, 7, 8, 40):
        progress.look(now)
    assert terminal.getvalue().splitlines() == [
        "[1/9] Fitting model A",
        "    fit_A: 50 of 80 replicates",
        "    After 40 s: still running fit_A",
    ]
