"""llm: against a real language model, behind Hugging Face's own server on loopback."""

import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from duwang_env import InputError
from duwang_training import exam, match
from text_models import calls_in

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
AGENT = f"llm:{MODEL},temperature=0,max_tokens=16,parallel=2,retries=0"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
KUHN = {"game": "openspiel:kuhn_poker", "games": 4}


@contextlib.contextmanager
def served(log):
    """Gives its address. The first start downloads the model, which is 270 MB."""
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", "0"]
    env = os.environ | QUIET | {"PYTHONUNBUFFERED": "1"}
    with (
        log.open("wb") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=env) as server,
    ):
        try:
            deadline = time.monotonic() + 900
            while not (found := re.search(r"running on (\S+)", log.read_text("utf-8"))):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
                time.sleep(0.5)
            yield f"{found[1]}/v1"
        finally:
            server.terminate()


def test_a_real_model_is_examined_and_plays_and_no_call_is_made_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("DUWANG_TRANSCRIPTS", str(tmp_path))
    with served(log := tmp_path / "server.log") as address:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        examined, played = exam(AGENT, positions=10), match(AGENT, "random", **KUHN)
        with pytest.raises(InputError, match=r"gave status 4\d\d.*No game is scored"):
            match("llm:another,retries=0", "random", **KUHN)

    usage, conduct = examined.conduct.usage, played.conduct[0]
    calls = calls_in(usage.transcript)
    answered = log.read_text("utf-8").count('/v1/chat/completions HTTP/1.1" 200')
    assert len(calls) == answered == usage.calls + conduct.usage.calls
    assert usage.calls == 10 + usage.retries and not conduct.forfeits
    assert 600 < usage.prompt_tokens / usage.calls < 1400
    assert all(0 < each["completion_tokens"] <= 16 and each["reply"] for each in calls)
    cut_off = [each["completion_tokens"] for each in calls if each["cut_off"]]
    assert set(cut_off) == {16}

    # With the server gone, only the calls that were kept can be answered.
    again = exam(AGENT, positions=10)
    assert (again.loss, again.conduct.usage.recalled) == (examined.loss, usage.calls)
    with pytest.raises(InputError, match=r"cannot be reached.*No game is scored"):
        exam(AGENT, positions=11)
