import subprocess
import sys

HEAD = "from marginlab.compiled import compiled\n"


def test_a_caller_is_compiled_again_when_the_function_that_it_calls_is_edited(tmp_path):
    (tmp_path / "caller.py").write_text(f"{HEAD}from callee import g\n@compiled()\ndef f(): return g()")
    line = [sys.executable, "-B", "-c", "from caller import f; print(f(), sum(f.stats.cache_hits.values()))"]
    printed = []
    for value in 1, 1, 2:
        (tmp_path / "callee.py").write_text(f"{HEAD}@compiled()\ndef g(): return {value}")
        printed.append(subprocess.check_output(line, cwd=tmp_path, text=True).strip())
    assert printed == ["1 0", "1 1", "2 0"]
