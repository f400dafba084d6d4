import subprocess
import sys

WITHOUT_EXTRAS = """
import sys
import basinwise.integrations

print({"optuna", "scipy", "sklearn"} & set(sys.modules))
sys.modules.update(optuna=None, sklearn=None)
for name in ("OptunaSampler", "SearchCV"):
    try:
        getattr(basinwise.integrations, name)
    except ImportError as error:
        print(error)
"""


def test_nothing_is_imported_before_use_and_a_missing_extra_names_its_install_command():
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS], text=True)
    imported, optuna, sklearn = output.splitlines()
    assert imported == "set()"
    assert optuna.endswith("pip install 'basinwise[optuna]'")
    assert sklearn.endswith("pip install 'basinwise[sklearn]'")
