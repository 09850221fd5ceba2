"""Recordings whose words identify them."""

import pandas as pd


def create_sentences(name, count=40):
    """Return five-word sentences in which no word occurs twice. Every word starts with `name`."""
    return [" ".join(f"{name}x{index}{letter}" for letter in "abcde") for index in range(count)]


def list_sentences(corpus):
    return [" ".join(utterance.words) for utterance in corpus]


def build_table(*recordings, role="Mother"):
    """Return a token table from (child, age, sentences)."""
    rows = [
        (f"{number}-{index}", child, age, role, word)
        for number, (child, age, sentences) in enumerate(recordings)
        for index, sentence in enumerate(sentences)
        for word in sentence.split()
    ]
    return pd.DataFrame(rows, columns=["utterance", "child", "age_months", "role", "word"])


def write_chat(path, child, age, sentences):
    header = (
        f"@Begin\n@Participants:\tCHI {child} Target_Child, MOT Mother\n"
        f"@ID:\teng|test|CHI|{age // 12};{age % 12:02}.00||||Target_Child|||\n"
    )
    path.write_text(header + "".join(f"*MOT:\t{s} .\n" for s in sentences) + "@End\n", encoding="utf-8")
