import json
from dataclasses import replace

import numpy as np

from learnersim.corpus import generate_corpus, read_corpus
from learnersim.corpus.audit import audit_gold, format_gold_audit


def test_audit_counts_unscored_and_corrected_tokens(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("tu/part as/v:aux un/det:art zo/chi\nle/det:art chat/n zo/chi hi/sing\n")
    audit = audit_gold(read_corpus(path, language="fra"))
    assert audit["share_unscored"] == 3 / 8
    assert audit["unmapped_tags"] == [{"tag": "chi", "tokens": 2}, {"tag": "sing", "tokens": 1}]
    assert audit["corrected_words"] == [
        {"word": "tu", "tag": "part", "corrected_tag": "pro:sub", "tokens": 1}
    ]
    assert json.loads(json.dumps(audit)) == audit
    assert "Unmapped tags: chi (2), sing (1)" in format_gold_audit(audit)


def test_audit_finds_an_injected_tag_error():
    corpus = generate_corpus(30_000)
    is_target = corpus.utterances.token_indices == corpus.utterances.vocabulary.index("she")
    mistagged = replace(corpus, tag_codes=np.where(is_target, corpus.tag_names.index("v"), corpus.tag_codes))
    before, after = (
        {row["word"]: row["likely_category"] for row in audit_gold(sample)["suspect_words"]}
        for sample in (corpus, mistagged)
    )
    assert "she" not in before
    assert after["she"] == "pronoun"


def test_audit_accepts_empty_and_untagged_corpora(tmp_path):
    (tmp_path / "a.txt").write_text("hello there\n")
    corpus = read_corpus(tmp_path / "a.txt")
    assert audit_gold(corpus)["share_untagged"] == 1
    assert audit_gold(corpus[:0])["suspect_words"] == []
