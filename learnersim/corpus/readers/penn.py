"""Penn-style treebanks, with one tree per line or with indented trees.

Trees lose their traces, punctuation and label suffixes (`NP-SBJ-1` is `NP`). Their leaves are the words, so
*n't* is one.
"""

from learnersim.core.errors import LearnersimError
from learnersim.core.files import split_lines
from learnersim.corpus.builder import CorpusBuilder
from learnersim.corpus.discovery import InputFile, find_line_error
from learnersim.corpus.recording import Recording
from learnersim.corpus.trees import parse_tree, split_trees


def read_treebank(source: InputFile, builder: CorpusBuilder) -> None:
    lines = split_lines(source.read_text())
    builder.begin_recording(Recording(source.path, source.default_grouping))
    for line_number, text in split_trees(lines):
        trailing = text[text.rfind(")") + 1 :].strip()
        if trailing and ")" in text and "(" not in trailing:
            builder.add_skipped(
                source.path, line_number, f"{trailing[:20]!r} follows the tree, and is left out"
            )
            text = text.rstrip().removesuffix(trailing)
        try:
            if cause := find_line_error(text):
                raise LearnersimError(cause)
            tree, terminator = parse_tree(text)
        except LearnersimError as error:
            builder.add_skipped(source.path, line_number, str(error))
        else:
            builder.add_utterance(
                line_number, tree.words, terminator, tree.tags, tree_shape=(tree.tags, tree.spans)
            )
