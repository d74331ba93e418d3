"""Finds packages under two roots, and adds the start-up hook. setup.cfg can do neither."""

from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithHook(build_py):
    def run(self) -> None:
        super().run()
        # An editable install discards build_lib and ships only what is in install_lib.
        install = self.get_finalized_command("install")
        folder = Path(install.install_lib if self.editable_mode else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "xslot_compat.pth").write_text("import xslot_compat\n")


setup(
    cmdclass={"build_py": BuildWithHook},
    packages=find_packages(include=["xslot_*"]) + find_packages("runtime"),
    package_dir={"xslot": "runtime/xslot"},
)
