import os
from pathlib import Path

from jittest.services import cache


def test_the_answers_that_were_used_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MAX_ANSWERS", 3)
    folder = Path.home() / ".cache/jittest/answers-v1"
    folder.mkdir(parents=True)
    for written, key in enumerate("abcde"):
        (folder / key).write_text('{"text": "old"}')
        os.utime(folder / key, (written, written))

    assert cache.recall("a") == {"text": "old"}
    cache.remember("new", {"text": "new"})

    assert sorted(os.listdir(folder)) == ["a", "e", "new"]
