import subprocess
import sys


def test_demo_copies_the_examples_and_prints_the_address(tmp_path):
    arguments = [sys.executable, "-m", "prepline", "demo", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout.readline().startswith("http://")
        finally:
            demo.terminate()
    assert len(list(tmp_path.glob("prepline-demo/*.flow.yaml"))) == 3


def test_a_folder_that_cannot_be_made_is_refused(folder):
    folder.write("notes.txt", "")
    done = folder.command("demo", "notes.txt/demo", "--no-browser")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: cannot write")
