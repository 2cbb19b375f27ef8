"""Running the `mixladder` command as a user does, in a folder with a small study."""

import os
import shutil
import subprocess
import sys

import yaml
from datasets import data_path

COMMAND = (sys.executable, "-m", "mixladder.cli")
SLOPE = "Reaction ~ Days + (Days | Subject)"
INTERCEPT = "Reaction ~ Days + (1 | Subject)"


def contents(folder, pattern="**/*"):
    """The bytes of each file, by its path in the folder."""
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern) if path.is_file()
    }


class Workspace:
    """The sleep study with one model, in a folder whose name has a space."""

    def __init__(self, parent, name="study"):
        self.folder, self.name = parent / "my work", name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = shutil.copyfile(data_path("sleepstudy.csv"), self.folder / "sleep.csv")
        self.study, self.output = self.folder / f"{name}.yaml", self.folder / "results" / name
        self.stated = {"data": {"path": "sleep.csv"}, "models": {"slope": SLOPE}, "method": "ml"}
        self.change()

    def change(self, **keys):
        self.stated |= keys
        self.study.write_text(yaml.safe_dump(self.stated, sort_keys=False))

    def start(self, *options, beside=(), **environment):
        """A run in a process group of its own, as a shell starts it."""
        return subprocess.Popen(
            [*beside, *COMMAND, "run", self.study.name, *options],
            cwd=self.folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *options, status=0, **environment):
        process = self.start(*options, **environment)
        self.said = process.communicate()[0]
        assert process.returncode == status, self.said
        assert "Traceback" not in self.said
        return self.said

    def jobs_run(self, *options, **environment):
        before = self.logs()
        self.run(*options, **environment)
        return {job for job, _ in self.logs() - before} - {"check"}

    def logs(self):
        return {(log.stem, log.stat().st_mtime_ns) for log in self.output.glob("logs/*.log")}
